"""A group of runs as one line inside a band."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from tbdesk.charts.bands import BandLayer
from tbdesk.charts.figure import Sample
from tbdesk.charts.lines import Points
from tbdesk.charts.scale import Frame
from tbdesk.charts.shapes import Markers, Shape, Symbol
from tbdesk.charts.stretches import thinned
from tbdesk.model.groups import Band, Centre
from tbdesk.model.pausing import Pausable
from tbdesk.runs.spread import RunLine, grid_of, spread_of, statistics_for
from tbdesk.series.reduction import Floats


class GroupLayer(BandLayer):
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
        super().__init__(names, points, edges, logs)
        self.left_out, self._runs, self._size = left_out, runs, size
        self._y = points.values if points.smoothed is None else points.smoothed
        placed = points.x > 0 if logs[0] else np.True_
        drops = np.r_[(runs[1:] < runs[:-1]) & (runs[1:] > 0), False] & placed
        self._drops = np.flatnonzero(drops & (self._y > 0) if logs[1] else drops)
        self.symbols.update([Symbol.FEWER] * bool(len(self._drops)))

    def marks(self, frame: Frame) -> Iterator[Shape]:
        yield from super().marks(frame)
        x, y = frame.x.pixels(self._x[self._drops].astype(np.float64)), frame.y.pixels(self._y[self._drops])
        if (shown := frame.box.contains(x, y)).any():
            kept = thinned(x[shown])
            yield Markers(x[shown][kept], y[shown][kept], Symbol.FEWER, self.slot)

    def _detailed(self, sample: Sample, index: int) -> Sample:
        return super()._detailed(sample, index)._replace(runs=(self._runs.item(index), self._size))


def group_layer(
    names: tuple[str, str, int],
    lines: Sequence[RunLine],
    smoothed: Sequence[RunLine] | None,
    statistics: tuple[Centre, Band],
    logs: tuple[bool, bool],
) -> Pausable[GroupLayer]:
    """Runs are smoothed before they are summed up, so that smoothing does not depend on the grid."""
    grid, (centre, band) = (yield from grid_of(lines)), statistics
    drawn = yield from spread_of(smoothed or lines, grid.x, statistics_for(centre, band))
    logged = (yield from spread_of(lines, grid.x, [centre.value])) if smoothed else drawn
    values = logged.columns[centre]
    steps = np.broadcast_to(np.int64(-1), len(values))
    points = Points(grid.x, values, drawn.columns[centre] if smoothed else None, steps, bool(np.isfinite(values).all()))
    return GroupLayer(names, points, drawn.edges(centre, band), drawn.runs, len(lines), grid.left_out, logs)
