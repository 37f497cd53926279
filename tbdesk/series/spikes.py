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
"""The points are divided into blocks of this size, from the first on. A block's median is the next block's level."""
EPISODE_GAP = 50
"""A high point belongs to the same spike as one that is at most this many points before it."""
MIN_RATIO = 1.5
_HISTORY_BLOCKS = 10
_FEW_BLOCKS = 5
_NOISE_POWER = 3
_EARLY_NOISE_POWER = 4  # A few blocks say less about the noise.
_POINTS_AT_ONCE = 1 << 16


class HighPoints(NamedTuple):
    indices: NDArray[np.intp]
    levels: NDArray[np.float64]
    """The usual level at each of these points."""


def high_points(values: NDArray[np.float64]) -> HighPoints:
    """Returns every point that is part of a spike. NaN and infinities never are."""
    count = -(-len(values) // BLOCK)
    if count < 2:
        return HighPoints(np.empty(0, np.intp), np.empty(0))
    blocks = np.zeros((count, BLOCK))
    np.copyto(blocks.reshape(-1)[: len(values)], values, where=np.isfinite(values))
    ordered = np.sort(blocks, axis=1)
    levels, highest = ordered[:, BLOCK // 2], ordered[:, -1]
    with np.errstate(all="ignore"):
        suspects = np.flatnonzero((highest[1:] > MIN_RATIO * levels[:-1]) & (levels[:-1] > 0)) + 1
        ratios = np.where(levels > 0, highest / levels, np.inf)
        history = sliding_window_view(np.concatenate([np.ones(_HISTORY_BLOCKS), ratios]), _HISTORY_BLOCKS)
        noise = np.sort(history[suspects], axis=1)
        # The noisiest block is left out, so that one spike does not hide the next.
        factors = np.where(suspects < _FEW_BLOCKS, noise[:, -1] ** _EARLY_NOISE_POWER, noise[:, -2] ** _NOISE_POWER)
        limits = levels[suspects - 1] * np.maximum(factors, MIN_RATIO)
    rows, columns = np.nonzero(blocks[suspects] > limits[:, None])
    return HighPoints(suspects[rows] * BLOCK + columns, levels[suspects[rows] - 1])


def high_points_in(chunks: Sequence[Chunk], start: int = 0) -> Iterator[HighPoints]:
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
        if end <= BLOCK or _is_calm(needed):
            continue
        values = _values_from(needed, origin - offsets[first_needed])
        for at in range(begin, end, _POINTS_AT_ONCE):
            for piece_start in paced([_history_start(at)]):
                indices, levels = high_points(values[piece_start - origin : at + _POINTS_AT_ONCE - origin])
                indices = indices + piece_start
                if (is_new := indices >= at).any():
                    yield HighPoints(indices[is_new], levels[is_new])


def first_spike(chunks: Sequence[Chunk]) -> int | None:
    """Returns the index of the first point of the first spike. May raise OSError."""
    return next((int(found.indices[0]) for found in high_points_in(chunks)), None)


def _history_start(index: int) -> int:
    return max(0, index // BLOCK - _HISTORY_BLOCKS) * BLOCK


def _values_from(chunks: Sequence[Chunk], skipped: int) -> NDArray[np.float64]:
    return joined([chunks[0].values()[skipped:], *(chunk.values() for chunk in chunks[1:])])


def _is_calm(chunks: Sequence[Chunk]) -> bool:
    summaries = [chunk.summary for chunk in chunks if chunk.summary.non_finite < chunk.size]
    highest = max((summary.high for summary in summaries), default=0.0)
    return highest <= 0 or highest <= MIN_RATIO * min(summary.low for summary in summaries)
