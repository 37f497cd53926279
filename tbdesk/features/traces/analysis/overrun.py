"""Extends steps to the end of the work that they launched, if the host runs ahead of the device."""

import numpy as np

from tbdesk.features.traces.analysis.trace import Trace
from tbdesk.features.traces.model import ON_DEVICE, Ints, SpanRole
from tbdesk.series.reduction import Indices

_MAX_OVERRUN = 0.1
"""Up to this share of each step's length, the steps keep the times that the profiler recorded."""


def extended_steps(trace: Trace, steps: Indices) -> tuple[Ints, Ints] | None:
    """Returns new starts and ends, or None if the device keeps up. `steps` must be sorted by start.

    As in PyTorch's TensorBoard plugin, a step ends with its last kernel, and the next step cannot start earlier.
    """
    work = trace.spans_with(ON_DEVICE)
    launched = work[trace.launches[work] >= 0]
    if not len(steps) or not len(launched):
        return None
    if np.ptp(trace.processes_of(steps)):
        launched = launched[~np.isin(trace.raw.spans.correlations[launched], _ids_of_several_processes(trace))]
    starts, ends = trace.starts[steps], trace.ends[steps]
    owners = _launching_steps(trace, steps, trace.launches[launched].astype(np.intp))
    owned, owners = launched[owners >= 0], owners[owners >= 0]
    work_ends = ends.copy()
    np.maximum.at(work_ends, owners, trace.ends[owned])
    if (work_ends - ends <= _MAX_OVERRUN * (ends - starts)).all():
        return None

    # When the first step begins, the device may still be busy with a step that was not recorded.
    older_ends = trace.ends[np.setdiff1d(trace.kernels, owned, assume_unique=True)]
    first_start = older_ends[older_ends <= trace.starts[owned].min()].max(initial=0)
    latest_ends: dict[int, int] = {}
    for row, thread in enumerate(trace.threads[steps].tolist()):
        starts[row] = max(starts[row], latest_ends.get(thread, first_start))
        ends[row] = latest_ends[thread] = max(starts[row], work_ends[row])
    return starts, ends


def _ids_of_several_processes(trace: Trace) -> Ints:
    """Each process numbers its own launches, so in a merged trace these ids do not tell which call is meant."""
    calls = trace.spans_with([SpanRole.RUNTIME])
    pairs = np.unique(np.column_stack([trace.raw.spans.correlations[calls], trace.processes_of(calls)]), axis=0)
    ids, counts = np.unique(pairs[:, 0], return_counts=True)
    return ids[counts > 1]


def _launching_steps(trace: Trace, steps: Indices, calls: Indices) -> Ints:
    """Returns the row of the step in which each call starts, or -1."""
    step_processes, call_processes = trace.processes_of(steps), trace.processes_of(calls)
    if (step_processes == step_processes[0]).all():
        # Ascend's profiler lists the calls of its runtime as a process of their own.
        call_processes[:] = step_processes[0]
    # Spans are compared by process and then by start, which are packed into one number.
    times, ranks = np.unique(np.r_[trace.starts[steps], trace.starts[calls]], return_inverse=True)
    keys = np.r_[step_processes, call_processes] * len(times) + ranks
    step_keys, call_keys = keys[: len(steps)], keys[len(steps) :]
    order = step_keys.argsort(kind="stable")
    earlier_count = step_keys[order].searchsorted(call_keys, "right")
    rows = order[earlier_count - 1]
    is_inside = (step_processes[rows] == call_processes) & (trace.starts[calls] < trace.ends[steps[rows]])
    return np.where((earlier_count > 0) & is_inside, rows, -1)
