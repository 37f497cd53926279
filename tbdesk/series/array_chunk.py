"""A chunk whose points are plain arrays, in memory or in a temporary file."""

import math
import struct
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tbdesk import kernel
from tbdesk.model.chunks import Chunk, ChunkSummary, points_of
from tbdesk.series.spilled_arrays import StoredArray, in_memory

_FINGERPRINT = struct.Struct("=6q9d3I")


class ArrayChunk:
    is_cached = False

    def __init__(self, steps: StoredArray, times: StoredArray, values: StoredArray) -> None:
        """The arrays must not change afterwards. The values may be float32."""
        self.size = steps.size
        self.arrays = steps, times, values

    @cached_property
    def summary(self) -> ChunkSummary:
        steps, times, values = points_of([self])
        time_range = float(times.min()), float(times.max())
        finite = values[np.isfinite(values)]
        with np.errstate(all="ignore"):
            total = float(finite.sum())
        return ChunkSummary(
            self.size,
            self.size - len(finite),
            *(int(steps[0]), int(steps[-1]), int(steps.min()), int(steps.max())),
            *(float(times[0]), float(times[-1])),
            *(time_range if all(map(math.isfinite, time_range)) else (math.nan, math.nan)),
            *(float(values[0]), float(values[-1]), float(np.fmin.reduce(values)), float(np.fmax.reduce(values))),
            total,
        )

    @cached_property
    def fingerprint(self) -> bytes:
        arrays = map(in_memory, self.arrays)
        return _FINGERPRINT.pack(*self.summary, *(kernel.default().crc32c(array.tobytes()) for array in arrays))

    @cached_property
    def even_steps(self) -> range | None:
        steps = self.steps()
        first, last = steps.item(0), steps.item(-1)
        stride, rest = divmod(last - first, max(1, self.size - 1))
        is_even = stride > 0 and not rest and bool((np.diff(steps) == stride).all())
        return range(first, last + 1, stride) if is_even else None

    def steps(self) -> NDArray[np.int64]:
        return in_memory(self.arrays[0])

    def wall_times(self) -> NDArray[np.float64]:
        return in_memory(self.arrays[1])

    def values(self) -> NDArray[np.float64]:
        return in_memory(self.arrays[2]).astype(np.float64, copy=False)


def selected(chunk: Chunk, index: NDArray[Any] | slice) -> list[Chunk]:
    """Returns a chunk with some of the points, or no chunk if that leaves none."""
    points = points_of([chunk]).at(index)
    return [ArrayChunk(*points)] if len(points.steps) else []
