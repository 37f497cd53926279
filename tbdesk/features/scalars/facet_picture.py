"""The facets of charts as one picture, for the window and for `tbdesk plot`."""

from collections.abc import Sequence
from functools import cache, partial
from typing import TYPE_CHECKING

from tbdesk.charts.facet_layout import FacetGrid
from tbdesk.charts.figure import Figure
from tbdesk.features.scalars.facet_charts import facet_figure, method_entries
from tbdesk.model.charts import ChartSpec
from tbdesk.model.colours import with_dash
from tbdesk.model.pausing import finish
from tbdesk.runs.selection import ShownGroup
from tbdesk.runs.shown_facets import ShownFacet
from tbdesk.workspace.charts import ChartView, ScalarOptions

if TYPE_CHECKING:
    from tbdesk.ui.charts.saving import PictureContents


def facet_contents(
    charts: Sequence[tuple[ChartSpec, ShownFacet, ChartView]], options: ScalarOptions, grid: FacetGrid
) -> "PictureContents":
    """Qt must have been started."""
    from tbdesk.ui.charts.saving import PictureContents, SavedChart

    facets = {facet.facet: facet for _, facet, _ in charts}.values()
    tags = {tag for chart, _, _ in charts for tag in chart.tags}
    methods = cache(partial(method_entries, facets, options.run_counts, tags))

    def make(chart: ChartSpec, facet: ShownFacet, view: ChartView) -> Figure:
        figure = finish(facet_figure(chart, facet, view.applied_to(options)))
        if not isinstance(facet.lines[0], ShownGroup):
            return figure
        # A group's label holds the number of its runs, which may differ between facets.
        legend = tuple((label, with_dash(slot, 0) if figure.dashes else slot) for _, label, slot in methods())
        return figure._replace(legend=legend)

    saved = [SavedChart(partial(make, chart, facet, view), view, section=chart.name) for chart, facet, view in charts]
    return PictureContents(saved, facets=grid if len(saved) > 1 else None)
