"""The panels of job logs, for `tbdesk plot`."""

import argparse
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from tbdesk.charts.board import Board
from tbdesk.console.messages import CommandError, warn
from tbdesk.console.plotting import PlotRequest, Plotter, board_picture, one_of_axes
from tbdesk.features.jobs.analysis.columns import find_field, unknown_field_message
from tbdesk.features.jobs.analysis.dates import has_dates
from tbdesk.features.jobs.analysis.policies import Policy, compared, named, policies, with_usage
from tbdesk.features.jobs.figures.comparison import PolicyComparison, comparison
from tbdesk.features.jobs.figures.gpus import gpu_sections
from tbdesk.features.jobs.figures.memory import memory_board
from tbdesk.features.jobs.figures.throughput import throughput_board
from tbdesk.features.jobs.figures.usage import UsageView, usage_view
from tbdesk.features.jobs.flags import add_job_flags, check_selection, with_job_flags
from tbdesk.features.jobs.model import GpuLog, MemoryTrace
from tbdesk.features.jobs.options import Colouring, JobField, JobOptions
from tbdesk.features.jobs.report import choose_baseline
from tbdesk.model.memory_snapshots import MemorySnapshot
from tbdesk.model.snapshot import Snapshot

if TYPE_CHECKING:
    from tbdesk.ui.charts.saving import PictureContents


class _AnyColumn(list[str]):
    """Choices for argparse. It lists the usual columns but accepts any, as the log has not been read yet."""

    def __contains__(self, name: object) -> bool:
        return True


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
        colour_help = "job, user, state, model or any other column; default: job"
        add(
            "--colour-by",
            "--color-by",
            type=str.lower,
            choices=_AnyColumn(Colouring),
            metavar="COLUMN",
            help=colour_help,
        )
        add("--sort", type=str.lower, choices=_AnyColumn(JobField), metavar="COLUMN", help="the order of the timeline")
        add_job_flags(add)
        add("--cumulative", action="store_true", help="plot CumSpeed (the mean so far) instead of Speed")

    def has_data(self, snapshot: Snapshot, panel: str | None) -> bool:
        return bool(named(snapshot, GpuLog)) if panel == "cpu" else snapshot.has("jobs")

    def x_axis(self, request: PlotRequest) -> str:
        return one_of_axes(request.flags.x, ["relative", "date"] if request.panel in (None, "jobs") else ["relative"])

    def draw(self, request: PlotRequest) -> "PictureContents | None":
        flags = request.flags
        if request.panel not in (None, "jobs") and (flags.filter or flags.sort or flags.baseline):
            warn("--filter, --sort and --baseline apply only to the jobs panel")
        if request.panel not in (None, "jobs") and (flags.since or flags.until or flags.usage_by or flags.per):
            warn("--since, --until, --usage-by and --per apply only to the jobs panel")
        for panel in [request.panel] if request.panel else _BOARDS:
            if (board := _BOARDS[panel](request)) is not None:
                return board_picture(board, request, is_linked=request.panel not in (None, "memory"))
        return None


def shown_policies(request: PlotRequest, for_usage: bool = False) -> list[Policy]:
    ticked = {} if request.flags.runs else request.view.option("jobs", JobOptions).ticked
    matching = [policy for policy in policies(request.snapshot) if request.matches_runs(policy.label)]
    return with_usage(matching, ticked) if for_usage else compared(matching, ticked)


def _jobs_board(request: PlotRequest) -> Board | None:
    flags = request.flags
    stored = request.view.option("jobs", JobOptions)
    shows_usage = bool(
        flags.usage_by or flags.per or flags.measure or (stored.shows_usage and not (flags.sort or flags.colour_by))
    )
    if not (shown := [policy for policy in shown_policies(request, shows_usage) if policy.log is not None]):
        return None
    options = with_job_flags(stored, flags)
    if shows_usage:
        view = shown_usage(shown, options, flags.usage_by)
        if len(shown) > 1:
            warn(f"this is the usage of {view.policy.name}; choose another log with --runs")
        for note in view.accounts.notes if view.accounts else ():
            warn(f"note: {view.policy.name}: {note}")
        board = view.board
    else:
        board = shown_comparison(shown, options, flags).board
    for policy in shown:
        check_selection(policy, options)
    return board


def shown_comparison(shown: Sequence[Policy], options: JobOptions, flags: argparse.Namespace) -> PolicyComparison:
    if flags.sort:
        options = replace(options, order=_field(shown, flags.sort, JobField), descending=False)
    if flags.colour_by:
        options = replace(options, colouring=_field(shown, flags.colour_by, Colouring))
    if flags.baseline or not options.baseline:
        options = replace(options, baseline=choose_baseline(shown, flags.baseline).key)
    if flags.x:
        options = replace(options, shows_dates=flags.x != "relative")
        if options.shows_dates and not all(has_dates(policy.log) for policy in shown if policy.log is not None):
            raise CommandError("a log counts seconds from its start, so it has no dates for the axis")
    return comparison(shown, options)


def _field(shown: Sequence[Policy], name: str, usual: Iterable[str]) -> str:
    """A usual field is accepted even if no log has it."""
    logs = [policy.log for policy in shown if policy.log is not None]
    if field := next(filter(None, (find_field(log, name) for log in logs)), name if name in list(usual) else None):
        return field
    raise CommandError(unknown_field_message(logs[0], name))


def shown_usage(shown: Sequence[Policy], options: JobOptions, column: str | None) -> UsageView:
    policy = next((policy for policy in shown if policy.key == options.usage_of), shown[0])
    if column:
        options = replace(options, usage_by=_field([policy], column, ()))
    return usage_view(policy, options)


def shown_throughput(request: PlotRequest) -> Board | None:
    flags = request.flags
    stored = request.view.option("jobs", JobOptions)
    if not (shown := [policy for policy in shown_policies(request) if policy.iterations]):
        return None
    smoothing = stored.smoothing if flags.smoothing is None else flags.smoothing
    return throughput_board(shown, JobOptions(cumulative=flags.cumulative or stored.cumulative, smoothing=smoothing))


def shown_memory(request: PlotRequest) -> Board | None:
    traces = [(name, trace) for name, trace in named(request.snapshot, MemoryTrace) if request.matches_runs(name)]
    snapshots = [entry for entry in named(request.snapshot, MemorySnapshot) if request.matches_runs(entry[0])]
    return memory_board(traces, snapshots) if traces or snapshots else None


def shown_gpus(request: PlotRequest) -> Board | None:
    logs = [(name, log) for name, log in named(request.snapshot, GpuLog) if request.matches_runs(name)]
    stored = request.view.option("jobs", JobOptions).gpu_smoothing
    smoothing = stored if request.flags.smoothing is None else request.flags.smoothing
    return Board(gpu_sections(logs, smoothing), "these logs have no GPU readings") if logs else None


_BOARDS = {
    "jobs": _jobs_board,
    "throughput": shown_throughput,
    "memory": shown_memory,
    "gpu": shown_gpus,
    "cpu": shown_gpus,
}
