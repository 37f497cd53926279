"""How many tensors went wrong, and what a dump cannot tell."""

from collections import Counter
from enum import Enum
from typing import NamedTuple

import numpy as np

from tbdesk.features.debugger.analysis.history import UNKNOWN_OP, TensorHistory
from tbdesk.features.debugger.model import TensorDebugMode, TensorValue
from tbdesk.model.caching import once_for_each
from tbdesk.model.text import counted
from tbdesk.series.reduction import Indices

_USUAL_BUFFER = 1000
# A frame is written just before the first execution that has it: in whole dumps, within 5 of the usual gaps.
_GAPS_TO_EXECUTION, _LEAST_SECONDS, _MOST_SECONDS = 25, 0.01, 0.25


class TensorAlert(Enum):
    NAN = "NaN"
    POS_INF = "+∞"
    NEG_INF = "−∞"
    EITHER = "NaN or ∞"
    """The mode does not say which."""

    def is_in(self, value: TensorValue) -> bool:
        own = {TensorAlert.NAN: value.nan, TensorAlert.POS_INF: value.pos_inf, TensorAlert.NEG_INF: value.neg_inf}
        return bool(value.is_bad and own.get(self, value.nan is None))


class DumpFindings(NamedTuple):
    counts: dict[str, int]
    mode: str | None
    judged: int
    """The tensors whose health is known."""
    alerts: dict[TensorAlert, int]
    """Tensors, of the kinds that the mode tells apart."""
    loss: str
    """Why the circular buffer is thought to have dropped something."""
    notes: list[str]


@once_for_each
def findings_of(history: TensorHistory) -> DumpFindings:
    tallies = list(
        zip(history.values, np.bincount(history.value_codes, minlength=len(history.values)).tolist(), strict=True)
    )
    modes: Counter[int] = Counter()
    for value, count in tallies:
        modes[value.mode] += count
    mode = next((one.name for number, _ in modes.most_common(1) for one in TensorDebugMode if one == number), None)
    judged = [(value, count) for value, count in tallies if value.is_bad is not None]
    kinds = [TensorAlert.NAN, TensorAlert.POS_INF, TensorAlert.NEG_INF] * any(
        value.nan is not None for value, _ in judged
    )
    kinds += [TensorAlert.EITHER] * any(value.nan is None for value, _ in judged)
    alerts = {kind: sum(count for value, count in judged if kind.is_in(value)) for kind in kinds}
    counts, notes = _counts(history), []
    if loss := _sign_of_loss(history, counts):
        consequence = (
            "so the first bad value here may not be the program’s first"
            if len(history.bad)
            else "so bad values may be missing"
        )
        notes.append(
            f"The circular buffer may have dropped the start ({loss}), {consequence}. "
            "circular_buffer_size=-1 keeps everything."
        )
    if undeclared := len({(site.graph, site.op_name) for site in history.sites if site.op_type == UNKNOWN_OP}):
        notes.append(
            f"{counted(undeclared, 'traced op is', 'traced ops are')} not declared in the graphs file, or not yet."
        )
    return DumpFindings(counts, mode, sum(count for _, count in judged), alerts, loss, notes)


def _counts(history: TensorHistory) -> dict[str, int]:
    return {
        "source_files": sum(one.source_files.size for one in history.sets if one.source_files),
        "stack_frames": sum(len(one.stack_frames or ()) for one in history.sets),
        "graphs": len(history.graphs),
        "graph_ops": len(history.ops),
        "executions": sum(len(part.executions.firsts) for part in history.parts if part.executions),
        "graph_execution_traces": sum(len(part.tensors.times) for part in history.parts if not part.executions),
    }


def _sign_of_loss(history: TensorHistory, counts: dict[str, int]) -> str:
    """Neither the buffer's size nor a loss is recorded, but a loss mostly leaves a mark."""
    for part in history.parts:
        size = len(part.executions.firsts if part.executions else part.tensors.times)
        if size and not size % _USUAL_BUFFER and size <= 100 * _USUAL_BUFFER:
            return f"there are exactly {counted(size, 'execution' if part.executions else 'trace')}"
    # A graph inside the called one may be a branch that was not taken, unless both buffers are plainly full.
    depth = None if counts["executions"] == counts["graph_execution_traces"] else 1
    traced = {
        outer for site in history.sites if not site.is_eager for outer in list(history.lineage(site.graph))[:depth]
    }
    calls = history.where_site([site.is_call and site.graph in traced for site in history.sites])
    traces = history.where_site([not site.is_eager for site in history.sites])
    if len(calls) and len(traces) and calls[0] < traces[0]:
        return "the first calls have no traces"
    if len(traces) and _begins_midway(history, traces):
        return "the traces begin in the middle of a graph"
    return "the first executions are missing" if counts["executions"] and _lacks_first_executions(history) else ""


def _begins_midway(history: TensorHistory, traces: Indices) -> bool:
    """Each op of a graph runs equally often, so one that was traced less often than its consumer has lost a trace."""
    sizes = np.bincount(history.site_codes[traces], minlength=len(history.sites)).tolist()
    by_name: Counter[tuple[int, str, str]] = Counter()
    for site, size in zip(history.sites, sizes, strict=True):
        by_name[site.part, site.graph, f"{site.op_name}:{site.slot}"] += size
    return any(
        0 < by_name[site.part, site.graph, name] < size
        for site, size in zip(history.sites, sizes, strict=True)
        if not site.is_eager
        and site.op_type not in ("Merge", "Switch")
        and (op := history.ops.get((site.graph, site.op_name)))
        for name in op.inputs
    )


def _lacks_first_executions(history: TensorHistory) -> bool:
    eager = history.where_site([site.is_eager for site in history.sites])
    first = int(eager[0])
    frames, time = history.place(first)[0].owner.stack_frames or {}, float(history.times[first])
    stacks = {site.stack for site in history.sites} | {op.stack for op in history.ops.values()}
    used = set().union(*stacks)
    is_declared = all(site.op_type != UNKNOWN_OP for site in history.sites)  # Or the frames may be those ops'.
    if (
        is_declared
        and any(frame.wall_time < time for name, frame in frames.items() if name not in used)
        and history.site(first).stack
    ):
        return True
    own = [frames[name].wall_time for name in history.site(first).stack if name in frames]
    gaps = np.diff(np.unique(history.times[eager[:_USUAL_BUFFER]]))
    usual = _GAPS_TO_EXECUTION * float(np.median(gaps)) if len(gaps) else _MOST_SECONDS
    return bool(own) and time - max(own) > min(max(usual, _LEAST_SECONDS), _MOST_SECONDS)
