"""Filled layers: one band of a stacked area chart, and shaded ranges of x."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from tbdesk.charts.figure import Range, Sample
from tbdesk.charts.lines import LineLayer, Points
from tbdesk.charts.plain_lines import PlainLine
from tbdesk.charts.scale import Frame
from tbdesk.charts.shapes import Area, Shading, Shape
from tbdesk.series.reduction import Floats

_SHADE_LEVELS = 4


class StackedAreaLayer(LineLayer):
    """One band of a stack. Points in the same pixel column are averaged, since only means still add up."""

    def __init__(self, key: str, label: str, slot: int, x: Floats, values: Floats, below: Floats) -> None:
        """`x` must increase. `below` is the sum of the bands under this one."""
        self.top = below + values
        super().__init__(key, label, slot, [Points(x, self.top, None, np.zeros(len(x), np.int64), all_finite=True)])
        self._x, self._below = x, below

    def shapes(self, frame: Frame) -> Iterator[Shape]:
        starts, box = self._x.searchsorted(frame.columns), frame.box
        first, end = max(0, starts[0] - 1), min(len(self._x), starts[-1] + 1)
        is_dense = end - first > len(starts)
        bin_starts = np.unique(np.r_[first, starts[starts < end]]) if is_dense else np.arange(first, end)
        if len(bin_starts) < 2:
            return
        counts = np.diff(bin_starts, append=end)
        x, lower, upper = (
            np.add.reduceat(array[:end], bin_starts) / counts for array in (self._x, self._below, self.top)
        )
        x = frame.x.pixels(x)
        clipped_x = x.clip(box.left, box.right)
        lower, upper = (np.interp(clipped_x, x, frame.y.pixels(np.maximum(y, 1e-300))) for y in (lower, upper))
        yield Area(clipped_x, lower.clip(box.top, box.bottom), upper.clip(box.top, box.bottom), self.slot)

    def plain_lines(self) -> list[PlainLine]:
        return []

    def nearest(self, x: float, y: float) -> Sample | None:
        sample = super().nearest(x, y)
        if sample is None:
            return None
        below = float(self._below[min(len(self._x) - 1, int(self._x.searchsorted(sample.x)))])
        return sample._replace(value=sample.value - below, height=sample.value - (sample.value - below) / 2)

    def extremes(self, within: Range) -> list[Sample]:
        return []


class ShadingLayer(LineLayer):
    """Shades the background and draws no line. A pixel column that is partly marked gets a lighter shade."""

    def __init__(self, label: str, x: Floats, marked: NDArray[np.bool_]) -> None:
        """Each marked point shades the interval between the previous point and itself."""
        super().__init__(label, label, -1, [])
        if (np.diff(x) < 0).any():
            order = np.argsort(x, kind="stable")
            x, marked = x[order], marked[order]
        # The first point has no previous point, so its interval is as long as the second point's.
        self._x = np.r_[2 * x[0] - x[1] if len(x) > 1 else x[0], x]
        self._covered = np.r_[0, np.cumsum(np.diff(self._x) * marked)]

    def background(self, frame: Frame) -> Iterator[Shape]:
        # Interpolate only on the points next to column edges, so that NumPy does not scan all points.
        after = self._x.searchsorted(frame.columns).clip(0, len(self._x) - 1)
        near = np.unique(np.r_[np.maximum(after - 1, 0), after])
        covered = np.interp(frame.columns, self._x[near], self._covered[near])
        fractions = np.diff(covered) / np.maximum(np.diff(frame.columns), 1e-300)
        shades = np.ceil(fractions.clip(0, 1) * _SHADE_LEVELS - 1e-6)
        bounds = np.flatnonzero(np.diff(shades, prepend=-1, append=-1))
        edges, shades = np.linspace(frame.x.start, frame.x.end, len(frame.columns))[bounds], shades[bounds[:-1]]
        shown = shades > 0
        yield Shading(
            edges[:-1][shown], edges[1:][shown], frame.box.top, frame.box.bottom, shades[shown] / _SHADE_LEVELS
        )
