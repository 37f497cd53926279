"""The Scalars and Hyperparameters panels, for `tbdesk plot`. Flags overrule a workspace."""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from tbdesk.console import pictures, reading
from tbdesk.console.grouping import groups_for
from tbdesk.console.messages import CommandError
from tbdesk.console.plotting import selection_for, with_switches
from tbdesk.expressions.filtering import matcher
from tbdesk.features.scalars.arrangement import arrange, axis_name, charted_tags, layout_of
from tbdesk.features.scalars.figures import X_AXES, scalar_figure
from tbdesk.model.charts import ChartSpec, XAxis
from tbdesk.model.colours import beside, partners
from tbdesk.model.run import tags_of
from tbdesk.model.snapshot import Snapshot
from tbdesk.runs.selection import RunSelection, ShownGroup, ShownRun
from tbdesk.workspace.charts import SWITCHES, Limits, PanelView, ScalarOptions, view_of
from tbdesk.workspace.view import View

if TYPE_CHECKING:
    from tbdesk.ui.charts.saving import PictureContents


def _scalar_options(options: argparse.Namespace) -> ScalarOptions:
    changes: dict[str, Any] = {name: True for name in SWITCHES if getattr(options, name)}
    changes |= {"show_superseded": True} if options.abandoned else {}
    # Unsmoothed, a group's picture has the numbers that `export` gives.
    if options.smoothing is not None or (options.grouping and not options.has_workspace):
        changes["smoothing"] = options.smoothing or 0
    if options.x is not None and options.x.lower() in X_AXES:
        changes |= {"x": XAxis(options.x.lower()), "x_tag": ""}
    elif options.x is not None:
        changes |= {"x": XAxis.TAG, "x_tag": options.x}
    chosen: ScalarOptions = replace(options.view.scalars.options, **changes)
    return chosen


def scalar_contents(snapshot: Snapshot, options: argparse.Namespace) -> "PictureContents":
    view: View = options.view
    selection, chosen = selection_for(snapshot, options), _scalar_options(options)
    drawn, zooms = selection.drawn, view.panels.get("scalars", PanelView())
    runs, text = [one.run for one in drawn], view.tags
    tags = charted_tags(runs, bool(options.tags or text))
    sections, specs = arrange(
        view.scalars, tags, layout_of(runs), options.tags.search if options.tags else matcher(text)
    )
    names = [name for section, own in sections if options.tags or section not in zooms.collapsed for name in own]
    if not options.tags and any(zooms.maximised in own for _, own in sections):
        names = [zooms.maximised or ""]
    if not (charts := [specs.get(name) or ChartSpec.of(name) for name in names]) or not runs:
        is_workspace = options.has_workspace and tags_of(snapshot.runs) and not (options.runs or options.tags)
        cause = (
            "its tags and its filter of tags fit none" if runs else "its selection and its filter of runs leave no run"
        )
        raise (
            CommandError(f"the workspace shows no chart of these logs: {cause}")
            if is_workspace
            else reading.no_scalars(snapshot)
        )
    shown: Sequence[ShownRun | ShownGroup] = selection.shown_groups or drawn
    if not options.has_workspace:
        shown = _recoloured(snapshot, selection, {tag for chart in charts for tag in chart.tags}, options)

    def saved(chart: ChartSpec) -> "SavedChart":
        own = view_of(zooms, chart.name, axis_name(chart))
        own = replace(own, x=Limits()) if options.x is not None and chart.x is None else own
        own = with_switches(own, options)
        return saved_chart(lambda own: scalar_figure(chart, shown, own.applied_to(chosen)), own)

    pictures.start_qt()
    from tbdesk.ui.charts.board_sheet import saved_chart
    from tbdesk.ui.charts.saving import PictureContents, SavedChart

    return PictureContents(list(map(saved, charts)))


def _recoloured(
    snapshot: Snapshot, selection: RunSelection, tags: set[str], options: argparse.Namespace
) -> Sequence[ShownRun | ShownGroup]:
    """What is in the picture gets the first colours."""
    if options.grouping:
        groups = groups_for(snapshot.runs, options.grouping, options.runs)
        groups = [group for group in groups if any(not run.scalar_tags.isdisjoint(tags) for run, _ in group.members)]
        paired = partners(group.name for group in groups)
        slots = {name: slot for slot, name in enumerate(group.name for group in groups if group.name not in paired)}
        slots |= {second: beside(slots[first]) for second, first in paired.items()}
        return [ShownGroup(group, slots[group.name], options.grouping) for group in groups]
    drawn = (one.run for one in selection.drawn if not one.run.scalar_tags.isdisjoint(tags))
    selection.narrow({(selection.run_configs[run.key].owner or run).key for run in drawn})
    selection.recolour()
    return selection.drawn
