"""Finds places in a plot where a legend or a label covers nothing. Lengths are in screen pixels."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from tbdesk.charts.clipping import Box
from tbdesk.charts.shapes import Area, Markers, Polyline, Shape
from tbdesk.series.reduction import Floats, Indices

_CELL = 3


class InkMap:
    """Says in constant time how much of a box is drawn on."""

    def __init__(self, is_drawn: NDArray[np.bool_], left: float, top: float, cell: float) -> None:
        """`is_drawn` has a value for each square cell, in rows from the top."""
        self._left, self._top, self._cell = left, top, cell
        self._sums = np.pad(is_drawn.cumsum(0, np.int32).cumsum(1, np.int32), ((1, 0), (1, 0)))

    def covered(self, box: Box) -> int:
        """Returns the number of drawn cells that the box touches."""
        top, bottom = self._cells(box.top - self._top, box.bottom - self._top, self._sums.shape[0] - 1)
        left, right = self._cells(box.left - self._left, box.right - self._left, self._sums.shape[1] - 1)
        sums = self._sums
        return int(sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left])

    def _cells(self, start: float, end: float, count: int) -> tuple[int, int]:
        first, last = math.floor(start / self._cell), math.ceil(end / self._cell)
        return min(max(first, 0), count), min(max(last, 0), count)


def rough_ink(shapes: Iterable[Shape], plot: Box) -> InkMap:
    """Maps lines, bands and markers without painting them. It is good enough to choose between places for a label."""
    columns = np.arange(plot.left, plot.right + _CELL, _CELL)
    rows = np.arange(plot.top, plot.bottom + _CELL, _CELL)[:, None]
    is_drawn = np.zeros((len(rows), len(columns)), np.bool_)

    def column_of(x: Floats) -> Indices:
        return ((x - plot.left) // _CELL).astype(np.intp)

    for shape in shapes:
        if isinstance(shape, Markers):
            inside = plot.contains(shape.x, shape.y)
            is_drawn[((shape.y[inside] - plot.top) // _CELL).astype(np.intp), column_of(shape.x[inside])] = True
        elif isinstance(shape, Polyline | Area) and len(shape.x):
            # In each column, a line covers all between its highest and lowest point, including those at the sides.
            tops, bottoms = np.full((2, len(columns)), np.nan)
            inside = (shape.x >= plot.left) & (shape.x <= plot.right)
            for y in (shape.y,) if isinstance(shape, Polyline) else (shape.lower, shape.upper):
                sides = [np.interp(columns + offset, shape.x, y, np.nan, np.nan) for offset in (0, _CELL)]
                tops, bottoms = np.fmin.reduce([tops, *sides]), np.fmax.reduce([bottoms, *sides])
                np.fmin.at(tops, column_of(shape.x[inside]), y[inside])
                np.fmax.at(bottoms, column_of(shape.x[inside]), y[inside])
            is_drawn |= (rows + _CELL >= tops) & (rows <= bottoms)
    return InkMap(is_drawn, plot.left, plot.top, _CELL)


def overlap(first: Box, second: Box) -> bool:
    is_beside = first.right <= second.left or second.right <= first.left
    return not (is_beside or first.bottom <= second.top or second.bottom <= first.top)


def encloses(outer: Box, inner: Box) -> bool:
    is_within_sides = outer.left <= inner.left and inner.right <= outer.right
    return is_within_sides and outer.top <= inner.top and inner.bottom <= outer.bottom
