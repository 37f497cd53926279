"""A line inside a band."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tbdesk.charts.figure import Range, Sample
from tbdesk.charts.lines import LineLayer, Points
from tbdesk.charts.plain_lines import PlainLine
from tbdesk.charts.scale import Frame, Scale
from tbdesk.charts.shapes import Area, Shape
from tbdesk.charts.stretches import LineStretch
from tbdesk.series.reduction import Floats, search, search_one


class BandLayer(LineLayer):
    def __init__(
        self,
        names: tuple[str, str, int],
        points: Points,
        edges: tuple[Floats, Floats],
        logs: tuple[bool, bool],
        is_fitted: NDArray[np.bool_] | None = None,
    ) -> None:
        """`names` are key, label and slot. x must increase. `is_fitted` says where the y axis must cover the band."""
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
        self._is_unbroken = bool(self._has_band.all())
        self._edge_lines: list[LineStretch] = []
        for edge in edges:
            drawable = self._has_band & (edge > 0) if log_y else self._has_band
            is_drawable = drawable.all() if log_y else self._is_unbroken
            if is_fitted is not None and not is_fitted.all():
                drawable, is_drawable = drawable & is_fitted, False
            self._edge_lines.append(LineStretch(points.x, edge, 0, None if is_drawable else drawable))

    def _find_y_range(self, within: Range | None) -> Range | None:
        candidates = [super()._find_y_range(within), *(line.y_range(within) for line in self._edge_lines)]
        ranges = [y_range for y_range in candidates if y_range]
        return (min(low for low, _ in ranges), max(high for _, high in ranges)) if ranges else None

    def background(self, frame: Frame) -> Iterator[Shape]:
        """Draws the widest band in each pixel column. The unsmoothed centre line is left out, as it blurs the band."""
        starts, box = search(self._x, frame.columns), frame.box
        first, end = max(0, int(starts[0]) - 1), min(len(self._x), int(starts[-1]) + 1)
        if end - first < 2:
            return
        bin_starts = np.arange(first, end)
        lower, upper, filled = self._edges[0][first:end], self._edges[1][first:end], self._has_band[first:end]
        if end - first > len(starts):
            bin_starts = np.concatenate([[first], starts[starts < end], [end - 1]])
            bin_starts = bin_starts[np.concatenate([[True], bin_starts[1:] != bin_starts[:-1]])]
            lower = np.fmin.reduceat(self._edges[0][:end], bin_starts)
            upper = np.fmax.reduceat(self._edges[1][:end], bin_starts)
            filled = np.logical_or.reduceat(self._has_band[:end], bin_starts)
        if self._is_unbroken:
            pieces = [[0, len(filled)]]
        else:
            pieces = np.flatnonzero(np.diff(filled, prepend=False, append=False)).reshape(-1, 2).tolist()
        for start, stop in pieces:
            x = _pixels(frame.x, self._x[bin_starts[start:stop]])
            low, high = _pixels(frame.y, lower[start:stop]), _pixels(frame.y, upper[start:stop])
            if x.item(0) < box.left or x.item(-1) > box.right:
                clipped_x = x.clip(box.left, box.right)
                x, low, high = clipped_x, np.interp(clipped_x, x, low), np.interp(clipped_x, x, high)
            if (low != high).any():
                low, high = (np.minimum(np.maximum(y, box.top), box.bottom) for y in (low, high))
                yield Area(x, low, high, self.slot, faint=True)

    def plain_lines(self) -> list[PlainLine]:
        """A log axis leaves out the first points, so the arrays are matched from their ends."""
        lower, upper = self._edges
        return [line._replace(band=(lower[-len(line.x) :], upper[-len(line.x) :])) for line in super().plain_lines()]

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


def _pixels(scale: Scale, values: NDArray[Any]) -> Floats:
    return scale.pixels(np.maximum(values, 1e-300) if scale.log else values)
