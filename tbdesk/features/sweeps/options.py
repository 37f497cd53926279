"""How hyperparameters are to be charted."""

from dataclasses import dataclass, field

from tbdesk.features.sweeps.goals import Goal
from tbdesk.model.metrics import Metric


@dataclass(frozen=True)
class SweepOptions:
    """`x`, `shown` and `flipped` refer to columns by their ids."""

    result: Metric | None = None
    """None means the run table's first metric or, if it has none, a guess."""
    x: str = ""
    shown: dict[str, bool] = field(default_factory=dict)
    flipped: tuple[str, ...] = ()
    goals: dict[str, Goal] = field(default_factory=dict)
    """By tag. For other tags it is guessed."""
