"""The Scalars panel, for `tbdesk plot`."""

import argparse
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from tbdesk.charts.facet_layout import FacetGrid
from tbdesk.console import pictures, reading
from tbdesk.console.grouping import groups_for
from tbdesk.console.messages import CommandError, warn
from tbdesk.console.plotting import PlotRequest, Plotter, checked_matcher, one_of_axes, selection_for
from tbdesk.features.scalars.arrangement import arrange, axis_name, charted_tags, layout_of, logged_x_tags
from tbdesk.features.scalars.facet_charts import facet_key, facets_with
from tbdesk.features.scalars.facet_picture import facet_contents
from tbdesk.features.scalars.figures import X_AXES, scalar_figure
from tbdesk.features.scalars.layout_patterns import patterns_of
from tbdesk.features.scalars.options import ScalarsView
from tbdesk.features.scalars.style_flags import StyleFlags, add_style_flags, option_changes
from tbdesk.model.charts import ChartSpec, Relation, XAxis
from tbdesk.model.colours import BASELINE_SLOT, train_runs_by_validation, with_next_dash
from tbdesk.model.run import Run, tags_of
from tbdesk.model.snapshot import Snapshot
from tbdesk.runs.baseline import baseline_of
from tbdesk.runs.facets import FacetError, without_value_message
from tbdesk.runs.selection import RunSelection, ShownGroup, ShownRun
from tbdesk.runs.shown_facets import ShownFacet, shown_facets
from tbdesk.workspace.charts import SWITCHES, ChartView, Limits, PanelView, ScalarOptions, view_of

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
        selection, options = selection_for(request), _scalar_options(request)
        if request.flags.baseline is not None:
            selection.set_baseline(_keys_named(selection, request.flags.baseline))
        baseline = baseline_of(selection)
        if baseline is None and request.flags.vs_baseline not in (None, Relation.NONE):
            raise CommandError("--vs-baseline needs a baseline; name a run or a group with --baseline")
        if baseline is None and selection.baseline:
            warn("the workspace's baseline is not among these runs")
        if request.flags.share_y and not selection.faceting:
            raise CommandError("--share-y needs facets; add --facet-by or --facet-by-name")
        charts = _charts([shown.run for shown in selection.drawn], request)
        lines: Sequence[ShownRun | ShownGroup] = selection.shown_groups or selection.drawn
        if not request.has_workspace:
            lines = _recoloured(selection, {tag for chart in charts for tag in chart.tags}, request)
        facets = facets_for(selection, lines)
        style = StyleFlags(request.flags, [line for facet in facets for line in facet.lines] or lines)
        lines = style.applied_to(lines)
        facets = [facet._replace(lines=style.applied_to(facet.lines)) for facet in facets]
        if request.flags.note and options.x is not XAxis.STEP:
            warn("notes are shown only where the x axis is the step")
        pictures.start_qt()
        from tbdesk.ui.charts.board_sheet import saved_chart
        from tbdesk.ui.charts.saving import PictureContents

        stored = request.view.option("scalars", ScalarsView)

        def chart_view(chart: ChartSpec, key: str) -> ChartView:
            view = view_of(request.view.panels.get("scalars", PanelView()), key, axis_name(chart))
            if request.flags.x is not None and chart.x is None:
                view = replace(view, x=Limits())  # The stored limits belong to another axis.
                if (options.x, options.x_tag) != (stored.options.x, stored.options.x_tag):
                    view = view.with_new_axis("x")
            if options.vs_baseline is not stored.options.vs_baseline:
                view = view.with_new_axis("y")
            return request.with_switches(view)

        def saved(chart: ChartSpec) -> "SavedChart":
            return saved_chart(
                lambda view: scalar_figure(chart, lines, view.applied_to(options), None, baseline),
                chart_view(chart, chart.name),
            )

        if facets:
            parts = [(chart, facet, chart_view(chart, key)) for key, chart, facet in _split(charts, facets, request)]
            grid = FacetGrid(stored.facet_columns, stored.facets_share_y or request.flags.share_y)
            return facet_contents(parts, options, grid)
        return PictureContents(list(map(saved, charts)))


def facets_for(selection: RunSelection, lines: Sequence[ShownRun | ShownGroup]) -> list[ShownFacet]:
    """Returns no facets if the runs are not split. Warns of runs without a value, and raises CommandError."""
    try:
        facets = shown_facets(selection, lines)
    except FacetError as error:
        raise CommandError(error) from None
    runs = (shown.run for shown in selection.shown if shown.run.points)
    if message := without_value_message(runs, selection.faceting, selection.facets):
        warn(message)
    return facets


def _split(
    charts: list[ChartSpec], facets: list[ShownFacet], request: PlotRequest
) -> list[tuple[str, ChartSpec, ShownFacet]]:
    """Returns each facet of each chart with its key, or only the one that fills the workspace's panel."""
    parts = [(facet_key(chart.name, one.facet), chart, one) for chart in charts for one in facets_with(chart, facets)]
    maximised = None if request.flags.tags else request.view.panels.get("scalars", PanelView()).maximised
    return [part for part in parts if part[0] == maximised] or parts


def _keys_named(selection: RunSelection, name: str) -> list[str]:
    """Takes the name or alias of a group or a run. Raises CommandError."""
    keys = [run.key for run in selection.runs if name and selection.group_of(run.key) == name]
    keys = keys or [run.key for run in selection.runs if name in (run.name, run.label, selection.label(run))]
    if not keys:
        names = dict.fromkeys(selection.group_of(run.key) or run.name for run in selection.runs)
        raise CommandError(f"--baseline must name a run or a group, such as: {', '.join(list(names)[:10])}")
    return keys


def _scalar_options(request: PlotRequest) -> ScalarOptions:
    flags = request.flags
    changes: dict[str, Any] = {name: True for name in SWITCHES if getattr(flags, name)}
    changes |= option_changes(flags)
    if flags.vs_baseline:
        changes["vs_baseline"] = Relation(flags.vs_baseline)
    if flags.abandoned:
        changes["show_superseded"] = True
    # Groups are not smoothed by default, so that the picture shows the numbers that `export` gives.
    if flags.smoothing is not None or (request.grouping and not request.has_workspace):
        changes |= {"smoothing": flags.smoothing or 0, "auto_smoothing": False}
    if flags.x in X_AXES:
        changes |= {"x": XAxis(flags.x), "x_tag": ""}
    elif flags.x is not None:
        changes |= {"x": XAxis.TAG, "x_tag": flags.x}
    return replace(request.view.option("scalars", ScalarsView).options, **changes)


def _charts(runs: list[Run], request: PlotRequest) -> list[ChartSpec]:
    """Raises CommandError if there is nothing to draw."""
    view, tag_pattern = request.view, request.flags.tags
    panel_view = view.panels.get("scalars", PanelView())
    tags = charted_tags(runs, bool(tag_pattern or view.tags))
    matches = tag_pattern.search if tag_pattern else checked_matcher(view.tags)
    layout = layout_of(runs)
    scalars_view = view.option("scalars", ScalarsView)
    x_tags = logged_x_tags(runs) if request.flags.x is None and scalars_view.options.x is XAxis.STEP else {}
    sections, specs = arrange(scalars_view, tags, layout, matches, x_tags)
    if layout_refusal := patterns_of(layout).refusal:
        warn(layout_refusal)
    if view.runs.grouping.facets or request.grouping.facets:  # Then each chart is a section.
        sections = [(name, [name]) for _, names in sections for name in names]
    names = [
        name for section, names in sections if tag_pattern or section not in panel_view.collapsed for name in names
    ]
    if not tag_pattern and any(panel_view.maximised in names for _, names in sections):
        names = [panel_view.maximised or ""]
    if names and runs:
        return [specs.get(name) or ChartSpec.of(name) for name in names]
    if not request.has_workspace or not tags_of(request.snapshot.runs) or request.flags.runs or tag_pattern:
        raise reading.no_scalars(request.snapshot)
    if runs:
        cause = "its tag filter and collapsed sections leave out every tag"
    else:
        cause = "its run selection and run filter leave out every run"
    raise CommandError(f"the workspace shows no charts for these logs: {cause}")


def _recoloured(selection: RunSelection, tags: set[str], request: PlotRequest) -> Sequence[ShownRun | ShownGroup]:
    """Gives the first colours of the palette to the lines that are in the picture."""
    if grouping := request.grouping:
        groups = groups_for(request.snapshot.runs, grouping, request.flags.runs)
        groups = [group for group in groups if any(not run.scalar_tags.isdisjoint(tags) for run, _ in group.members)]
        paired = train_runs_by_validation(group.name for group in groups)
        slots = {name: slot for slot, name in enumerate(group.name for group in groups if group.name not in paired)}
        slots |= {group.name: BASELINE_SLOT for group in groups if selection.is_baseline(group.members[0].run.key)}
        slots |= {second: with_next_dash(slots[first]) for second, first in paired.items()}
        return [ShownGroup(group, slots[group.name], grouping) for group in groups]
    drawn = (shown.run for shown in selection.drawn if not shown.run.scalar_tags.isdisjoint(tags))
    selection.narrow({(selection.run_configs[run.key].owner or run).key for run in drawn})
    selection.recolour()
    return selection.drawn
