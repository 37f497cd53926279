"""`tbdesk plot`"""

import argparse
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from tbdesk.charts import picture
from tbdesk.cli.boards import BOARDS, add_job_options, first_board
from tbdesk.console import pictures, reading
from tbdesk.console.grouping import add_grouping, grouping_from
from tbdesk.console.messages import CommandError
from tbdesk.console.plotting import with_switches
from tbdesk.console.workspaces import workspace_in
from tbdesk.features.debugger.model import DebugFolder
from tbdesk.features.jobs.analysis.policies import named
from tbdesk.features.jobs.model import GpuLog, JobFolder
from tbdesk.features.media.figures.cards import MEDIA
from tbdesk.features.media.plot import add_media_options, media_contents
from tbdesk.features.profiles.analysis.bottleneck import diagnoses, peers
from tbdesk.features.profiles.devices import choose_device
from tbdesk.features.profiles.figures.building import ShownDevice
from tbdesk.features.profiles.figures.panels import PROFILE_PANELS, fitting_panel
from tbdesk.features.profiles.model import Profile
from tbdesk.features.profiles.options import ProfileOptions
from tbdesk.features.scalars.figures import X_AXES
from tbdesk.features.scalars.plot import scalar_contents
from tbdesk.features.traces.figures.charts import TRACE_SECTIONS
from tbdesk.features.traces.files import TraceFolder
from tbdesk.model.charts import MAX_WEIGHT
from tbdesk.model.run import tags_of
from tbdesk.model.snapshot import Snapshot
from tbdesk.workspace.charts import ChartView, PanelView, view_of
from tbdesk.workspace.view import View

if TYPE_CHECKING:
    from tbdesk.ui.charts.saving import PictureContents

_PANELS = ["scalars", *MEDIA, *PROFILE_PANELS, "utilization", *BOARDS]


def run(arguments: Sequence[str]) -> int:
    parser = _parser()
    options = parser.parse_intermixed_args(arguments)
    pictures.check_suffix(parser, options.output)
    options.grouping = grouping_from(parser, options)
    look = pictures.options_from(parser, options)
    workspace = workspace_in(options.paths)
    options.has_workspace, options.view = bool(workspace), workspace.view if workspace else View()
    snapshot = reading.load(options.paths, options)
    if workspace and options.panel is None and workspace.front in _PANELS:
        options.panel = workspace.front
    options.zooms = options.view.panels.get("cpu" if options.panel == "utilization" else options.panel, PanelView())
    if options.panel in ("cpu", "utilization"):
        options.panel = "cpu" if snapshot.of(Profile) or not named(snapshot, GpuLog) else "gpu"
    make, axes = _fitting(snapshot, options.panel)
    if options.x is not None and options.panel != "hyperparameters":
        options.x = options.x.lower() if options.x.lower() in axes else options.x
        if options.x not in (*axes, *(tags_of(snapshot.runs) if make is scalar_contents else ())):
            others = ", or a scalar's tag" * (make is scalar_contents)
            parser.error(f"these charts have no axis {options.x!r}; --x takes {', '.join(axes) or 'none'}{others}")
    if options.grouping and make is not scalar_contents:
        parser.error("only scalars can be grouped")
    contents = make(snapshot, options)
    pictures.save(contents, look, options.output)
    return reading.exit_status(snapshot, options.strict)


def _fitting(
    snapshot: Snapshot, panel: str | None
) -> tuple[Callable[[Snapshot, argparse.Namespace], "PictureContents"], list[str]]:
    """What makes the picture, and the x axes that it can have."""
    is_open = panel is None and not any(run.points for run in snapshot.runs)
    if panel in TRACE_SECTIONS and snapshot.of(TraceFolder) and not snapshot.of(Profile):
        return _board_contents, ["relative"]
    if panel in PROFILE_PANELS or (is_open and snapshot.of(Profile)):
        return _profile_contents, ["relative", "step", "index", "batch"]
    if panel in BOARDS or (is_open and any(map(snapshot.of, (JobFolder, DebugFolder, TraceFolder)))):
        return _board_contents, ["relative", *["index"] * (panel == "debugger" or not snapshot.of(JobFolder))]
    if panel in MEDIA or (is_open and any(kind.is_in(snapshot.runs) for kind in MEDIA.values())):
        return media_contents, []
    return scalar_contents, list(X_AXES)


def _board_contents(snapshot: Snapshot, options: argparse.Namespace) -> "PictureContents":
    name = "trace" if options.panel in TRACE_SECTIONS else options.panel
    board = first_board([name] if name else list(BOARDS), snapshot, options)
    if not (titles := [title for title in board.charts if re.search(options.tags or "", title)]):
        raise CommandError(f"no chart's title matches --tags; they are: {', '.join(board.charts)}")
    pictures.start_qt()
    from tbdesk.ui.charts.board_sheet import board_contents

    axes = {title: one.axis or title for one in board.sections for title in one.charts if one.axis != ""}
    is_linked = options.panel in ("jobs", "throughput", "gpu")
    return board_contents(
        board,
        titles,
        lambda title: with_switches(view_of(options.zooms, title, axes.get(title, ""), is_linked), options),
    )


def _profile_contents(snapshot: Snapshot, options: argparse.Namespace) -> "PictureContents":
    profiles = [profile for profile in snapshot.of(Profile) if re.search(options.runs or "", profile.name)]
    kept: ProfileOptions = options.view.profile
    pairs = ((one, device) for one in profiles for device in one.devices if (one.key, device.id) == kept.device)
    profile, device = (options.device is None and next(pairs, None)) or choose_device(profiles, options.device)
    chosen = replace(
        kept,
        by_batch=kept.by_batch if options.x is None else options.x != "relative",
        overlaid=options.all_devices or kept.overlaid,
        top=options.top or kept.top,
        stacked=options.stacked or kept.stacked,
        per_worker=options.per_worker or kept.per_worker,
    )
    everyone = [diagnoses(owner)[one.id] for owner, one in peers(profiles, profile)]
    subject = ShownDevice(diagnoses(profile)[device.id], everyone, chosen, options.smoothing or 0)
    name = options.panel or fitting_panel(device)
    if not (charts := PROFILE_PANELS[name].charts(subject)):
        raise CommandError(PROFILE_PANELS[name].empty_message(device))
    if not (charts := {title: make for title, make in charts.items() if re.search(options.tags or "", title)}):
        raise CommandError("no chart's title matches --tags")
    pictures.start_qt()
    from tbdesk.features.profiles.ui.sheet import profile_contents

    def view(title: str) -> ChartView:
        return with_switches(view_of(options.zooms, title, is_linked=True), options)

    return profile_contents(subject, charts, view, with_tree=name == "pipeline")


def _parser() -> argparse.ArgumentParser:
    parser = reading.parser_for("plot", "Save a panel's charts as one picture, as the window would.", reads_tables=True)
    add = parser.add_argument
    add("-o", "--output", required=True, metavar="FILE", help=", ".join(picture.SUFFIXES))
    add(
        "--panel",
        choices=_PANELS,
        type=str.lower,
        help="by default, the one that fits the logs",
    )
    reading.add_filters(parser)
    weight = pictures.within(float, 0, MAX_WEIGHT)
    add("--smoothing", type=weight, metavar="W", help="default: 0.6 for single runs, else 0")
    add("--x", metavar="AXIS", help=f"{', '.join(X_AXES)}, batch, a tag or a hyperparameter; default: step or relative")
    add("--result", metavar="TAG", help="the scalar whose last value the hyperparameters are charted against")
    add("--log-x", action="store_true", help="a logarithmic x axis")
    add("--log-y", action="store_true", help="a logarithmic y axis")
    add("--clip-outliers", action="store_true", help="fit y to the middle 90%% of the values, and mark the rest")
    add("--abandoned", action="store_true", help="draw what restarts superseded, as faint lines")
    pictures.add_options(parser)
    add = parser.add_argument_group("profiles").add_argument
    add("--device", type=int, metavar="ID", help="default: 1 if it is there, else the lowest")
    add("--all-devices", action="store_true", help="overlay the devices in the device-queue panel")
    add("--top", type=pictures.within(int, 1, 10**6), metavar="N", help="only the N ops with most CPU")
    add("--stacked", action="store_true", help="stack the ops' CPU")
    add("--per-worker", action="store_true", help="divide each op's CPU by its workers")
    add_grouping(parser)
    add_media_options(parser)
    add_job_options(parser)
    return parser
