"""The rows of a table of groups."""

from collections.abc import Iterator, Sequence
from typing import Any

from numpy.typing import NDArray

from tbdesk.model.charts import XAxis
from tbdesk.model.chunks import size_of
from tbdesk.model.groups import Band, Centre, Group
from tbdesk.model.patterns import AnyPattern, safe_pattern
from tbdesk.model.pausing import finish
from tbdesk.model.run import tags_of
from tbdesk.model.text import natural_key
from tbdesk.runs.curves import curves
from tbdesk.runs.group_windows import group_windows
from tbdesk.runs.positions import Positions, SortedLine
from tbdesk.runs.spread import spread_of, statistics_for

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
        """Yields the group's name, the tag and the other columns. A long pair of group and tag gives several blocks."""
        for group, tag in self.pairs:
            lines = []
            for run in group.runs_with(tag):
                run_curves = curves(run, tag)
                self.superseded += sum(size_of(branch) for curve in run_curves for _, branch in curve.abandoned)
                line = SortedLine(Positions(run, XAxis.STEP, ""), [curve.in_time_order() for curve in run_curves])
                if line.x_range:
                    lines.append(line)
            if lines:
                yield from ((group.name, tag, columns) for columns in self._columns(lines))

    def _columns(self, lines: list[SortedLine]) -> Iterator[list[NDArray[Any]]]:
        windows, is_sampled = finish(group_windows(lines))
        for window in windows:
            parts, steps = window.read()
            if is_sampled:
                self.left_out += window.counts()[0] - len(steps)
            if len(steps):
                counts, statistics = finish(spread_of(parts, steps, [*_STANDARD_STATISTICS, *self._extra_statistics]))
                standard = [statistics[name] for name in _STANDARD_STATISTICS]
                yield [steps, *standard, counts, *(statistics[name] for name in self._extra_statistics)]
