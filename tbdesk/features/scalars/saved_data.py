"""Writes the data of charts of scalars. Any thread may call this."""

import re
from collections.abc import Callable, Sequence
from typing import BinaryIO, NamedTuple

from tbdesk.features.scalars.relative import with_relative_tags
from tbdesk.model.charts import ChartSpec, Relation, XAxis
from tbdesk.model.groups import Group, GroupMember
from tbdesk.model.pausing import finish
from tbdesk.model.run import Run
from tbdesk.runs.baseline import BaselineRuns
from tbdesk.runs.export import write_groups, write_table
from tbdesk.runs.group_table import GroupTable
from tbdesk.runs.scalar_table import ScalarTable
from tbdesk.runs.selection import ShownGroup, ShownRun
from tbdesk.runs.shown_facets import ShownFacet
from tbdesk.workspace.charts import ScalarOptions
from tbdesk.workspace.runs import Grouping

_ENDINGS = {Relation.NONE: "", Relation.DIFFERENCE: " - baseline", Relation.RATIO: " / baseline"}


class ChartData(NamedTuple):
    charts: Sequence[ChartSpec]
    facets: Sequence[ShownFacet]
    """If the runs are not split, there is only NO_FACET."""
    options: ScalarOptions
    grouping: Grouping

    def write(self, suffix: str, file: BinaryIO, report: Callable[[int, int], None]) -> None:
        """If the charts show differences from the baseline, or ratios to it, so does the file."""
        pattern = rf"\A(?:{'|'.join(map(re.escape, self._written_tags()))})\Z"
        groups = {
            facet.facet: [self._group(line.group, facet) for line in facet.lines if isinstance(line, ShownGroup)]
            for facet in self.facets
        }
        if any(groups.values()):
            write_groups(GroupTable(groups, pattern, self.grouping), suffix, file, report)
            return
        runs = [
            self._run(line.run, facet.baseline)
            for facet in self.facets
            for line in facet.lines
            if isinstance(line, ShownRun)
        ]
        table = ScalarTable(runs, None, pattern, self.options.show_superseded)
        total = table.size
        write_table(table, False, suffix, file, lambda done: report(done, total))

    @property
    def _ending(self) -> str:
        return _ENDINGS[self.options.vs_baseline] if any(facet.baseline for facet in self.facets) else ""

    def _written_tags(self) -> set[str]:
        options, ending = self.options, self._ending
        axes = {(options.x, options.x_tag) if chart.x is None else (chart.x, chart.x_tag) for chart in self.charts}
        drawn = {tag + ending for chart in self.charts for tag in chart.all_tags}
        return drawn | {tag for x, tag in axes if x is XAxis.TAG}

    def _run(self, run: Run, baseline: BaselineRuns | None) -> Run:
        ending = self._ending
        if not (baseline and ending):
            return run
        for chart in self.charts:
            for tag in run.scalar_tags.intersection(chart.tags):
                edges = [edge for band in chart.margins if band.tag == tag for edge in (band.lower, band.upper)]
                new_tags = {logged + ending: logged for logged in (tag, *edges)}
                run = finish(with_relative_tags(run, baseline, self.options.vs_baseline, tag, new_tags))
        return run

    def _group(self, group: Group, facet: ShownFacet) -> Group:
        members = (
            GroupMember(self._run(run, facet.baseline), owner and self._run(owner, facet.baseline))
            for run, owner in group.members
        )
        return Group(group.name, tuple(members))
