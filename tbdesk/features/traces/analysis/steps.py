"""Splits the time of each step into parts, and names the bottleneck."""

from typing import NamedTuple

import numpy as np

from tbdesk.features.traces.analysis.overrun import extended_steps
from tbdesk.features.traces.analysis.trace import Trace
from tbdesk.features.traces.model import ON_DEVICE, Ints, SpanRole
from tbdesk.model.caching import cached_per_object
from tbdesk.series.reduction import Indices

PARTS = ("Waiting for input", "Compute", "Copies", "Idle")
_MIN_BOTTLENECK_SHARE = 0.2
_MIN_REPORTED_SHARE = 0.2
_MAX_NAME_LENGTH = 70


class Steps(NamedTuple):
    spans: list[int]
    """Empty if the trace marks no steps. The other columns then have one row, for the whole trace."""
    starts: Ints
    ends: Ints
    parts: Ints
    """There is a column for each of PARTS. Each row adds up to the step's length."""
    loader_times: Ints
    """The total length of the loader's spans that start in each step, even if the device is busy meanwhile."""
    has_device: bool
    are_extended: bool
    """The steps last until the work that they launched has ended, so their times are not those of their spans."""

    @property
    def slowest(self) -> int | None:
        """The row of the slowest step, or None unless there are several steps."""
        return int((self.ends - self.starts).argmax()) if len(self.spans) > 1 else None


class TraceVerdict(NamedTuple):
    bottleneck: str
    headline: str
    evidence: str


@cached_per_object
def steps_of(trace: Trace) -> Steps:
    """With a device, input counts only while the device has no work. Without a device, input always counts."""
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

    def covered(*roles: SpanRole) -> Ints:
        coverage = trace.coverage(trace.spans_with(roles))
        return coverage.until(ends) - coverage.until(starts)

    has_device = bool(len(trace.spans_with(ON_DEVICE)))
    if has_device:
        device_busy = covered(*ON_DEVICE)
        compute = covered(SpanRole.KERNEL)
        copies = device_busy - compute
        waiting = covered(*ON_DEVICE, SpanRole.INPUT) - device_busy
    else:
        waiting = covered(SpanRole.INPUT)
        compute = covered(SpanRole.INPUT, SpanRole.OPERATOR) - waiting
        copies = np.zeros_like(compute)
    idle = ends - starts - (waiting + compute + copies)
    parts = np.column_stack([waiting, compute, copies, idle])
    return Steps(spans.tolist(), starts, ends, parts, loader_times, has_device, extended is not None)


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


@cached_per_object
def verdict_of(trace: Trace) -> TraceVerdict:
    steps = steps_of(trace)
    is_gpu = all(not thread.device or "GPU" in thread.device.upper() for thread in trace.raw.threads)
    device = "GPU" if is_gpu else "device"
    verdict = _verdict(trace, steps, device)
    sentences = [verdict.evidence]
    if steps.are_extended:
        sentences.append(f"The host runs ahead of the {device}, so each step is counted until its last kernel ends.")
    if (share := _share_outside_steps(trace, steps)) >= _MIN_REPORTED_SHARE:
        sentences.append(f"This leaves out {share:.0%} of the {device}'s work, which lies outside the steps.")
    return verdict._replace(evidence=" ".join(sentences))


def _share_outside_steps(trace: Trace, steps: Steps) -> float:
    """Returns the share of the time in which a device works that belongs to no step."""
    busy_time = int(trace.coverage(trace.spans_with(ON_DEVICE)).until(np.array([trace.length]))[0])
    _, compute, copies, _ = steps.parts.sum(axis=0).tolist()
    return float(1 - (compute + copies) / busy_time) if busy_time else 0


def _verdict(trace: Trace, steps: Steps, device: str) -> TraceVerdict:
    waiting, compute, copies, idle = steps.parts.sum(axis=0) / max(1, steps.parts.sum())
    of_time = "of the step time" if steps.spans else "of the trace (which marks no steps)"
    if waiting >= _MIN_BOTTLENECK_SHARE and waiting >= max(copies, idle):
        subject = f"The {device}" if steps.has_device else "Training"
        evidence = f"{subject} waits for input for {waiting:.0%} {of_time}."
        advice = "Try more loader workers, prefetching, or cheaper preprocessing."
        return TraceVerdict("input", "Input loading is the bottleneck", f"{evidence} {advice}")
    if copies >= _MIN_BOTTLENECK_SHARE and copies >= idle:
        evidence = f"The {device} copies data and runs no kernel for {copies:.0%} {of_time}."
        advice = "Try pinned memory, asynchronous copies, or keeping the data on the device."
        return TraceVerdict("copies", "Memory copies are the bottleneck", f"{evidence} {advice}")
    if idle >= max(compute, _MIN_BOTTLENECK_SHARE):
        if steps.has_device:
            evidence = f"The {device} is idle for {idle:.0%} {of_time}."
            advice = "Try larger batches, fewer synchronisations, or compiling the model."
            return TraceVerdict("host", "The host (CPU) is the bottleneck", f"{evidence} {advice}")
        evidence = f"No operator runs for {idle:.0%} {of_time}. The time may be spent in Python code."
        return TraceVerdict("unknown", "The trace does not show the bottleneck", evidence)
    work = "kernel" if steps.has_device else "operator"
    evidence = f"{work.capitalize()}s take {compute:.0%} {of_time}, and waiting for input takes {waiting:.0%}."
    name_codes = trace.totals([SpanRole.KERNEL if steps.has_device else SpanRole.OPERATOR], by_self=True).names
    if len(name_codes):
        name = trace.names[name_codes[0]]
        if len(name) > _MAX_NAME_LENGTH:
            name = name[:_MAX_NAME_LENGTH] + "…"
        evidence += f" The {work} that takes the most time is {name}."
    return TraceVerdict("compute", "Compute is the bottleneck", evidence)
