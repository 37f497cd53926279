"""How hyperparameters are to be charted, and what the results table shows."""

from dataclasses import dataclass, field

from tbdesk.model.metrics import Metric
from tbdesk.runs.goals import Goal

MAX_DECIMALS = 12


@dataclass(frozen=True)
class TableOptions:
    results: tuple[Metric, ...] = ()
    """If there are none, the table has the run table's metrics or, if that has none, the result of the charts."""
    decimals: int | None = None
    """None chooses them for each column."""
    transposed: bool = False

    def __post_init__(self) -> None:
        if not 0 <= (self.decimals or 0) <= MAX_DECIMALS:
            raise ValueError(f"the number of decimals must be from 0 to {MAX_DECIMALS}")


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
    table: TableOptions = TableOptions()
