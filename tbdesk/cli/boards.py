"""The panels that are boards, for `tbdesk plot`."""

import argparse
import re

from tbdesk.charts.board import Board
from tbdesk.console.messages import CommandError, warn
from tbdesk.features.debugger.analysis.history import dumps_in, history_of, usual_dump
from tbdesk.features.debugger.figures import debug_board
from tbdesk.features.jobs.analysis.policies import Policy, named, policies
from tbdesk.features.jobs.figures.comparison import comparison
from tbdesk.features.jobs.figures.gpus import gpu_sections
from tbdesk.features.jobs.figures.memory import memory_board
from tbdesk.features.jobs.figures.throughput import throughput_board
from tbdesk.features.jobs.model import GpuLog, MemoryTrace
from tbdesk.features.jobs.options import Colouring, JobField, JobOptions
from tbdesk.features.jobs.report import choose_baseline
from tbdesk.features.sweeps.plot import hyperparameter_board
from tbdesk.features.traces.command import loaded
from tbdesk.features.traces.figures.charts import TRACE_SECTIONS, trace_board
from tbdesk.features.traces.figures.timeline import SpanHighlight
from tbdesk.features.traces.files import traces_in
from tbdesk.model.snapshot import Snapshot

BOARDS = {
    "jobs": "job log",
    "throughput": "iteration log",
    "memory": "memory trace",
    "gpu": "nvidia-smi log",
    "debugger": "debugger dump",
    "trace": "profiler trace",
    "hyperparameters": "run with hyperparameters",
}
"""What each needs."""


def add_job_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("jobs; --runs chooses among policies and logs, --tags among charts").add_argument
    add("--colour-by", "--color-by", type=str.lower, choices=[one.value for one in Colouring], help="default: job")
    add("--sort", type=str.lower, choices=[one.value for one in JobField], help="the timeline’s order")
    add("--filter", default="", metavar="TEXT", help="only jobs with this in their id, name, user, state or model")
    add("--baseline", metavar="POLICY", help="what the ratios are to (default: FIFO, or the first)")
    add("--cumulative", action="store_true", help="CumSpeed instead of Speed")


def board_of(name: str, snapshot: Snapshot, options: argparse.Namespace) -> Board | None:
    """None if there is no log for it."""

    def is_wanted(text: str) -> bool:
        return re.search(options.runs or "", text) is not None

    def is_shown(policy: Policy) -> bool:
        return is_wanted(policy.label) and kept.ticked.get("" if options.runs else policy.key, not policy.is_input)

    if name == "hyperparameters":
        return hyperparameter_board(snapshot, options)
    if name == "trace":
        return _trace_board(snapshot, options)
    kept: JobOptions = options.view.jobs
    found = list(filter(is_shown, policies(snapshot)))
    if name != "jobs" and options.panel == name and (options.filter or options.sort or options.baseline):
        warn("--filter, --sort and --baseline are for the jobs panel only")
    smoothing = kept.smoothing * (name == "throughput") if options.smoothing is None else options.smoothing
    if name == "jobs" and (found := [policy for policy in found if policy.log is not None]):
        order = (JobField(options.sort), False) if options.sort else (kept.order, kept.descending)
        baseline = (not options.baseline and kept.baseline) or choose_baseline(found, options.baseline).key
        colouring = Colouring(options.colour_by or kept.colouring)
        return comparison(found, JobOptions(options.filter or kept.filter, colouring, *order, baseline)).board
    if name == "throughput" and (found := [policy for policy in found if policy.iterations]):
        return throughput_board(
            found, JobOptions(cumulative=options.cumulative or kept.cumulative, smoothing=smoothing)
        )
    if name == "memory" and (traces := [entry for entry in named(snapshot, MemoryTrace) if is_wanted(entry[0])]):
        return memory_board(traces)
    if name == "gpu" and (logs := [entry for entry in named(snapshot, GpuLog) if is_wanted(entry[0])]):
        return Board(gpu_sections(logs, smoothing), "these logs hold no reading")
    if name == "debugger" and (dumps := [dump for dump in dumps_in(snapshot) if is_wanted(dump.name)]):
        if len(dumps) > 1:
            warn(f"drawing {usual_dump(dumps).name}, of {len(dumps):,} dumps; --runs chooses")
        return debug_board(
            history_of(usual_dump(dumps)),
            by_time=options.x == "relative" if options.x else options.view.tensors_by_time,
        )
    return None


def _trace_board(snapshot: Snapshot, options: argparse.Namespace) -> Board | None:
    """The Trace panel's, or what a trace gives the panel that was asked for."""
    files = traces_in(snapshot)
    if not (names := [name for name in files if re.search(options.runs or "", name)]):
        return None
    name = options.view.trace if options.view.trace in names else names[0]
    if len(names) > 1:
        warn(f"drawing {name}, of {len(names):,} traces; --runs chooses")
    if not (trace := loaded(files[name])):
        raise CommandError("there is nothing to draw")
    if options.panel in TRACE_SECTIONS:
        make, empty_message = TRACE_SECTIONS[options.panel]
        return Board([make(name, trace)], empty_message)
    return trace_board(trace, SpanHighlight())


def first_board(names: list[str], snapshot: Snapshot, options: argparse.Namespace) -> Board:
    for name in names:
        if (board := board_of(name, snapshot, options)) is not None:
            if not board.charts:
                raise CommandError(board.empty_message)
            return board
    raise CommandError(
        f"found no {' or '.join(BOARDS[name] for name in names)}" + " that matches --runs" * bool(options.runs)
    )
