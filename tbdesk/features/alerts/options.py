"""What the user has chosen about alerts. A workspace stores this, so it must never hold a command."""

from dataclasses import dataclass

MAX_CONDITIONS = 100


@dataclass(frozen=True)
class AlertOptions:
    conditions: tuple[str, ...] = ()
    muted: tuple[str, ...] = ()
    """The kinds of alert that are listed without a desktop notification."""
