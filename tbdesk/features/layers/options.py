"""What the user has chosen in the Layers panel."""

from dataclasses import dataclass
from enum import StrEnum


class RowOrder(StrEnum):
    NAME = "name"
    ANOMALY = "anomaly"


@dataclass(frozen=True)
class LayersOptions:
    run: str = ""
    """A run's name. If no such run is shown, one is chosen automatically, and so is a family."""
    family: str = ""
    order: RowOrder = RowOrder.NAME
