"""The Scalars panel and the notes on steps, for a report."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import partial

from tbdesk.charts.board import SectionLayout
from tbdesk.charts.facet_layout import default_columns
from tbdesk.charts.figure import Figure
from tbdesk.console.figure_flags import with_figure_flags
from tbdesk.console.messages import CommandError
from tbdesk.console.reporting import (
    ReportCell,
    ReportChart,
    ReportGrid,
    ReportLine,
    ReportPart,
    ReportRequest,
    ReportTable,
)
from tbdesk.features.scalars.arrangement import axis_name
from tbdesk.features.scalars.facet_charts import (
    facet_key,
    facets_with,
    method_entries,
    scaled_facet_figure,
)
from tbdesk.features.scalars.figures import LayerCache, scalar_figure
from tbdesk.features.scalars.layers import shown_name
from tbdesk.features.scalars.plot import ScalarPlotter
from tbdesk.features.scalars.requested import RequestedScalars
from tbdesk.features.scalars.style_flags import Line
from tbdesk.model.annotations import StepNote
from tbdesk.model.charts import ChartSpec
from tbdesk.model.math_text import formatted
from tbdesk.model.pausing import Pausable
from tbdesk.model.text import capitalised
from tbdesk.runs.facets import Facet
from tbdesk.runs.selection import ShownGroup, ShownRun
from tbdesk.runs.shown_facets import ShownFacet
from tbdesk.workspace.charts import ChartView

_FACET_HEIGHTS = (230, 230)


def report_parts(request: ReportRequest) -> Iterator[ReportPart]:
    def remark(message: str) -> None:
        request.remarks.append(f"{capitalised(message)}.")

    if not request.runs and request.plot.flags.runs:
        return  # `--runs` may name a trace or another log.
    if request.plot.flags.x is not None:
        try:
            request.plot.flags.x = ScalarPlotter().x_axis(request.plot)
        except ValueError as error:
            raise CommandError(error) from None
    requested = RequestedScalars(request.plot, copy(request.selection), remark)
    all_sections = requested.sections()
    sections = [(name, charts) for name, charts in all_sections if not requested.is_collapsed(name)]
    if sections:
        if collapsed := len(all_sections) - len(sections):
            remark(f"the collapsed sections of scalars are left out ({collapsed:,} of {len(all_sections):,})")
        lines, facets = requested.lines_and_facets([chart for _, charts in sections for chart in charts])
        _add_switches(request, lines, facets, requested.options.run_counts)
        maker = _GridMaker(request, requested, lines, facets)
        yield ReportPart("Scalars", [maker.grid(name, charts) for name, charts in sections], is_main=True)
    elif request.plot.flags.tags:
        raise requested.why_no_charts()
    else:
        remark(str(requested.why_no_charts()))
    if requested.options.notes:
        yield ReportPart("Notes", [_notes_table(requested.options.notes)])


def _add_switches(
    request: ReportRequest, lines: Sequence[Line], facets: Sequence[ShownFacet], run_counts: bool
) -> None:
    if facets:
        is_grouped = any(isinstance(line, ShownGroup) for facet in facets for line in facet.lines)
        for key, label, slot in method_entries(facets, run_counts, after_count=" per chart"):
            request.lines.setdefault(key, ReportLine(label, slot, is_group=is_grouped))
        return
    for line in sorted(lines, key=lambda line: line.place or math.inf):
        if isinstance(line, ShownRun) and not line.run.points:
            continue
        badge = "NaN" if isinstance(line, ShownRun) and line.run.non_finite else ""
        request.lines[line.key] = ReportLine(
            shown_name(line, run_counts), line.slot, badge, isinstance(line, ShownGroup)
        )


def _notes_table(notes: Sequence[StepNote]) -> ReportTable:
    ordered = sorted(notes, key=lambda note: note.step)
    rows = [[ReportCell(f"{note.step:,}", note.step), ReportCell(formatted(note.text))] for note in ordered]
    return ReportTable("", ("Step", "Text"), rows)


class _GridMaker:
    def __init__(
        self, request: ReportRequest, requested: RequestedScalars, lines: Sequence[Line], facets: Sequence[ShownFacet]
    ) -> None:
        self._flags, self._requested, self._lines, self._facets = request.plot.flags, requested, lines, facets
        self._caches: defaultdict[Facet, LayerCache] = defaultdict(dict)
        """Facets that share an axis need each other's layers. A cache keeps only those of the latest chart."""

    def grid(self, section: str, charts: Sequence[ChartSpec]) -> ReportGrid:
        if not self._facets:
            plain = [self._chart(chart, chart.name, partial(self._figure, chart)) for chart in charts]
            return ReportGrid(section.removesuffix(" /"), plain)
        (chart,) = charts
        split = [
            self._chart(chart, facet_key(chart.name, facet.facet), partial(self._facet_figure, chart, facet))
            for facet in facets_with(chart, self._facets)
        ]
        columns = self._flags.grid_columns or self._requested.stored.facet_columns or default_columns(len(split))
        return ReportGrid(chart.name, split, SectionLayout(columns, *_FACET_HEIGHTS), has_facets=True)

    def _chart(self, chart: ChartSpec, key: str, make: Callable[[ChartView], Pausable[Figure]]) -> ReportChart:
        view = with_figure_flags(self._requested.chart_view(chart, key), self._flags)
        if self._flags.x_label is not None:
            view = replace(view, x_label=self._flags.x_label)
        if self._flags.y_label is not None:
            view = replace(view, y_label=self._flags.y_label)
        axis = axis_name(chart) if self._requested.panel_view.linked else None
        return ReportChart(partial(make, view), view, axis)

    def _figure(self, chart: ChartSpec, view: ChartView) -> Pausable[Figure]:
        requested = self._requested
        return scalar_figure(chart, self._lines, view.applied_to(requested.options), None, requested.baseline)

    def _facet_figure(self, chart: ChartSpec, facet: ShownFacet, view: ChartView) -> Pausable[Figure]:
        options = view.applied_to(self._requested.options)
        facets = [facet, *(other for other in self._facets if other is not facet)]
        figure = yield from scaled_facet_figure(chart, facets, options, self._caches, self._requested.shares_y)
        # The heading of the grid already names the y axis.
        return figure if figure.y.label != chart.name else figure._replace(y=figure.y._replace(label=""))
