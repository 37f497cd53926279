"""The rows of a table of groups."""

from collections.abc import Iterator, Sequence
from typing import Any

from numpy.typing import NDArray

from tbdesk.model.groups import Band, Centre, Group
from tbdesk.model.patterns import AnyPattern, safe_pattern
from tbdesk.model.pausing import finish
from tbdesk.model.run import tags_of
from tbdesk.model.text import natural_key
from tbdesk.runs.curves import curves
from tbdesk.runs.spread import grid_of, line_of, spread_of, statistics_for

_STANDARD_STATISTICS = ("mean", "std", "min", "max")


class GroupTable:
    def __init__(
        self,
        groups: Sequence[Group],
        tag_pattern: AnyPattern = None,
        centre: Centre = Centre.MEAN,
        band: Band = Band.STD,
    ) -> None:
        matches = safe_pattern(tag_pattern).search
        self.pairs = [
            (group, tag)
            for group in groups
            for tag in sorted(filter(matches, tags_of(run for run, _ in group.members)), key=natural_key)
        ]
        self._extra_statistics = [name for name in statistics_for(centre, band) if name not in _STANDARD_STATISTICS]
        self.columns = ["group", "tag", "step", *_STANDARD_STATISTICS, "count", *self._extra_statistics]
        self.left_out = self.superseded = 0
        """Running totals of the steps dropped from oversized grids, and of the points that restarts superseded."""

    def blocks(self) -> Iterator[tuple[str, str, list[NDArray[Any]]]]:
        """Yields the group's name, the tag and the other columns, for each (group, tag) pair."""
        for group, tag in self.pairs:
            lines = []
            for run in group.runs_with(tag):
                run_curves = curves(run, tag)
                self.superseded += sum(len(branch.steps) for curve in run_curves for _, branch in curve.abandoned)
                columns = [curve.in_time_order() if curve.out_of_order else curve.line for curve in run_curves]
                lines.append(line_of([(column.steps, column.values) for column in columns]))
            lines = [line for line in lines if len(line.x)]
            if lines:
                grid = finish(grid_of(lines))
                self.left_out += grid.left_out
                counts, statistics = finish(spread_of(lines, grid.x, [*_STANDARD_STATISTICS, *self._extra_statistics]))
                standard = [statistics[name] for name in _STANDARD_STATISTICS]
                extra = [statistics[name] for name in self._extra_statistics]
                yield group.name, tag, [grid.x, *standard, counts, *extra]
