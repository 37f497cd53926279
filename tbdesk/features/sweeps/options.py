"""How hyperparameters are to be charted."""

from dataclasses import dataclass, field

from tbdesk.model.metrics import Metric


@dataclass(frozen=True)
class SweepOptions:
    """Columns go by their ids."""

    result: Metric | None = None
    """None is the table's first metric, or else a guess."""
    x: str = ""
    shown: dict[str, bool] = field(default_factory=dict)
    flipped: tuple[str, ...] = ()
