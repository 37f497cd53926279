"""The Scalars panel, for `tbdesk plot`."""

import argparse
from collections.abc import Mapping
from typing import TYPE_CHECKING

from tbdesk.charts.facet_layout import FacetGrid
from tbdesk.console import pictures
from tbdesk.console.messages import warn
from tbdesk.console.plotting import PlotRequest, Plotter, one_of_axes, selection_for
from tbdesk.features.scalars.facet_charts import facet_key, facets_with
from tbdesk.features.scalars.facet_picture import facet_contents
from tbdesk.features.scalars.figures import X_AXES, scalar_figure
from tbdesk.features.scalars.requested import RequestedScalars
from tbdesk.features.scalars.style_flags import add_style_flags
from tbdesk.model.charts import ChartSpec, Relation
from tbdesk.model.run import tags_of
from tbdesk.model.snapshot import Snapshot
from tbdesk.runs.shown_facets import ShownFacet

if TYPE_CHECKING:
    from tbdesk.ui.charts.saving import PictureContents, SavedChart


class ScalarPlotter(Plotter):
    panels: Mapping[str, str] = {"scalars": "scalars"}
    can_group = True

    def add_flags(self, parser: argparse.ArgumentParser) -> None:
        add = parser.add_argument_group("scalars").add_argument
        add("--abandoned", action="store_true", help="draw the points that a restart superseded, as faint lines")
        relations = [relation.value for relation in Relation]
        add("--vs-baseline", choices=relations, type=str.lower, help="draw each line in relation to --baseline")
        add("--share-y", action="store_true", help="give all facets of a chart the same y axis")
        add_style_flags(parser)

    def has_data(self, snapshot: Snapshot, panel: str | None) -> bool:
        return any(run.points for run in snapshot.runs)

    def x_axis(self, request: PlotRequest) -> str:
        name: str = request.flags.x
        if name.lower() not in X_AXES and name in tags_of(request.snapshot.runs):
            return name
        return one_of_axes(name, list(X_AXES), ", or a scalar's tag")

    def draw(self, request: PlotRequest) -> "PictureContents":
        requested = RequestedScalars(request, selection_for(request), warn)
        maximised = None if request.flags.tags else requested.panel_view.maximised
        charts = _charts(requested, maximised)
        lines, facets = requested.lines_and_facets(charts)
        pictures.start_qt()
        from tbdesk.ui.charts.board_sheet import saved_chart
        from tbdesk.ui.charts.saving import PictureContents

        def saved(chart: ChartSpec) -> "SavedChart":
            return saved_chart(
                lambda view: scalar_figure(chart, lines, view.applied_to(requested.options), None, requested.baseline),
                requested.chart_view(chart, chart.name),
            )

        if facets:
            split = _split(charts, facets, maximised)
            parts = [(chart, facet, requested.chart_view(chart, key)) for key, chart, facet in split]
            grid = FacetGrid(requested.stored.facet_columns, requested.shares_y)
            return facet_contents(parts, requested.options, grid)
        return PictureContents(list(map(saved, charts)))


def _charts(requested: RequestedScalars, maximised: str | None) -> list[ChartSpec]:
    """Raises CommandError if there is nothing to draw."""
    sections = requested.sections()
    if chosen := [chart for _, charts in sections for chart in charts if chart.name == maximised]:
        return chosen[:1]
    if chosen := [chart for section, charts in sections if not requested.is_collapsed(section) for chart in charts]:
        return chosen
    raise requested.why_no_charts()


def _split(
    charts: list[ChartSpec], facets: list[ShownFacet], maximised: str | None
) -> list[tuple[str, ChartSpec, ShownFacet]]:
    """Returns each facet of each chart with its key, or only the one that fills the workspace's panel."""
    parts = [(facet_key(chart.name, one.facet), chart, one) for chart in charts for one in facets_with(chart, facets)]
    return [part for part in parts if part[0] == maximised] or parts
