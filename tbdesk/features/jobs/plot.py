"""The panels of job logs, for `tbdesk plot`."""

import argparse
from collections.abc import Mapping
from typing import TYPE_CHECKING

from tbdesk.charts.board import Board
from tbdesk.console.messages import CommandError, warn
from tbdesk.console.plotting import PlotRequest, Plotter, board_picture, one_of_axes
from tbdesk.expressions.filtering import refusal
from tbdesk.features.jobs.analysis.policies import Policy, named, policies
from tbdesk.features.jobs.figures.comparison import comparison
from tbdesk.features.jobs.figures.gpus import gpu_sections
from tbdesk.features.jobs.figures.memory import memory_board
from tbdesk.features.jobs.figures.throughput import throughput_board
from tbdesk.features.jobs.model import GpuLog, MemoryTrace
from tbdesk.features.jobs.options import Colouring, JobField, JobOptions
from tbdesk.features.jobs.report import choose_baseline
from tbdesk.model.memory_snapshots import MemorySnapshot
from tbdesk.model.snapshot import Snapshot

if TYPE_CHECKING:
    from tbdesk.ui.charts.saving import PictureContents


class JobPlotter(Plotter):
    panels: Mapping[str, str] = {
        "jobs": "job log",
        "throughput": "iteration log",
        "memory": "memory trace or snapshot",
        "gpu": "nvidia-smi log",
        "cpu": "nvidia-smi log",
    }

    def add_flags(self, parser: argparse.ArgumentParser) -> None:
        add = parser.add_argument_group(
            "jobs; --runs selects policies and logs, and --tags selects charts"
        ).add_argument
        add(
            "--colour-by", "--color-by", type=str.lower, choices=[item.value for item in Colouring], help="default: job"
        )
        add(
            "--sort",
            type=str.lower,
            choices=[field.value for field in JobField],
            help="the order of the jobs in the timeline",
        )
        add("--filter", default="", metavar="TEXT", help="only jobs whose id, name, user, state or model matches")
        add("--baseline", metavar="POLICY", help="the policy to compare with (default: FIFO, or the first)")
        add("--cumulative", action="store_true", help="plot CumSpeed (the mean so far) instead of Speed")

    def has_data(self, snapshot: Snapshot, panel: str | None) -> bool:
        return bool(named(snapshot, GpuLog)) if panel == "cpu" else snapshot.has("jobs")

    def x_axis(self, request: PlotRequest) -> str:
        return one_of_axes(request.flags.x, ["relative"])

    def draw(self, request: PlotRequest) -> "PictureContents | None":
        flags = request.flags
        if request.panel not in (None, "jobs") and (flags.filter or flags.sort or flags.baseline):
            warn("--filter, --sort and --baseline apply only to the jobs panel")
        for panel in [request.panel] if request.panel else _BOARDS:
            if (board := _BOARDS[panel](request)) is not None:
                return board_picture(board, request, is_linked=request.panel not in (None, "memory"))
        return None


def _shown_policies(request: PlotRequest) -> list[Policy]:
    ticked = {} if request.flags.runs else request.view.option("jobs", JobOptions).ticked
    matching = (policy for policy in policies(request.snapshot) if request.matches_runs(policy.label))
    return [policy for policy in matching if ticked.get(policy.key, not policy.is_input)]


def _jobs_board(request: PlotRequest) -> Board | None:
    flags = request.flags
    stored = request.view.option("jobs", JobOptions)
    if not (shown := [policy for policy in _shown_policies(request) if policy.log is not None]):
        return None
    order, descending = (JobField(flags.sort), False) if flags.sort else (stored.order, stored.descending)
    uses_stored_baseline = stored.baseline and not flags.baseline
    baseline = stored.baseline if uses_stored_baseline else choose_baseline(shown, flags.baseline).key
    colouring = Colouring(flags.colour_by or stored.colouring)
    options = JobOptions(flags.filter or stored.filter, colouring, order, descending, baseline)
    board = comparison(shown, options).board
    if cause := refusal(options.filter):
        raise CommandError(cause)
    return board


def _throughput_board(request: PlotRequest) -> Board | None:
    flags = request.flags
    stored = request.view.option("jobs", JobOptions)
    if not (shown := [policy for policy in _shown_policies(request) if policy.iterations]):
        return None
    smoothing = stored.smoothing if flags.smoothing is None else flags.smoothing
    return throughput_board(shown, JobOptions(cumulative=flags.cumulative or stored.cumulative, smoothing=smoothing))


def _memory_board(request: PlotRequest) -> Board | None:
    traces = [(name, trace) for name, trace in named(request.snapshot, MemoryTrace) if request.matches_runs(name)]
    snapshots = [entry for entry in named(request.snapshot, MemorySnapshot) if request.matches_runs(entry[0])]
    return memory_board(traces, snapshots) if traces or snapshots else None


def _gpu_board(request: PlotRequest) -> Board | None:
    logs = [(name, log) for name, log in named(request.snapshot, GpuLog) if request.matches_runs(name)]
    stored = request.view.option("jobs", JobOptions).gpu_smoothing
    smoothing = stored if request.flags.smoothing is None else request.flags.smoothing
    return Board(gpu_sections(logs, smoothing), "these logs have no GPU readings") if logs else None


_BOARDS = {
    "jobs": _jobs_board,
    "throughput": _throughput_board,
    "memory": _memory_board,
    "gpu": _gpu_board,
    "cpu": _gpu_board,
}
