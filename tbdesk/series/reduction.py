"""Reduces a line to what a row of pixels can show, losing no extreme."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

_INT64_EDGE = float(2**63 - 1024)  # The largest float64 that an int64 can hold.
_BLOCK = 2048


def search(x: NDArray[Any], targets: Floats) -> Indices:
    """For each target, how many of the rising `x` lie below it. Unlike NumPy's own, it never converts all of `x`."""
    if x.dtype.kind == "i":
        whole: NDArray[np.int64] = np.ceil(targets.clip(-_INT64_EDGE, _INT64_EDGE)).astype(np.int64)
        return x.searchsorted(whole)
    return x.searchsorted(targets)


def search_one(x: NDArray[Any], target: float) -> int:
    return int(
        x.searchsorted(math.ceil(min(max(target, -_INT64_EDGE), _INT64_EDGE)) if x.dtype.kind == "i" else target)
    )


def span(x: NDArray[Any], low: float, high: float) -> slice:
    """The points with `low <= x <= high`."""
    return slice(search_one(x, low), search_one(x, math.nextafter(high, math.inf)))


class Reduced(NamedTuple):
    """Points to join in order. Each stands for the original at `source`, or for its pixel column."""

    source: Indices
    y: Floats
    in_column: NDArray[np.bool_]
    """True where the point sums up a column, and so belongs at that column's centre."""


def reduce_line(y: Floats, starts: Indices) -> Reduced:
    """The first, lowest, highest and last of each column, and the neighbour on either side of all columns.

    Inside a band of noise, the first and last are left out.
    `starts` has the index of each column's first point, then the end of the last column. `y` must be finite.
    """
    first, end = int(starts[0]), int(starts[-1])
    before, after = np.arange(max(0, first - 1), first), np.arange(end, min(len(y), end + 1))
    filled = starts[1:] > starts[:-1]
    heads, tails = starts[:-1][filled], starts[1:][filled] - 1
    if not len(heads):
        source = np.concatenate([before, after])
        return Reduced(source, y[source], np.zeros(len(source), np.bool_))
    visible = y[first:end]
    lows, highs = np.minimum.reduceat(visible, heads - first), np.maximum.reduceat(visible, heads - first)
    # Going to the nearer extreme first saves drawing a stretch twice.
    rising = y[heads] <= y[tails]
    values = np.stack([y[heads], np.where(rising, lows, highs), np.where(rising, highs, lows), y[tails]], axis=1)
    keep = np.ones(values.shape, np.bool_)
    keep[:, 1:] = values[:, 1:] != values[:, :-1]
    keep[:, 3] = tails > heads
    keep[_inside_band(lows, highs, np.flatnonzero(filled))] = False, True, True, False
    source = np.stack([heads, heads, heads, tails], axis=1)[keep]
    in_column = np.repeat(tails > heads, keep.sum(axis=1))
    return Reduced(
        np.concatenate([before, source, after]),
        np.concatenate([y[before], values[keep], y[after]]),
        np.concatenate([np.zeros(len(before), np.bool_), in_column, np.zeros(len(after), np.bool_)]),
    )


def _inside_band(lows: Floats, highs: Floats, columns: Indices) -> Indices:
    """The columns that mostly overlap both neighbours. Where the line enters and leaves those cannot be seen."""
    shared = np.minimum(highs[1:], highs[:-1]) / 2 - np.maximum(lows[1:], lows[:-1]) / 2
    covered = np.maximum(highs[1:], highs[:-1]) / 2 - np.minimum(lows[1:], lows[:-1]) / 2
    alike = (shared > covered / 2) & (np.diff(columns) == 1)
    return np.flatnonzero(alike[1:] & alike[:-1]) + 1


class Extremes:
    """The lowest and highest of any slice of a long array, without reading most of it."""

    def __init__(self, y: Floats) -> None:
        self._y = y
        blocks = y[: len(y) // _BLOCK * _BLOCK].reshape(-1, _BLOCK)
        self._lows, self._highs = blocks.min(axis=1), blocks.max(axis=1)

    def of(self, start: int, stop: int) -> tuple[float, float]:
        """The slice must not be empty."""
        first, end = -(-start // _BLOCK), stop // _BLOCK
        values = self._y[start:stop]
        if first < end:
            ragged = self._y[start : first * _BLOCK], self._y[end * _BLOCK : stop]
            values = np.concatenate([*ragged, self._lows[first:end], self._highs[first:end]])
        return float(values.min()), float(values.max())
