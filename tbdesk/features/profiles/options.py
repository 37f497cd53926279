"""How a profile is to be shown."""

from dataclasses import dataclass

from tbdesk.workspace.charts import LineStyle


@dataclass(frozen=True)
class ProfileOptions:
    device: tuple[str, int] | None = None
    """A profile's key and a device's id. None is the usual device of the latest profile."""
    by_batch: bool = False
    overlaid: bool = False
    throughput: bool = True
    top: int | None = None
    stacked: bool = False
    per_worker: bool = False
    selected_op: int | None = None
    """Its position."""
    stride: int = 1
    style: LineStyle | None = None
    """This and `stride` come from the command line, and are not stored."""

    def __post_init__(self) -> None:
        if self.top is not None and self.top < 1:
            raise ValueError("top must be at least 1")
