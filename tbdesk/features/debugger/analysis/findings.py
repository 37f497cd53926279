"""Counts the bad tensors of a dump, and looks for signs that records are missing."""

from collections import Counter
from enum import Enum
from typing import NamedTuple

import numpy as np

from tbdesk.features.debugger.analysis.history import UNKNOWN_OP, TensorHistory
from tbdesk.features.debugger.model import TensorDebugMode, TensorValue
from tbdesk.model.caching import cached_per_object
from tbdesk.model.text import counted
from tbdesk.series.reduction import Indices

_DEFAULT_BUFFER_SIZE = 1000
# A stack frame is written just before the first execution that uses it. In complete dumps, the delay is at most 5 times
# the median gap between executions. A much longer delay suggests that executions are missing.
_DELAY_LIMIT_IN_GAPS = 25
_MIN_DELAY_LIMIT_SECONDS = 0.01
_MAX_DELAY_LIMIT_SECONDS = 0.25


class TensorAlert(Enum):
    NAN = "NaN"
    POS_INF = "+∞"
    NEG_INF = "−∞"
    EITHER = "NaN or ∞"
    """For modes that do not record which of the three it is."""

    def is_in(self, value: TensorValue) -> bool:
        if not value.is_bad:
            return False
        if self is TensorAlert.EITHER:
            return value.nan is None
        counts = {TensorAlert.NAN: value.nan, TensorAlert.POS_INF: value.pos_inf, TensorAlert.NEG_INF: value.neg_inf}
        return bool(counts[self])


class DumpFindings(NamedTuple):
    counts: dict[str, int]
    mode: str | None
    known_health_count: int
    """The number of tensors whose health is known."""
    alerts: dict[TensorAlert, int]
    """The number of tensors with each kind of bad value that the mode can distinguish."""
    first_nan: int | None
    """The position of the first tensor that is known to have a NaN."""
    loss_evidence: str
    """The sign that the circular buffer has dropped records. Empty if there is none."""
    notes: list[str]


@cached_per_object
def findings_of(history: TensorHistory) -> DumpFindings:
    value_counts = np.bincount(history.value_codes, minlength=len(history.values)).tolist()
    tallies = list(zip(history.values, value_counts, strict=True))
    modes: Counter[int] = Counter()
    for value, count in tallies:
        modes[value.mode] += count
    mode_names = {mode.value: mode.name for mode in TensorDebugMode}
    mode = mode_names.get(modes.most_common(1)[0][0]) if modes else None
    known_health = [(value, count) for value, count in tallies if value.is_bad is not None]
    kinds = []
    if any(value.nan is not None for value, _ in known_health):
        kinds += [TensorAlert.NAN, TensorAlert.POS_INF, TensorAlert.NEG_INF]
    if any(value.nan is None for value, _ in known_health):
        kinds.append(TensorAlert.EITHER)
    alerts = {kind: sum(count for value, count in known_health if kind.is_in(value)) for kind in kinds}
    counts = _counts(history)
    notes = []
    if loss_evidence := _sign_of_loss(history, counts):
        consequence = (
            "so the program may have produced an earlier bad value"
            if len(history.bad)
            else "so bad values may be missing from this dump"
        )
        notes.append(
            f"The circular buffer may have dropped the earliest records ({loss_evidence}), {consequence}. "
            "Set circular_buffer_size=-1 to keep all records."
        )
    if undeclared := len({(site.graph, site.op_name) for site in history.sites if site.op_type == UNKNOWN_OP}):
        notes.append(
            f"{counted(undeclared, 'traced op is', 'traced ops are')} not yet declared in the dump’s graphs file."
        )
    has_nan = np.array([TensorAlert.NAN.is_in(value) for value in history.values], np.bool_)
    with_nan = history.bad[has_nan[history.value_codes[history.bad]]]
    first_nan = int(with_nan[0]) if len(with_nan) else None
    return DumpFindings(counts, mode, sum(count for _, count in known_health), alerts, first_nan, loss_evidence, notes)


def _counts(history: TensorHistory) -> dict[str, int]:
    return {
        "source_files": sum(file_set.source_files.size for file_set in history.sets if file_set.source_files),
        "stack_frames": sum(len(file_set.stack_frames or ()) for file_set in history.sets),
        "graphs": len(history.graphs),
        "graph_ops": len(history.ops),
        "executions": sum(len(part.executions.output_starts) for part in history.parts if part.executions),
        "graph_execution_traces": sum(len(part.tensors.times) for part in history.parts if not part.executions),
    }


def _sign_of_loss(history: TensorHistory, counts: dict[str, int]) -> str:
    """A dump records neither the buffer's size nor a loss of records, but a loss usually leaves a sign."""
    for part in history.parts:
        size = len(part.executions.output_starts if part.executions else part.tensors.times)
        if size and not size % _DEFAULT_BUFFER_SIZE and size <= 100 * _DEFAULT_BUFFER_SIZE:
            return f"there are exactly {counted(size, 'execution' if part.executions else 'trace')}"
    # A nested graph may be a branch that was not taken, so its traces count only if both buffers are clearly full.
    depth = None if counts["executions"] == counts["graph_execution_traces"] else 1
    traced_graphs = {
        outer
        for site in history.sites
        if not site.is_eager
        for outer in list(history.graph_and_parents(site.graph))[:depth]
    }
    calls = history.where_site([site.is_call and site.graph in traced_graphs for site in history.sites])
    traces = history.where_site([not site.is_eager for site in history.sites])
    if len(calls) and len(traces) and calls[0] < traces[0]:
        return "the first function calls have no traces"
    if len(traces) and _begins_midway(history, traces):
        return "the traces begin in the middle of a graph"
    if counts["executions"] and _lacks_first_executions(history):
        return "the first executions are missing"
    return ""


def _begins_midway(history: TensorHistory, traces: Indices) -> bool:
    """All ops of a graph run equally often, so an op with fewer traces than its consumer has lost a trace."""
    site_counts = np.bincount(history.site_codes[traces], minlength=len(history.sites)).tolist()
    by_name: Counter[tuple[int, str, str]] = Counter()
    for site, count in zip(history.sites, site_counts, strict=True):
        by_name[site.part, site.graph, f"{site.op_name}:{site.slot}"] += count
    for site, count in zip(history.sites, site_counts, strict=True):
        if site.is_eager or site.op_type in ("Merge", "Switch"):
            continue
        op = history.ops.get((site.graph, site.op_name))
        if op and any(0 < by_name[site.part, site.graph, name] < count for name in op.inputs):
            return True
    return False


def _lacks_first_executions(history: TensorHistory) -> bool:
    """Looks for stack frames that were written for executions that are not in the dump."""
    eager = history.where_site([site.is_eager for site in history.sites])
    first = int(eager[0])
    first_time = float(history.times[first])
    first_stack = history.site(first).stack
    frames = history.locate(first)[0].file_set.stack_frames or {}
    stacks = {site.stack for site in history.sites} | {op.stack for op in history.ops.values()}
    used_frames = set().union(*stacks)
    # If an op is undeclared, the unused frames may belong to that op.
    all_ops_declared = all(site.op_type != UNKNOWN_OP for site in history.sites)
    unused_frames = (frame for name, frame in frames.items() if name not in used_frames)
    if all_ops_declared and first_stack and any(frame.wall_time < first_time for frame in unused_frames):
        return True
    frame_times = [frames[name].wall_time for name in first_stack if name in frames]
    if not frame_times:
        return False
    gaps = np.diff(np.unique(history.times[eager[:_DEFAULT_BUFFER_SIZE]]))
    limit = _DELAY_LIMIT_IN_GAPS * float(np.median(gaps)) if len(gaps) else _MAX_DELAY_LIMIT_SECONDS
    return first_time - max(frame_times) > min(max(limit, _MIN_DELAY_LIMIT_SECONDS), _MAX_DELAY_LIMIT_SECONDS)
