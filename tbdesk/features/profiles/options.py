"""Display options of the profile panels."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

from tbdesk.model.charts import check_weight
from tbdesk.workspace.charts import LineStyle
from tbdesk.workspace.options import Rename


@dataclass(frozen=True)
class ProfileOptions:
    device: tuple[str, int] | None = None
    """A profile's key and a device's id. None means the default device of the latest profile."""
    by_batch: bool = False
    overlaid: bool = False
    throughput: bool = True
    top: int | None = None
    stacked: bool = False
    per_worker: bool = False
    smoothing: float | None = None
    """Of the Utilization panel: a weight, 0 for none, or None for automatic."""
    selected_op: int | None = None
    """The position of the selected op."""
    stride: int = 1
    style: LineStyle | None = None

    NOT_STORED: ClassVar = ("stride", "style")
    """These two options come only from the command line."""

    def __post_init__(self) -> None:
        if self.top is not None and self.top < 1:
            raise ValueError("top must be at least 1")
        check_weight(self.smoothing or 0)

    def with_keys(self, rename: Rename) -> Self:
        if self.device is None:
            return self
        keys = rename(self.device[0])
        return replace(self, device=(keys[0], self.device[1]) if keys else None)
