"""Builds a run's segments from points that keep arriving, at a cost that depends only on the new points."""

import math
import mmap

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tbdesk.model.run import HParams, Kind, PointBlock, Segment

_MIN_MAPPED_SIZE = 4 << 20


def _new_cells(capacity: int) -> NDArray[np.float64]:
    """From this size on, NumPy asks for huge pages. In a virtual machine those took three times as long to fill."""
    if (size := 3 * 8 * capacity) < _MIN_MAPPED_SIZE:
        return np.empty((3, capacity))
    try:
        memory = mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
    except OSError:
        raise MemoryError from None
    return np.frombuffer(memory).reshape(3, capacity)


class GrowingBlock:
    """The points of one tag. Cells that a PointBlock shows are never written again, so earlier blocks stay valid."""

    def __init__(self) -> None:
        self.size = 0
        self._non_finite = 0
        self._cells: NDArray[np.float64] = np.empty((3, 0))
        self._block: PointBlock | None = None

    @property
    def capacity(self) -> int:
        return int(self._cells.shape[1])

    def reserve(self, capacity: int) -> None:
        """Spare capacity costs only addresses, as the system provides a page when it is first written."""
        if capacity > self._cells.shape[1]:
            self._move_to(capacity)

    def append(self, steps: ArrayLike, times: ArrayLike, values: NDArray[np.float64]) -> None:
        end = self.size + len(values)
        if end > self._cells.shape[1]:
            self._move_to(max(end, 2 * self.size))
        self._cells[0].view(np.int64)[self.size : end] = steps
        self._cells[1, self.size : end] = times
        self._cells[2, self.size : end] = values
        self._non_finite += len(values) - int(np.isfinite(values).sum())
        self.size, self._block = end, None

    def truncate(self, size: int) -> None:
        """Takes back the last points, such as those of a line that was only half written. It copies the others."""
        if size < self.size:
            self._non_finite -= int((~np.isfinite(self._cells[2, size : self.size])).sum())
            self.size, self._block = size, None
            self._move_to(self._cells.shape[1])

    def block(self) -> PointBlock:
        """Returns the same object until the points change."""
        if self._block is None:
            cells = self._cells.reshape(-1).view(np.uint8).data.toreadonly()
            self._block = PointBlock(Kind.SCALAR, self.size, self._non_finite, cells)
        return self._block

    def _move_to(self, capacity: int) -> None:
        cells = _new_cells(capacity)
        cells.view(np.int64)[:, : self.size] = self._cells.view(np.int64)[:, : self.size]
        self._cells = cells


class GrowingSegment:
    """The points of one launch of one run."""

    def __init__(self, path: str) -> None:
        self.blocks: dict[str, GrowingBlock] = {}
        self._path = path
        self._first_time, self._last_time = math.inf, -math.inf

    def append(self, tag: str, steps: ArrayLike, times: ArrayLike, values: NDArray[np.float64]) -> None:
        """`times` are seconds since 1970, and NaN where none was logged. It may be one number for all points."""
        if tag not in self.blocks:
            self.blocks[tag] = GrowingBlock()
        self.blocks[tag].append(steps, times, values)
        self._first_time = float(np.fmin.reduce(times, axis=None, initial=self._first_time))
        self._last_time = float(np.fmax.reduce(times, axis=None, initial=self._last_time))

    def segment(self, hparams: HParams | None = None) -> Segment:
        scalars = {tag: block.block() for tag, block in self.blocks.items() if block.size}
        return Segment(
            self._path,
            purge_step=None,
            purge_time=0.0,
            first_time=self._first_time,
            last_time=self._last_time,
            series={(tag, Kind.SCALAR): block for tag, block in scalars.items()},
            scalars=scalars,
            points=sum(block.size for block in scalars.values()),
            non_finite=sum(block.non_finite for block in scalars.values()),
            hparams=hparams or {},
        )
