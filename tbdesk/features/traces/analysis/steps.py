"""Splits the time of each step into parts."""

from typing import NamedTuple

import numpy as np

from tbdesk.features.traces.analysis.overrun import extended_steps
from tbdesk.features.traces.analysis.trace import Trace
from tbdesk.features.traces.analysis.work import (
    Intervals,
    gaps_of,
    host_communication,
    intervals_of,
    split_time,
    work_of,
)
from tbdesk.features.traces.model import Ints, SpanRole
from tbdesk.model.caching import cached_per_object
from tbdesk.series.reduction import Indices

PARTS = ("Waiting for input", "Compute", "Communication", "Copies", "Idle")
IDLE_PARTS = ("Idle: waiting for the CPU", "Idle: starting a kernel", "Idle: work is held up", "Idle: unknown")


class Steps(NamedTuple):
    spans: list[int]
    """Empty if the trace marks no steps. The other columns then have one row, for the whole trace."""
    starts: Ints
    ends: Ints
    parts: Ints
    """There is a column for each of PARTS. Each row adds up to the step's length."""
    idle_parts: Ints
    """The idle time by its cause. There is a column for each of IDLE_PARTS."""
    communication_times: Ints
    """All communication in each step. The part in `parts` is only what is exposed."""
    loader_times: Ints
    """The total length of the loader's spans that start in each step, even if the device is busy meanwhile."""
    has_device: bool
    are_extended: bool
    """The steps last until the work that they launched has ended, so their times are not those of their spans."""

    @property
    def slowest(self) -> int | None:
        """The row of the slowest step, or None unless there are several steps."""
        return int((self.ends - self.starts).argmax()) if len(self.spans) > 1 else None


@cached_per_object
def steps_of(trace: Trace) -> Steps:
    """With a device, input counts only while no work is running or queued. Without one, it always counts."""
    spans = trace.spans_with([SpanRole.STEP])
    spans = spans[trace.starts[spans].argsort(kind="stable")]
    if len(spans):
        starts, ends = trace.starts[spans], trace.ends[spans]
    else:
        starts, ends = np.zeros(1, np.int64), np.array([trace.length])
    loader_times = _loader_times(trace, spans, starts, ends)
    extended = extended_steps(trace, spans)
    if extended:
        starts, ends = extended
    ranges = Intervals(starts, ends)
    work = work_of(trace)
    loader = intervals_of(trace, trace.spans_with([SpanRole.INPUT]))
    gloo = intervals_of(trace, host_communication(trace))
    computing, communicating, copying = (
        intervals_of(trace, spans) for spans in (work.compute, work.communication, work.memory)
    )
    if work.has_device:
        gaps = gaps_of(trace)
        layers = [computing, communicating, copying, gaps.launching, gaps.held_up, loader, gloo, gaps.unknown]
        compute, on_device, copies, launch, other, waiting, on_host, unknown, host = split_time(ranges, layers)
        exposed = on_device + on_host
    else:
        waiting, compute, exposed, unknown = split_time(ranges, [loader, computing, gloo])
        copies = host = launch = other = np.zeros_like(compute)
    idle_parts = np.column_stack([host, launch, other, unknown])
    return Steps(
        spans=spans.tolist(),
        starts=starts,
        ends=ends,
        parts=np.column_stack([waiting, compute, exposed, copies, idle_parts.sum(axis=1)]),
        idle_parts=idle_parts,
        communication_times=ends - starts - split_time(ranges, [communicating, gloo])[-1],
        loader_times=loader_times,
        has_device=work.has_device,
        are_extended=extended is not None,
    )


def _loader_times(trace: Trace, step_spans: Indices, starts: Ints, ends: Ints) -> Ints:
    """Only the loader's spans in the same process as a step count for that step."""
    input_spans = trace.spans_with([SpanRole.INPUT])
    input_processes, step_processes = trace.processes_of(input_spans), trace.processes_of(step_spans)
    loader_times = np.zeros(len(starts), np.int64)
    for process in np.unique(input_processes):
        spans = input_spans[input_processes == process]
        spans = spans[trace.starts[spans].argsort()]
        span_starts = trace.starts[spans]
        sums = np.r_[0, np.cumsum(trace.ends[spans] - span_starts)]
        times = sums[span_starts.searchsorted(ends)] - sums[span_starts.searchsorted(starts)]
        if len(step_spans):
            times[step_processes != process] = 0
        loader_times += times
    return loader_times
