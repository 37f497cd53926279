"""Divides an x axis into windows, so that series of any length can be worked through in order of x."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.series.reduction import INT64_LIMIT

_SAMPLES_PER_WINDOW = 8
_MIN_POINTS_PER_SAMPLE = 64


class XWindow(NamedTuple):
    """The x values above `low`, up to and including `high`. The first and last windows have an infinite end."""

    low: float
    high: float

    def contains(self, x: NDArray[Any]) -> NDArray[np.bool_]:
        return (x > self.low) & (x <= self.high)


EVERYWHERE = XWindow(-math.inf, math.inf)


class ChunkSpans:
    """The lowest and highest x, and the size, of each of some chunks."""

    def __init__(self, spans: Sequence[tuple[float, float, int]]) -> None:
        self.lows = np.array([low for low, _, _ in spans])
        self.highs = np.array([high for _, high, _ in spans])
        self.sizes = np.array([size for _, _, size in spans], np.int64)

    def overlapping(self, window: XWindow) -> list[int]:
        return list(np.flatnonzero((self.highs > window.low) & (self.lows <= window.high)))


def windows_over(series: Sequence[ChunkSpans], points_per_window: int, series_count: int = 0) -> list[XWindow]:
    """Returns windows that cover every x, each with about this many points if they are evenly spread in each chunk.

    `series_count` is how many series lie side by side, if that is not the length of `series`.
    """
    series = [spans for spans in series if len(spans.sizes)]
    if sum(int(spans.sizes.sum()) for spans in series) <= points_per_window:
        return [EVERYWHERE]
    lows = np.concatenate([spans.lows for spans in series])
    highs = np.concatenate([spans.highs for spans in series])
    sizes = np.concatenate([spans.sizes for spans in series])
    samples_per_window = _SAMPLES_PER_WINDOW * (series_count or len(series))
    points_per_sample = max(_MIN_POINTS_PER_SAMPLE, points_per_window // samples_per_window)
    counts = -(-sizes // points_per_sample)
    chunk = np.repeat(np.arange(len(sizes)), counts)
    fractions = (np.arange(1, len(chunk) + 1) - (counts.cumsum() - counts)[chunk]) / counts[chunk]
    x = lows[chunk] * (1 - fractions) + highs[chunk] * fractions
    order = x.argsort(kind="stable")
    window_numbers = (sizes / counts)[chunk][order].cumsum() // points_per_window
    edges = x[order][np.flatnonzero(np.diff(window_numbers))]
    if lows.dtype.kind == "i":  # As floats, steps above 2**53 would be compared inexactly.
        edges = edges.clip(-INT64_LIMIT, INT64_LIMIT).astype(np.int64)
    bounds = [-math.inf, *np.unique(edges).tolist(), math.inf]
    return list(map(XWindow, bounds, bounds[1:]))
