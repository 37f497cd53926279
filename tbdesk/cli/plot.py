"""`tbdesk plot`"""

import argparse
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from tbdesk.analysis.bottleneck import diagnoses, peers
from tbdesk.analysis.policies import named
from tbdesk.analysis.smoothing import MAX_WEIGHT
from tbdesk.cli import pictures, reading
from tbdesk.cli.boards import BOARDS, add_job_options, first_board
from tbdesk.cli.console import Failure
from tbdesk.cli.devices import choose_device
from tbdesk.cli.grouping import add_grouping, grouping_from, groups_for
from tbdesk.figures import picture
from tbdesk.figures.figure import Figure
from tbdesk.figures.profile.building import Subject
from tbdesk.figures.profile.panels import PROFILE_PANELS, fitting_panel
from tbdesk.figures.scalars import scalar_figure, sections
from tbdesk.model.debug import DebugFolder
from tbdesk.model.jobs import GpuLog, JobFolder
from tbdesk.model.pausing import finish
from tbdesk.model.profile import Profile
from tbdesk.model.run import tags_of
from tbdesk.model.snapshot import Snapshot
from tbdesk.workspace.charts import ChartView, ScalarOptions, XAxis
from tbdesk.workspace.profiles import ProfileOptions
from tbdesk.workspace.selection import ShownGroup, ShownRun

if TYPE_CHECKING:
    from tbdesk.ui.charts.saving import Contents


def run(arguments: Sequence[str]) -> int:
    parser = _parser()
    options = parser.parse_intermixed_args(arguments)
    pictures.check_suffix(parser, options.output)
    options.grouping = grouping_from(parser, options)
    look = pictures.options_from(parser, options)
    snapshot = reading.load(options.paths, options)
    if options.panel in ("cpu", "utilization"):
        options.panel = "cpu" if snapshot.of(Profile) or not named(snapshot, GpuLog) else "gpu"
    make, axes = _fitting(snapshot, options.panel)
    if options.x not in (None, *axes):
        parser.error(f"these charts have no axis {options.x!r}")
    if options.grouping and make is not _scalar_contents:
        parser.error("only scalars can be grouped")
    contents = make(snapshot, options)
    pictures.save(contents, look, options.output)
    return reading.exit_status(snapshot, options.strict)


def _fitting(
    snapshot: Snapshot, panel: str | None
) -> tuple[Callable[[Snapshot, argparse.Namespace], "Contents"], list[str]]:
    """What makes the picture, and the x axes that it can have."""
    is_open = panel is None and not any(run.points for run in snapshot.runs)
    if panel in PROFILE_PANELS or (is_open and snapshot.of(Profile)):
        return _profile_contents, ["relative", "step", "index", "batch"]
    if panel in BOARDS or (is_open and any(map(snapshot.of, (JobFolder, DebugFolder)))):
        return _board_contents, ["relative", *["index"] * (panel == "debugger" or not snapshot.of(JobFolder))]
    return _scalar_contents, list(XAxis)


def _board_contents(snapshot: Snapshot, options: argparse.Namespace) -> "Contents":
    board = first_board([options.panel] if options.panel else list(BOARDS), snapshot, options)
    if not (titles := [title for title in board.charts if re.search(options.tags or "", title)]):
        raise Failure(f"no chart's title matches --tags; they are: {', '.join(board.charts)}")
    pictures.start_qt()
    from tbdesk.ui.charts.board_sheet import board_contents

    view = ChartView(log_x=options.log_x or None, log_y=options.log_y, clip_outliers=options.clip_outliers)
    return board_contents(board, titles, lambda title: view)


def _scalar_contents(snapshot: Snapshot, options: argparse.Namespace) -> "Contents":
    runs = [run for run in snapshot.runs if re.search(options.runs or "", run.name)]
    matching = [tag for tag in tags_of(runs) if re.search(options.tags or "", tag)]
    if not (tags := [tag for _, members in sections(matching) for tag in members]):
        raise reading.no_scalars(snapshot)
    shown: Sequence[ShownRun | ShownGroup] = [
        ShownRun(run, slot) for slot, run in enumerate(run for run in runs if not run.scalar_tags.isdisjoint(tags))
    ]
    if options.grouping:
        groups = groups_for(snapshot.runs, options.grouping, options.runs)
        groups = [group for group in groups if any(not run.scalar_tags.isdisjoint(tags) for run, _ in group.members)]
        shown = [ShownGroup(group, slot, options.grouping) for slot, group in enumerate(groups)]
    # Unsmoothed, a group's picture has the numbers that `export` gives.
    smoothing = ScalarOptions().smoothing * (not options.grouping) if options.smoothing is None else options.smoothing
    switches = options.log_x, options.log_y, options.clip_outliers, options.abandoned
    chosen = ScalarOptions(smoothing, XAxis(options.x or "step"), *switches)
    pictures.start_qt()
    from tbdesk.ui.charts.saving import Contents, SavedChart

    return Contents([SavedChart(partial(_figure, tag, shown, chosen), ChartView()) for tag in tags])


def _profile_contents(snapshot: Snapshot, options: argparse.Namespace) -> "Contents":
    profiles = [profile for profile in snapshot.of(Profile) if re.search(options.runs or "", profile.name)]
    profile, device = choose_device(profiles, options.device)
    by_batch = options.x not in (None, "relative")
    chosen = ProfileOptions(
        by_batch=by_batch,
        overlaid=options.all_devices,
        top=options.top,
        stacked=options.stacked,
        per_worker=options.per_worker,
    )
    everyone = [diagnoses(owner)[one.id] for owner, one in peers(profiles, profile)]
    subject = Subject(diagnoses(profile)[device.id], everyone, chosen, options.smoothing or 0)
    name = options.panel or fitting_panel(device)
    if not (charts := PROFILE_PANELS[name].charts(subject)):
        raise Failure(PROFILE_PANELS[name].excuse(device))
    if not (charts := {title: make for title, make in charts.items() if re.search(options.tags or "", title)}):
        raise Failure("no chart's title matches --tags")
    pictures.start_qt()
    from tbdesk.ui.panels.profile.sheet import profile_contents

    view = ChartView(log_x=options.log_x, log_y=options.log_y, clip_outliers=options.clip_outliers)
    return profile_contents(subject, charts, lambda title: view, with_tree=name == "pipeline")


def _figure(tag: str, shown: Sequence[ShownRun | ShownGroup], options: ScalarOptions) -> Figure:
    return finish(scalar_figure(tag, shown, options))


def _parser() -> argparse.ArgumentParser:
    parser = reading.parser_for("plot", "Save a panel's charts as one picture, as the window would.", reads_tables=True)
    add = parser.add_argument
    add("-o", "--output", required=True, metavar="FILE", help=", ".join(picture.SUFFIXES))
    add(
        "--panel",
        choices=["scalars", *PROFILE_PANELS, "utilization", *BOARDS],
        type=str.lower,
        help="by default, the one that fits the logs",
    )
    reading.add_filters(parser)
    weight = pictures.within(float, 0, MAX_WEIGHT)
    add("--smoothing", type=weight, metavar="W", help="default: 0.6 for single runs, else 0")
    add(
        "--x",
        choices=[*(axis.value for axis in XAxis), "batch"],
        type=str.lower,
        help="default: step, or for a profile relative",
    )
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
    add_job_options(parser)
    return parser
