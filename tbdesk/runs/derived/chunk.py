"""A chunk whose values are computed from other chunks. Like a logged chunk, it keeps only its summary in memory."""

import hashlib
import math
import threading
from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from tbdesk.model.chunks import Chunk, ChunkSummary, even_steps_of, in_batches, steps_of, times_of
from tbdesk.series.array_chunk import ArrayChunk
from tbdesk.series.reduction import Floats

Kept = slice | NDArray[np.bool_]
ALL = slice(None)
_BATCH_SIZE = 1 << 16
_LARGE_CHUNK_SIZE = 1 << 14
_MAX_RECENT_BYTES = 64 << 20
_BYTES_PER_ENTRY = 300


class ComputedValues(NamedTuple):
    values: Floats
    kept: Kept = ALL
    """Which points of the sources have a value."""
    state: Any = None
    """What the next chunk needs from this one, such as a running sum."""


@dataclass(frozen=True, eq=False)
class _ChunkFacts:
    summary: ChunkSummary
    kept: Kept
    state: Any


class _RecentValues:
    """Without these, a formula that names another twice would compute it twice, and so on at each level."""

    def __init__(self) -> None:
        self._values: OrderedDict[bytes, Floats] = OrderedDict()
        self._bytes = 0
        self._lock = threading.Lock()

    def get(self, key: bytes) -> Floats | None:
        with self._lock:
            if key in self._values:
                self._values.move_to_end(key)
            return self._values.get(key)

    def add(self, key: bytes, values: Floats) -> None:
        with self._lock:
            if key not in self._values:
                self._values[key] = values
                self._bytes += values.nbytes + _BYTES_PER_ENTRY
            while self._bytes > _MAX_RECENT_BYTES:
                self._bytes -= self._values.popitem(last=False)[1].nbytes + _BYTES_PER_ENTRY


_recent = _RecentValues()
_outcomes: WeakValueDictionary[bytes, _ChunkFacts] = WeakValueDictionary()
"""Those of the chunks that exist. So when a run grows, only the chunks with new inputs are computed."""
_NO_POINTS = ChunkSummary._make([0] * len(ChunkSummary._fields))


class DerivedChunk:
    """Has the steps and times of some points of `sources`. One whose size is 0 must not be put in a series."""

    def __init__(self, sources: Sequence[Chunk], key: bytes, compute: Callable[[], ComputedValues]) -> None:
        """`key` must differ whenever `compute` gives another result for the same sources. May raise OSError."""
        self._sources, self._compute = sources, compute
        self.fingerprint = hashlib.sha256(b"".join([key, *(chunk.fingerprint for chunk in sources)])).digest()
        self.is_cached = all(chunk.is_cached for chunk in sources)
        if (outcome := _outcomes.get(self.fingerprint)) is None:
            values, kept, state = compute()
            outcome = _outcomes[self.fingerprint] = _ChunkFacts(_summary(sources, kept, values), kept, state)
            _recent.add(self.fingerprint, values)
        self._outcome = outcome
        self.summary, self.size, self.state = outcome.summary, outcome.summary.size, outcome.state

    @property
    def even_steps(self) -> range | None:
        kept = self._outcome.kept
        return steps[kept] if isinstance(kept, slice) and (steps := even_steps_of(self._sources)) else None

    def steps(self) -> NDArray[np.int64]:
        return steps_of(self._sources)[self._outcome.kept]

    def wall_times(self) -> Floats:
        return times_of(self._sources)[self._outcome.kept]

    def values(self) -> Floats:
        if (values := _recent.get(self.fingerprint)) is None:
            values = self._compute().values
            _recent.add(self.fingerprint, values)
        return values


def batches_of(chunks: Sequence[Chunk], window: int = 0) -> list[Sequence[Chunk]]:
    """Joins small chunks, since each batch has a fixed cost and reads `window` earlier points again."""
    batches: list[Sequence[Chunk]] = []
    for is_large, alike in groupby(chunks, lambda chunk: chunk.size >= max(_LARGE_CHUNK_SIZE, window)):
        batches += in_batches(list(alike), 1 if is_large else max(_BATCH_SIZE, window))
    return batches


def kept_by(mask: NDArray[np.bool_]) -> Kept:
    """Returns a slice if the true places are next to each other, since a slice takes no memory."""
    start, count = int(mask.argmax()), int(np.count_nonzero(mask))
    if count == len(mask):
        return ALL
    return slice(start, start + count) if mask[start : start + count].all() else mask


def _summary(sources: Sequence[Chunk], kept: Kept, values: Floats) -> ChunkSummary:
    if not len(values):
        return _NO_POINTS
    with np.errstate(all="ignore"):
        total = float(values.sum())
    if kept is not ALL or not math.isfinite(total):
        return ArrayChunk(steps_of(sources)[kept], times_of(sources)[kept], values).summary
    parts = [chunk.summary for chunk in sources]
    first, last = parts[0], parts[-1]
    has_all_times = not any(math.isnan(part.low_time) for part in parts)
    return first._replace(
        size=len(values),
        non_finite=0,
        last_step=last.last_step,
        low_step=min(part.low_step for part in parts),
        high_step=max(part.high_step for part in parts),
        last_time=last.last_time,
        low_time=min(part.low_time for part in parts) if has_all_times else math.nan,
        high_time=max(part.high_time for part in parts) if has_all_times else math.nan,
        first=values.item(0),
        last=values.item(-1),
        low=float(values.min()),
        high=float(values.max()),
        total=total,
    )
