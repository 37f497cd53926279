"""A group of runs as one line inside a band."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from tbdesk.analysis.reduction import Floats, search, search_one
from tbdesk.analysis.spread import Line, grid_of, spread_of, statistics_for
from tbdesk.figures.figure import Range, Sample
from tbdesk.figures.lines import LineLayer, Points
from tbdesk.figures.scale import Frame
from tbdesk.figures.shapes import Area, Markers, Shape, Symbol
from tbdesk.figures.trace import Trace, thinned
from tbdesk.model.groups import Band, Centre
from tbdesk.model.pausing import Job

BAND_NAMES = {
    Band.STD: "standard deviation",
    Band.SEM: "standard error",
    Band.QUARTILES: "quartiles",
    Band.RANGE: "lowest to highest",
    Band.NONE: "none",
}


class GroupLayer(LineLayer):
    def __init__(
        self,
        names: tuple[str, str, int],
        points: Points,
        edges: tuple[Floats, Floats],
        runs: NDArray[np.int64],
        size: int,
        left_out: int,
        logs: tuple[bool, bool],
    ) -> None:
        """`names` are key, label and slot. `runs` says how many of the group's `size` back each point."""
        super().__init__(*names, [points], 0, *logs)
        self.left_out = left_out
        self._x, self._runs, self._size, self._edges = points.x, runs, size, edges
        self._is_smoothed = points.smoothed is not None
        self._y = points.values if points.smoothed is None else points.smoothed
        placed = points.x > 0 if logs[0] else np.True_
        self._banded = placed & np.isfinite(edges[0]) & np.isfinite(edges[1]) & (edges[1] > 0 if logs[1] else True)
        drawable = (self._banded & (edge > 0) if logs[1] else self._banded for edge in edges)
        self._traces = [
            Trace(points.x, edge, 0, None if kept.all() else kept) for edge, kept in zip(edges, drawable, strict=True)
        ]
        drops = np.r_[(runs[1:] < runs[:-1]) & (runs[1:] > 0), False] & placed
        self._drops = np.flatnonzero(drops & (self._y > 0) if logs[1] else drops)
        self.symbols.update([Symbol.FEWER] * bool(len(self._drops)))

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

    def marks(self, frame: Frame) -> Iterator[Shape]:
        yield from super().marks(frame)
        x, y = frame.x.pixels(self._x[self._drops].astype(np.float64)), frame.y.pixels(self._y[self._drops])
        if (shown := frame.box.contains(x, y)).any():
            kept = thinned(x[shown])
            yield Markers(x[shown][kept], y[shown][kept], Symbol.FEWER, self.slot)

    def nearest(self, x: float, y: float) -> Sample | None:
        return (sample := super().nearest(x, y)) and self._backed(sample)

    def extremes(self, within: Range) -> list[Sample]:
        return [] if self._is_smoothed else list(map(self._backed, super().extremes(within)))

    def _backed(self, sample: Sample) -> Sample:
        index = min(search_one(self._x, sample.x), len(self._x) - 1)
        lower, upper = (edge.item(index) for edge in self._edges)
        return sample._replace(
            runs=(self._runs.item(index), self._size), band=(lower, upper) if lower < upper else None
        )


def group_layer(
    names: tuple[str, str, int],
    lines: Sequence[Line],
    smoothed: Sequence[Line] | None,
    statistics: tuple[Centre, Band],
    logs: tuple[bool, bool],
) -> Job[GroupLayer]:
    """Runs are smoothed before they are summed up, so that smoothing does not depend on the grid."""
    grid, (centre, band) = (yield from grid_of(lines)), statistics
    drawn = yield from spread_of(smoothed or lines, grid.x, statistics_for(centre, band))
    logged = (yield from spread_of(lines, grid.x, [centre.value])) if smoothed else drawn
    values = logged.columns[centre]
    steps = np.broadcast_to(np.int64(-1), len(values))
    points = Points(grid.x, values, drawn.columns[centre] if smoothed else None, steps, bool(np.isfinite(values).all()))
    return GroupLayer(names, points, drawn.edges(centre, band), drawn.runs, len(lines), grid.left_out, logs)
