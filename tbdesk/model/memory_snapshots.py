"""What a memory snapshot of PyTorch's allocator says. Both `tbdesk jobs` and `tbdesk trace` report it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from tbdesk.model.snapshot import Snapshot


class PeakShare(NamedTuple):
    """The memory that one source line holds at the peak."""

    label: str
    """Such as `model.py:21`, or a description if there is no line."""
    size: int
    allocations: int | None = None
    path: str = ""
    line: int | None = None
    function: str = ""


class OutOfMemory(NamedTuple):
    row: int
    """The row of the device's history that has the levels at that moment."""
    requested: int
    device_free: int | None
    label: str
    """The source line that asked for the memory."""


@dataclass(frozen=True, eq=False)
class DeviceHistory:
    """The arrays have a row for the state before the history, and then one for each of its entries."""

    device: int
    allocated: NDArray[np.float64]
    reserved: NDArray[np.float64]
    seconds: NDArray[np.float64] | None
    """Since the first entry. Older versions of PyTorch record no times."""
    first_time_us: int | None
    events: int
    """The number of allocations and completed releases."""
    peak_row: int
    at_peak: tuple[PeakShare, ...]
    """The largest comes first."""
    out_of_memory: tuple[OutOfMemory, ...]

    @property
    def peak(self) -> int:
        return int(self.allocated[self.peak_row])


@dataclass(frozen=True, eq=False)
class MemorySnapshot:
    path: str
    devices: tuple[DeviceHistory, ...]
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.devices)


class MemorySnapshotHolder:
    """The base class of datasets that may have memory snapshots."""

    def memory_snapshots(self, is_lone_file: bool) -> list[tuple[str, MemorySnapshot]]:
        raise NotImplementedError


def memory_snapshots_in(snapshot: Snapshot) -> list[tuple[str, MemorySnapshot]]:
    """Returns each memory snapshot, with its path relative to what was opened."""
    return [
        entry
        for source in snapshot.sources
        for dataset in source.datasets
        if isinstance(dataset, MemorySnapshotHolder)
        for entry in dataset.memory_snapshots(source.is_lone_file)
    ]
