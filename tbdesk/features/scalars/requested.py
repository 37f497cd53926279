"""The charts and lines that flags and a workspace ask for. `tbdesk plot` and reports share them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from tbdesk.console import reading
from tbdesk.console.grouping import groups_for
from tbdesk.console.messages import CommandError
from tbdesk.console.plotting import PlotRequest, checked_matcher
from tbdesk.features.scalars.arrangement import arrange, axis_name, charted_tags, layout_of, logged_x_tags
from tbdesk.features.scalars.figures import X_AXES
from tbdesk.features.scalars.layout_patterns import patterns_of
from tbdesk.features.scalars.options import ScalarsView
from tbdesk.features.scalars.point_counts import single_point_tags
from tbdesk.features.scalars.style_flags import Line, StyleFlags, option_changes
from tbdesk.model.charts import ChartSpec, Relation, XAxis
from tbdesk.model.colours import BASELINE_SLOT, train_runs_by_validation, with_next_dash
from tbdesk.model.run import tags_of
from tbdesk.runs.baseline import baseline_of
from tbdesk.runs.facets import FacetError, without_value_message
from tbdesk.runs.selection import RunSelection, ShownGroup, ShownRun
from tbdesk.runs.shown_facets import ShownFacet, shown_facets
from tbdesk.workspace.charts import SWITCHES, ChartView, Limits, PanelView, ScalarOptions, view_of


class RequestedScalars:
    """It changes the selection that it is given. Making it and calling its methods may raise CommandError."""

    def __init__(self, request: PlotRequest, selection: RunSelection, warn: Callable[[str], None]) -> None:
        self._request, self._selection, self._warn = request, selection, warn
        self.options = _scalar_options(request)
        self.stored = request.view.option("scalars", ScalarsView)
        self.panel_view = request.view.panels.get("scalars", PanelView())
        flags = request.flags
        self.shares_y: bool = self.stored.facets_share_y or flags.share_y
        if flags.baseline is not None:
            selection.set_baseline(_keys_named(selection, flags.baseline))
        self.baseline = baseline_of(selection)
        if self.baseline is None and flags.vs_baseline not in (None, Relation.NONE):
            raise CommandError("--vs-baseline needs a baseline; name a run or a group with --baseline")
        if self.baseline is None and selection.baseline:
            warn("the workspace's baseline is not among these runs")
        if flags.share_y and not selection.faceting:
            raise CommandError("--share-y needs facets; add --facet-by or --facet-by-name")
        if flags.note and self.options.x is not XAxis.STEP:
            warn("notes are shown only where the x axis is the step")

    def sections(self) -> list[tuple[str, list[ChartSpec]]]:
        """Returns the charts that match the tag filter, also those of collapsed sections."""
        request, runs = self._request, [shown.run for shown in self._selection.drawn]
        tag_pattern = request.flags.tags
        tags = charted_tags(runs, bool(tag_pattern or request.view.tags))
        matches = tag_pattern.search if tag_pattern else checked_matcher(request.view.tags)
        layout = layout_of(runs)
        x_tags = logged_x_tags(runs) if request.flags.x is None and self.stored.options.x is XAxis.STEP else {}
        sections, specs = arrange(self.stored, tags, layout, matches, x_tags, single_point_tags(runs))
        if layout_refusal := patterns_of(layout).refusal:
            self._warn(layout_refusal)
        if self._selection.faceting:  # Then each chart is a section.
            sections = [(name, [name]) for _, names in sections for name in names]
        if not runs:
            return []
        return [(section, [specs.get(name) or ChartSpec.of(name) for name in names]) for section, names in sections]

    def is_collapsed(self, section: str) -> bool:
        return not self._request.flags.tags and section in self.panel_view.collapsed

    def why_no_charts(self) -> CommandError:
        request = self._request
        if not request.has_workspace or not tags_of(request.snapshot.runs) or request.flags.runs or request.flags.tags:
            return reading.no_scalars(request.snapshot)
        if self._selection.drawn:
            cause = "its tag filter and collapsed sections leave out every tag"
        else:
            cause = "its run selection and run filter leave out every run"
        return CommandError(f"the workspace shows no charts for these logs: {cause}")

    def lines_and_facets(self, charts: Sequence[ChartSpec]) -> tuple[list[Line], list[ShownFacet]]:
        """The lines have the labels, order and colours of the flags. There are no facets if the runs are not split."""
        request, selection = self._request, self._selection
        lines: Sequence[Line] = selection.shown_groups or selection.drawn
        if not request.has_workspace:
            lines = _recoloured(selection, {tag for chart in charts for tag in chart.tags}, request)
        try:
            facets = shown_facets(selection, lines)
        except FacetError as error:
            raise CommandError(error) from None
        runs = (shown.run for shown in selection.shown if shown.run.points)
        if message := without_value_message(runs, selection.faceting, selection.facets):
            self._warn(message)
        style = StyleFlags(request.flags, [line for facet in facets for line in facet.lines] or lines)
        return style.applied_to(lines), [facet._replace(lines=style.applied_to(facet.lines)) for facet in facets]

    def chart_view(self, chart: ChartSpec, key: str) -> ChartView:
        """`key` is the name of the chart, or the key of one of its facets."""
        options, stored = self.options, self.stored.options
        view = view_of(self.panel_view, key, axis_name(chart))
        if self._request.flags.x is not None and chart.x is None:
            view = replace(view, x=Limits())  # The stored limits belong to another axis.
            if (options.x, options.x_tag) != (stored.x, stored.x_tag):
                view = view.with_new_axis("x")
        if options.vs_baseline is not stored.vs_baseline:
            view = view.with_new_axis("y")
        return self._request.with_switches(view)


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
