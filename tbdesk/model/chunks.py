"""A series is a sequence of chunks. A chunk's summary is always in memory, but its points may be on disk."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class PointsLost(OSError):
    """The points are neither in memory nor in the cache, and their log no longer holds them."""


class ChunkSummary(NamedTuple):
    size: int
    non_finite: int
    first_step: int
    last_step: int
    low_step: int
    high_step: int
    first_time: float
    last_time: float
    low_time: float
    high_time: float
    """`low_time` and `high_time` are NaN unless every time is finite."""
    first: float
    last: float
    low: float
    high: float
    """`low` and `high` include infinities. They are NaN if every value is."""
    total: float
    """The sum of the finite values."""


class Chunk(Protocol):
    """At least one point, in logged order. It never changes, and any thread may use it.

    The three methods may read a file, and may raise OSError. The caller must not change their results.
    """

    @property
    def size(self) -> int: ...

    @property
    def summary(self) -> ChunkSummary: ...

    @property
    def fingerprint(self) -> bytes:
        """Holds checksums of the points, so that results can be reused for chunks with the same fingerprint."""

    @property
    def is_cached(self) -> bool:
        """The chunk's log uses the disk cache, and so results that are computed from it may too."""

    @property
    def even_steps(self) -> range | None:
        """The steps, if they are known to rise evenly. It reads no log."""

    def steps(self) -> NDArray[np.int64]: ...

    def wall_times(self) -> NDArray[np.float64]: ...

    def values(self) -> NDArray[np.float64]: ...


class PointArrays(NamedTuple):
    steps: NDArray[np.int64]
    wall_times: NDArray[np.float64]
    values: NDArray[np.float64]

    def at(self, index: NDArray[Any] | slice) -> PointArrays:
        return PointArrays(self.steps[index], self.wall_times[index], self.values[index])


def joined(arrays: Sequence[NDArray[Any]], dtype: str = "f8") -> NDArray[Any]:
    """A single array is not copied. `dtype` is for the result of no arrays."""
    if len(arrays) == 1:
        return arrays[0]
    import numpy as np  # Imported late: counting needs no NumPy, whose import costs as much as a million points.

    return np.concatenate(arrays) if arrays else np.empty(0, dtype)


def steps_of(chunks: Sequence[Chunk]) -> NDArray[np.int64]:
    return joined([chunk.steps() for chunk in chunks], "i8")


def even_steps_of(chunks: Sequence[Chunk]) -> range | None:
    """Returns the steps if they are known to rise evenly through all the chunks."""
    whole = chunks[0].even_steps
    for chunk in chunks[1:]:
        steps = chunk.even_steps
        if not whole or not steps or steps.step != whole.step or steps[0] != whole[-1] + whole.step:
            return None
        whole = range(whole.start, steps.stop, whole.step)
    return whole


def times_of(chunks: Sequence[Chunk]) -> NDArray[np.float64]:
    return joined([chunk.wall_times() for chunk in chunks])


def values_of(chunks: Sequence[Chunk]) -> NDArray[np.float64]:
    return joined([chunk.values() for chunk in chunks])


def points_of(chunks: Sequence[Chunk]) -> PointArrays:
    return PointArrays(steps_of(chunks), times_of(chunks), values_of(chunks))


def size_of(chunks: Sequence[Chunk]) -> int:
    return sum([chunk.size for chunk in chunks])


def in_batches(chunks: Sequence[Chunk], min_size: int) -> list[Sequence[Chunk]]:
    """Every batch but the last has at least `min_size` points. Appending chunks changes only the last batch."""
    batches: list[Sequence[Chunk]] = []
    start = size = 0
    for end, chunk in enumerate(chunks, 1):
        size += chunk.size
        if size >= min_size or end == len(chunks):
            batches.append(chunks[start:end])
            start, size = end, 0
    return batches
