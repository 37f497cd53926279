"""A chart of scalars, split into a chart for each facet."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tbdesk.charts.facet_scales import common_x
from tbdesk.charts.figure import Figure
from tbdesk.charts.limits import data_x_range, from_zero_if_near, x_scale
from tbdesk.features.scalars.figures import LayerCache, scalar_figure
from tbdesk.features.scalars.layers import group_name, shown_name
from tbdesk.model.charts import ChartSpec
from tbdesk.model.pausing import Pausable
from tbdesk.model.text import natural_key
from tbdesk.runs.facets import Facet
from tbdesk.runs.selection import ShownGroup, ShownRun
from tbdesk.runs.shown_facets import ShownFacet
from tbdesk.workspace.charts import ChartView, ScalarOptions

_MAX_FACETS_WITH_ONE_X = 32  # A facet in view has to wait for the lines of all the others.


class MethodEntry(NamedTuple):
    """A line of the legend that all facets share."""

    key: str
    label: str
    slot: int


def facet_key(chart_name: str, facet: Facet) -> str:
    """Workspaces store a facet's zoom and labels under this key."""
    return f"{chart_name} · {facet.value}"


def facets_with(chart: ChartSpec, facets: Sequence[ShownFacet]) -> Sequence[ShownFacet]:
    """Leaves out the facets whose runs lack the chart's tags. If all do, the charts say why they are empty."""
    return [facet for facet in facets if not facet.tags.isdisjoint(chart.tags)] or facets


def facet_figure(
    chart: ChartSpec, facet: ShownFacet, options: ScalarOptions, cache: LayerCache | None = None
) -> Pausable[Figure]:
    figure = yield from scalar_figure(chart, facet.lines, options, cache, facet.baseline)
    return figure._replace(title=facet.facet.title)


def scaled_facet_figure(
    chart: ChartSpec,
    facets: list[ShownFacet],
    options: ScalarOptions,
    caches: defaultdict[Facet, LayerCache],
    shares_y: bool,
) -> Pausable[Figure]:
    """Returns the figure of the first facet, with the axes that it shares with the others in a saved picture."""
    figures = []
    for facet in facets if shares_y or len(facets) <= _MAX_FACETS_WITH_ONE_X else facets[:1]:
        figures.append((yield from facet_figure(chart, facet, options, caches[facet.facet])))
    first, *others = figures
    scales = [x_scale(figure, ChartView()) for figure in figures if data_x_range(figure)]
    if first.x.is_step:
        scales = [from_zero_if_near(scale, ChartView()) for scale in scales]
    if len(scales) > 1 and (x := common_x(scales, first.x.unit)):
        first = first._replace(x=first.x._replace(extent=(x.low, x.high)))
    if not shares_y:
        return first
    layers = (layer for figure in others for layer in figure.layers if layer not in figure.on_right)
    return first._replace(scaled_with=tuple(layers))


def method_entries(
    facets: Iterable[ShownFacet], run_counts: bool, tags: Iterable[str] | None = None, after_count: str = ""
) -> list[MethodEntry]:
    """Lists each method once. If `tags` are given, only the runs that have one of them count."""
    wanted = None if tags is None else set(tags)
    lines: dict[tuple[str, str], ShownRun | ShownGroup] = {}
    counts: defaultdict[str, set[int]] = defaultdict(set)
    for shown in (shown for facet in facets for shown in facet.lines):
        if found := _run_counts(shown, wanted):
            lines.setdefault((shown.key, shown.alias), shown)
            counts[shown.key] |= found
    entries: dict[tuple[str, int], MethodEntry] = {}
    for shown in sorted(lines.values(), key=lambda shown: (shown.place or math.inf, natural_key(shown_name(shown)))):
        if isinstance(shown, ShownGroup):
            label = group_name(shown, counts[shown.key], run_counts, after_count)
        else:
            label = shown_name(shown)
        entries.setdefault((label, shown.slot), MethodEntry(shown.key, label, shown.slot))
    return list(entries.values())


def _run_counts(shown: ShownRun | ShownGroup, tags: set[str] | None) -> set[int]:
    if isinstance(shown, ShownRun):
        return {1} if tags is None or not tags.isdisjoint(shown.run.scalar_tags) else set()
    if tags is None:
        return {sum(not owner and run.points > 0 for run, owner in shown.group.members)} - {0}
    return {len(shown.group.runs_with(tag)) for tag in tags} - {0}
