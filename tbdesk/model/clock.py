"""The origin of the times in a log."""

from enum import Enum, auto


class Clock(Enum):
    RELATIVE = auto()
    """Seconds since a start that the log does not state."""
    LOCAL = auto()
    """Seconds since 1970 in the writer's local time. The time zone is unknown, so times are never converted."""
    UTC = auto()
