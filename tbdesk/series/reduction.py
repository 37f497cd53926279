"""Reduces a line to what a row of pixels can show, keeping every minimum and maximum."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

INT64_LIMIT = float(2**63 - 1024)  # The largest float64 that an int64 can hold.
_BLOCK = 2048


def search(x: NDArray[Any], targets: Floats) -> Indices:
    """Counts the sorted `x` below each target. Unlike a plain `searchsorted`, this never converts all of `x`."""
    if x.dtype.kind == "i":
        integers: NDArray[np.int64] = np.ceil(targets.clip(-INT64_LIMIT, INT64_LIMIT)).astype(np.int64)
        return x.searchsorted(integers)
    return x.searchsorted(targets)


def search_one(x: NDArray[Any], target: float) -> int:
    if x.dtype.kind == "i":
        target = math.ceil(min(max(target, -INT64_LIMIT), INT64_LIMIT))
    return int(x.searchsorted(target))


def span(x: NDArray[Any], low: float, high: float) -> slice:
    """Returns the slice of the points with `low <= x <= high`."""
    return slice(search_one(x, low), search_one(x, math.nextafter(high, math.inf)))


class Reduced(NamedTuple):
    """Points to join in order. Each stands for the original point at index `source`, or for its pixel column."""

    source: Indices
    y: Floats
    in_column: NDArray[np.bool_]
    """True where the point summarises a column, and so belongs at that column's centre."""


def reduce_line(y: Floats, starts: Indices) -> Reduced:
    """Returns each pixel column's first, lowest, highest and last point, and the nearest point beyond each end.

    Inside a band of noise, the first and last points are left out.
    `starts` has the index of each column's first point, then the end of the last column. `y` must be finite.
    """
    first, end = int(starts[0]), int(starts[-1])
    before, after = np.arange(max(0, first - 1), first), np.arange(end, min(len(y), end + 1))
    filled = starts[1:] > starts[:-1]
    firsts, lasts = starts[:-1][filled], starts[1:][filled] - 1
    if not len(firsts):
        source = np.concatenate([before, after])
        return Reduced(source, y[source], np.zeros(len(source), np.bool_))
    visible = y[first:end]
    lows, highs = np.minimum.reduceat(visible, firsts - first), np.maximum.reduceat(visible, firsts - first)
    # Going to the nearer extreme first saves drawing a stretch twice.
    rising = y[firsts] <= y[lasts]
    values = np.stack([y[firsts], np.where(rising, lows, highs), np.where(rising, highs, lows), y[lasts]], axis=1)
    keep = np.ones(values.shape, np.bool_)
    keep[:, 1:] = values[:, 1:] != values[:, :-1]
    keep[:, 3] = lasts > firsts
    keep[_inside_band(lows, highs, np.flatnonzero(filled))] = False, True, True, False
    source = np.stack([firsts, firsts, firsts, lasts], axis=1)[keep]
    in_column = np.repeat(lasts > firsts, keep.sum(axis=1))
    return Reduced(
        np.concatenate([before, source, after]),
        np.concatenate([y[before], values[keep], y[after]]),
        np.concatenate([np.zeros(len(before), np.bool_), in_column, np.zeros(len(after), np.bool_)]),
    )


def _inside_band(lows: Floats, highs: Floats, columns: Indices) -> Indices:
    """Returns the columns that mostly overlap both neighbours. Where the line enters and leaves them is hidden."""
    shared = np.minimum(highs[1:], highs[:-1]) / 2 - np.maximum(lows[1:], lows[:-1]) / 2
    covered = np.maximum(highs[1:], highs[:-1]) / 2 - np.minimum(lows[1:], lows[:-1]) / 2
    overlapping = (shared > covered / 2) & (np.diff(columns) == 1)
    return np.flatnonzero(overlapping[1:] & overlapping[:-1]) + 1


class Extremes:
    """Finds the minimum and maximum of any slice of a long array, without reading most of the slice."""

    def __init__(self, y: Floats) -> None:
        self._y = y
        blocks = y[: len(y) // _BLOCK * _BLOCK].reshape(-1, _BLOCK)
        self._lows, self._highs = blocks.min(axis=1), blocks.max(axis=1)

    def of(self, start: int, stop: int) -> tuple[float, float]:
        """The slice must not be empty."""
        first, end = (start + _BLOCK - 1) // _BLOCK, stop // _BLOCK  # The whole blocks inside the slice.
        values = self._y[start:stop]
        if first < end:
            partial_blocks = self._y[start : first * _BLOCK], self._y[end * _BLOCK : stop]
            values = np.concatenate([*partial_blocks, self._lows[first:end], self._highs[first:end]])
        return float(values.min()), float(values.max())
