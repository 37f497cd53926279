"""Finds spikes: points far above the level and the noise of the points before them. docs/alerts.md states the rule.

Only earlier points decide, so the answer for a point never changes when its log grows.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from tbdesk.model.chunks import Chunk, in_batches, joined, size_of
from tbdesk.model.pacing import paced

BLOCK = 20
"""The points are divided into blocks of this size, from the first on. Each block gives the next its level."""
EPISODE_GAP = 20
"""A high point belongs to the same spike as one that is at most this many points before it."""
MIN_RATIO = 1.5
_HISTORY_BLOCKS = 10
_LATEST = 5
_FEW_BLOCKS = 5
_POINTS_AT_ONCE = 1 << 16


class HighPoints(NamedTuple):
    indices: NDArray[np.intp]
    levels: NDArray[np.float64]
    """The usual level at each of these points."""


_NONE = HighPoints(np.empty(0, np.intp), np.empty(0))


def high_points(values: NDArray[np.float64], min_ratio: float = MIN_RATIO) -> HighPoints:
    """Returns every point that is part of a spike. NaN and infinities never are."""
    count = -(-len(values) // BLOCK)
    if count < 2:
        return _NONE
    blocks = np.zeros((count, BLOCK))
    np.copyto(blocks.reshape(-1)[: len(values)], values, where=np.isfinite(values))
    ordered = np.sort(blocks, axis=1)
    # The last points count too, or the level would lag behind a curve that rises, as during warm-up.
    latest = np.sort(blocks[:, -_LATEST:], axis=1)[:, _LATEST // 2]
    levels, highest = np.maximum(ordered[:, BLOCK // 2], latest), ordered[:, -1]
    with np.errstate(all="ignore"):
        over_level = np.append(1, np.where(levels[:-1] > 0, highest[1:] / levels[:-1], np.inf))
        suspects = np.flatnonzero((over_level[1:] > min_ratio) & (levels[:-1] > 0)) + 1
        if not len(suspects):
            return _NONE
        # Only rises count as noise, so that a curve that falls steeply does not look noisy.
        rises = np.maximum(over_level, _rises_over_neighbours(blocks))
        rises[(ordered[:, 0] < 0) | (levels <= 0)] = np.inf  # Ratios mean nothing for a curve that crosses zero.
        limits = levels[suspects - 1] * np.maximum(_noise_factors(rises, suspects), min_ratio)
    rows, columns = np.nonzero(blocks[suspects] > limits[:, None])
    return HighPoints(suspects[rows] * BLOCK + columns, levels[suspects[rows] - 1])


def high_points_in(chunks: Sequence[Chunk], start: int = 0, min_ratio: float = MIN_RATIO) -> Iterator[HighPoints]:
    """Like `high_points`, for a series of any length, from the index `start` on. May raise OSError.

    Chunks are not read if their summaries rule a spike out.
    """
    offsets = [0, *accumulate(chunk.size for chunk in chunks)]
    first = bisect_right(offsets, start) - 1
    end = offsets[first]
    for batch in in_batches(chunks[first:], _POINTS_AT_ONCE):
        begin, end = max(start, end), end + size_of(batch)
        origin = _history_start(begin)
        first_needed, last_needed = bisect_right(offsets, origin) - 1, bisect_right(offsets, end - 1)
        needed = chunks[first_needed:last_needed]
        if end <= BLOCK or _is_calm(needed, min_ratio):
            continue
        values = _values_from(needed, origin - offsets[first_needed])
        for at in paced(range(begin, end, _POINTS_AT_ONCE)):
            piece_start = _history_start(at)
            indices, levels = high_points(values[piece_start - origin : at + _POINTS_AT_ONCE - origin], min_ratio)
            indices = indices + piece_start
            if (is_new := indices >= at).any():
                yield HighPoints(indices[is_new], levels[is_new])


def _history_start(index: int) -> int:
    """The oldest block of the history needs the level of one more block."""
    return max(0, index // BLOCK - _HISTORY_BLOCKS - 1) * BLOCK


def _values_from(chunks: Sequence[Chunk], skipped: int) -> NDArray[np.float64]:
    return joined([chunks[0].values()[skipped:], *(chunk.values() for chunk in chunks[1:])])


def _is_calm(chunks: Sequence[Chunk], min_ratio: float) -> bool:
    summaries = [chunk.summary for chunk in chunks if chunk.summary.non_finite < chunk.size]
    highest = max((summary.high for summary in summaries), default=0.0)
    return highest <= 0 or highest <= min_ratio * min(summary.low for summary in summaries)


def _rises_over_neighbours(blocks: NDArray[np.float64]) -> NDArray[np.float64]:
    """Returns, for each block, the highest ratio of a point to the mean of the three points before it."""
    first, second, third = blocks[:, :-3], blocks[:, 1:-2], blocks[:, 2:-1]
    ratios = np.where((first > 0) & (second > 0) & (third > 0), 3 * blocks[:, 3:] / (first + second + third), 1)
    return np.asarray(ratios.max(axis=1, initial=1))


def _noise_factors(rises: NDArray[np.float64], numbers: NDArray[np.intp]) -> NDArray[np.float64]:
    """Returns how many times its level a point in each of these blocks may be, judging by the earlier blocks."""
    history = sliding_window_view(np.append(np.ones(_HISTORY_BLOCKS), rises), _HISTORY_BLOCKS)
    *_, second_highest, highest = np.sort(history[numbers], axis=1).T
    # A few blocks say little about the noise. Later the noisiest is left out, so that one spike does not hide the next.
    later = np.minimum(second_highest**3, 1.5 * second_highest**2)
    return np.asarray(np.where(numbers < _FEW_BLOCKS, highest**4, later))
