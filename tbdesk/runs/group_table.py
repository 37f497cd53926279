"""The rows of a table of groups."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from numpy.typing import NDArray

from tbdesk.model.charts import XAxis
from tbdesk.model.chunks import size_of
from tbdesk.model.groups import Group
from tbdesk.model.patterns import AnyPattern, safe_pattern
from tbdesk.model.pausing import finish
from tbdesk.model.run import tags_of
from tbdesk.model.text import natural_key
from tbdesk.runs.curves import curves
from tbdesk.runs.facets import Facet
from tbdesk.runs.group_windows import group_windows
from tbdesk.runs.positions import Positions, SortedLine
from tbdesk.runs.spread import spread_of, statistics_for
from tbdesk.workspace.runs import Grouping

_STANDARD_STATISTICS = ("mean", "std", "min", "max")


class GroupTable:
    def __init__(self, facets: Mapping[Facet, Sequence[Group]], tag_pattern: AnyPattern, grouping: Grouping) -> None:
        """If the runs are not split, the only key of `facets` is NO_FACET."""
        matches = safe_pattern(tag_pattern).search
        self.grouping = grouping
        self.series = [
            (facet, group, tag)
            for facet, groups in facets.items()
            for group in groups
            for tag in sorted(filter(matches, tags_of(run for run, _ in group.members)), key=natural_key)
        ]
        wanted = statistics_for(grouping.centre, grouping.band)
        self._extra_statistics = [name for name in wanted if name not in _STANDARD_STATISTICS]
        self.text_columns = ["group", "facet", "tag"] if grouping.facets else ["group", "tag"]
        self.columns = [*self.text_columns, "step", *_STANDARD_STATISTICS, "count", *self._extra_statistics]
        self.left_out = self.superseded = 0
        """Running totals of the steps dropped from oversized grids, and of the points that restarts superseded."""

    def blocks(self) -> Iterator[tuple[tuple[str, ...], list[NDArray[Any]]]]:
        """Yields the texts of the text columns, and the other columns. A long series gives several blocks."""
        for facet, group, tag in self.series:
            texts = (group.name, facet.value, tag) if self.grouping.facets else (group.name, tag)
            lines = []
            for run in group.runs_with(tag):
                run_curves = curves(run, tag)
                self.superseded += sum(size_of(branch) for curve in run_curves for _, branch in curve.abandoned)
                line = SortedLine(Positions(run, XAxis.STEP, ""), [curve.in_time_order() for curve in run_curves])
                if line.x_range:
                    lines.append(line)
            if lines:
                yield from ((texts, columns) for columns in self._columns(lines))

    def _columns(self, lines: list[SortedLine]) -> Iterator[list[NDArray[Any]]]:
        windows, is_sampled = finish(group_windows(lines, ends_at_shortest=self.grouping.ends_at_shortest))
        for window in windows:
            parts, steps = window.read()
            if is_sampled:
                self.left_out += window.counts()[0] - len(steps)
            steps = window.up_to_the_end(steps)
            if len(steps):
                counts, statistics = finish(spread_of(parts, steps, [*_STANDARD_STATISTICS, *self._extra_statistics]))
                standard = [statistics[name] for name in _STANDARD_STATISTICS]
                yield [steps, *standard, counts, *(statistics[name] for name in self._extra_statistics)]
