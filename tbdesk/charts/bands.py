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
        """`names` are key, label and slot. x must increase."""
        super().__init__(*names, [points], 0, *logs)
        self._x, self._edges = points.x, edges
        self._is_smoothed = points.smoothed is not None
        log_x, log_y = logs
        lower, upper = edges
        self._has_band = np.isfinite(lower) & np.isfinite(upper)
        if log_x:
            self._has_band &= points.x > 0
        if log_y:
            self._has_band &= upper > 0
        self._edge_lines: list[LineStretch] = []
        for edge in edges:
            drawable = self._has_band & (edge > 0) if log_y else self._has_band
            self._edge_lines.append(LineStretch(points.x, edge, 0, None if drawable.all() else drawable))

    def y_range(self, within: Range | None) -> Range | None:
        candidates = [super().y_range(within), *(line.y_range(within) for line in self._edge_lines)]
        ranges = [y_range for y_range in candidates if y_range]
        return (min(low for low, _ in ranges), max(high for _, high in ranges)) if ranges else None

    def background(self, frame: Frame) -> Iterator[Shape]:
        """Draws the widest band in each pixel column. The unsmoothed centre line is left out, as it blurs the band."""
        starts, box = search(self._x, frame.columns), frame.box
        first, end = max(0, int(starts[0]) - 1), min(len(self._x), int(starts[-1]) + 1)
        bin_starts = (
            np.unique(np.r_[first, starts[starts < end], end - 1])
            if end - first > len(starts)
            else np.arange(first, end)
        )
        if len(bin_starts) < 2:
            return
        lower = np.fmin.reduceat(self._edges[0][:end], bin_starts)
        upper = np.fmax.reduceat(self._edges[1][:end], bin_starts)
        filled = np.logical_or.reduceat(self._has_band[:end], bin_starts)
        for start, stop in np.flatnonzero(np.diff(filled, prepend=False, append=False)).reshape(-1, 2):
            x = frame.x.pixels(self._x[bin_starts[start:stop]].clip(1e-300 if frame.x.log else -np.inf))
            clipped_x = x.clip(box.left, box.right)
            low, high = (
                np.interp(clipped_x, x, frame.y.pixels(y[start:stop].clip(1e-300 if frame.y.log else -np.inf)))
                for y in (lower, upper)
            )
            if (low != high).any():
                yield Area(
                    clipped_x, low.clip(box.top, box.bottom), high.clip(box.top, box.bottom), self.slot, faint=True
                )

    def nearest(self, x: float, y: float) -> Sample | None:
        sample = super().nearest(x, y)
        return None if sample is None else self._with_band(sample)

    def extremes(self, within: Range) -> list[Sample]:
        return [] if self._is_smoothed else list(map(self._with_band, super().extremes(within)))

    def _with_band(self, sample: Sample) -> Sample:
        return self._with_details(sample, min(search_one(self._x, sample.x), len(self._x) - 1))

    def _with_details(self, sample: Sample, index: int) -> Sample:
        lower, upper = (edge.item(index) for edge in self._edges)
        return sample._replace(band=(lower, upper) if lower < upper else None)
