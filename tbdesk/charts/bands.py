"""A line inside a band."""

from collections.abc import Iterator

import numpy as np

from tbdesk.charts.figure import Range, Sample
from tbdesk.charts.lines import LineLayer, Points
from tbdesk.charts.scale import Frame
from tbdesk.charts.shapes import Area, Shape
from tbdesk.charts.stretches import LineStretch
from tbdesk.series.reduction import Floats, search, search_one


class BandLayer(LineLayer):
    def __init__(
        self, names: tuple[str, str, int], points: Points, edges: tuple[Floats, Floats], logs: tuple[bool, bool]
    ) -> None:
        """`names` are key, label and slot. x must rise."""
        super().__init__(*names, [points], 0, *logs)
        self._x, self._edges = points.x, edges
        self._is_smoothed = points.smoothed is not None
        placed = points.x > 0 if logs[0] else np.True_
        self._banded = placed & np.isfinite(edges[0]) & np.isfinite(edges[1]) & (edges[1] > 0 if logs[1] else True)
        drawable = (self._banded & (edge > 0) if logs[1] else self._banded for edge in edges)
        self._traces = [
            LineStretch(points.x, edge, 0, None if kept.all() else kept)
            for edge, kept in zip(edges, drawable, strict=True)
        ]

    def y_range(self, within: Range | None) -> Range | None:
        ranges = [known for known in (super().y_range(within), *(one.y_range(within) for one in self._traces)) if known]
        return (min(low for low, _ in ranges), max(high for _, high in ranges)) if ranges else None

    def background(self, frame: Frame) -> Iterator[Shape]:
        """Each pixel column has the widest band of its points. The unsmoothed centre would only blur it."""
        starts, box = search(self._x, frame.columns), frame.box
        first, end = max(0, int(starts[0]) - 1), min(len(self._x), int(starts[-1]) + 1)
        heads = (
            np.unique(np.r_[first, starts[starts < end], end - 1])
            if end - first > len(starts)
            else np.arange(first, end)
        )
        if len(heads) < 2:
            return
        lower, upper = (
            pick.reduceat(edge[:end], heads) for pick, edge in zip((np.fmin, np.fmax), self._edges, strict=True)
        )
        filled = np.logical_or.reduceat(self._banded[:end], heads)
        for start, stop in np.flatnonzero(np.diff(filled, prepend=False, append=False)).reshape(-1, 2):
            x = frame.x.pixels(self._x[heads[start:stop]].clip(1e-300 if frame.x.log else -np.inf))
            across = x.clip(box.left, box.right)
            low, high = (
                np.interp(across, x, frame.y.pixels(y[start:stop].clip(1e-300 if frame.y.log else -np.inf)))
                for y in (lower, upper)
            )
            if (low != high).any():
                yield Area(across, low.clip(box.top, box.bottom), high.clip(box.top, box.bottom), self.slot, faint=True)

    def nearest(self, x: float, y: float) -> Sample | None:
        return (sample := super().nearest(x, y)) and self._with_band(sample)

    def extremes(self, within: Range) -> list[Sample]:
        return [] if self._is_smoothed else list(map(self._with_band, super().extremes(within)))

    def _with_band(self, sample: Sample) -> Sample:
        return self._detailed(sample, min(search_one(self._x, sample.x), len(self._x) - 1))

    def _detailed(self, sample: Sample, index: int) -> Sample:
        lower, upper = (edge.item(index) for edge in self._edges)
        return sample._replace(band=(lower, upper) if lower < upper else None)
