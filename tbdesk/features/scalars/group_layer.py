"""A group of runs as one line inside a band."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from tbdesk.charts.bands import BandLayer
from tbdesk.charts.figure import Sample
from tbdesk.charts.lines import Points
from tbdesk.charts.plain_lines import PlainLine
from tbdesk.charts.scale import Frame
from tbdesk.charts.shapes import Markers, Shape, Symbol
from tbdesk.charts.stretches import spaced_out
from tbdesk.model.groups import Band, Centre
from tbdesk.model.pausing import Pausable
from tbdesk.runs.spread import RunLine, grid_of, spread_of, statistics_for
from tbdesk.series.reduction import Floats
from tbdesk.workspace.runs import Grouping

_MIN_FITTED_RUNS = 4
_MAX_CUT_SHARE = 0.05


class GroupLayer(BandLayer):
    def __init__(
        self,
        names: tuple[str, str, int],
        points: Points,
        edges: tuple[Floats, Floats],
        runs: NDArray[np.int64],
        size: int,
        is_sampled: bool,
        logs: tuple[bool, bool],
        grouping: Grouping,
    ) -> None:
        """`names` are key, label and slot. `runs` counts the runs at each point, out of `size` in all."""
        # Student's interval of the last two or three runs is so wide that it would flatten every line of the chart.
        has_t_interval = (grouping.centre, grouping.band) == (Centre.MEAN, Band.CI95)
        super().__init__(names, points, edges, logs, runs >= min(size, _MIN_FITTED_RUNS) if has_t_interval else None)
        self.is_sampled = is_sampled
        self._runs = runs
        self._size = size
        self._y = points.values if points.smoothed is None else points.smoothed
        log_x, log_y = logs
        (drops,) = ((runs[1:] < runs[:-1]) & (runs[1:] > 0)).nonzero()
        if log_x:
            drops = drops[points.x[drops] > 0]
        if log_y:
            drops = drops[self._y[drops] > 0]
        self._drops = drops
        """The indices of the points after which the group has fewer runs."""
        if len(self._drops):
            self.symbols.add(Symbol.FEWER)

    def marks(self, frame: Frame) -> Iterator[Shape]:
        yield from super().marks(frame)
        if not len(self._drops):
            return
        x, y = frame.x.pixels(self._x[self._drops].astype(np.float64)), frame.y.pixels(self._y[self._drops])
        shown = frame.box.contains(x, y)
        if shown.any():
            spaced = spaced_out(x[shown])
            yield Markers(x[shown][spaced], y[shown][spaced], Symbol.FEWER, self.slot)

    def plain_lines(self) -> list[PlainLine]:
        return [line._replace(runs=self._runs[-len(line.x) :]) for line in super().plain_lines()]

    def _with_details(self, sample: Sample, index: int) -> Sample:
        return super()._with_details(sample, index)._replace(runs=(self._runs.item(index), self._size))


def ends_at_first_end(grouping: Grouping, x_ranges: Sequence[tuple[float, float]]) -> bool:
    """If the runs end at nearly the same x, the few that go on would only bend the line's end into a hook."""
    starts, ends = zip(*((float(start), float(end)) for start, end in x_ranges), strict=True)
    return grouping.ends_at_shortest or 0 < max(ends) - min(ends) <= _MAX_CUT_SHARE * (max(ends) - min(starts))


def group_layer(
    names: tuple[str, str, int],
    lines: Sequence[RunLine],
    smoothed: Sequence[RunLine] | None,
    grouping: Grouping,
    logs: tuple[bool, bool],
) -> Pausable[GroupLayer]:
    """Runs are smoothed before they are aggregated, so that smoothing does not depend on the grid."""
    centre, band = grouping.centre, grouping.band
    grid = yield from grid_of(lines)
    if ends_at_first_end(grouping, [(line.x[0], line.x[-1]) for line in lines]):
        grid = grid._replace(x=grid.x[grid.x <= min(line.x[-1] for line in lines)])
    drawn = yield from spread_of(smoothed or lines, grid.x, statistics_for(centre, band))
    logged = (yield from spread_of(lines, grid.x, [centre.value])) if smoothed else drawn
    values = logged.columns[centre]
    steps = np.broadcast_to(np.int64(-1), len(values))
    points = Points(grid.x, values, drawn.columns[centre] if smoothed else None, steps, bool(np.isfinite(values).all()))
    return GroupLayer(
        names, points, drawn.edges(centre, band), drawn.runs, len(lines), grid.left_out > 0, logs, grouping
    )
