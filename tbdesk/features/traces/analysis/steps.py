"""Where the time of each step goes, and the verdict on that."""

from typing import NamedTuple

import numpy as np

from tbdesk.features.traces.analysis.trace import ON_DEVICE, Trace
from tbdesk.features.traces.model import Ints, SpanRole
from tbdesk.model.caching import once_for_each

PARTS = ("Waiting for input", "Compute", "Copies", "Idle")
_NOTABLE = 0.2


class Steps(NamedTuple):
    spans: list[int]
    """Empty if none is marked; the rest then has one row, for the whole trace."""
    starts: Ints
    ends: Ints
    parts: Ints
    """A column for each of PARTS. A row adds up to its step."""
    loader: Ints
    """The loader's spans that start in it, however busy the device is meanwhile."""
    has_device: bool

    @property
    def slowest(self) -> int | None:
        """Its row, if there are several."""
        return int((self.ends - self.starts).argmax()) if len(self.spans) > 1 else None


class TraceVerdict(NamedTuple):
    bottleneck: str
    headline: str
    evidence: str


@once_for_each
def steps_of(trace: Trace) -> Steps:
    """With a device, its work comes first, and input counts only while it has none. Without, input comes first."""
    spans, waits = trace.having([SpanRole.STEP]), trace.having([SpanRole.INPUT])
    spans = spans[trace.starts[spans].argsort(kind="stable")]
    starts, ends = (
        (trace.starts[spans], trace.ends[spans]) if len(spans) else (np.zeros(1, np.int64), np.array([trace.length]))
    )

    def covered(*roles: SpanRole) -> Ints:
        coverage = trace.coverage(trace.having(roles))
        return coverage.until(ends) - coverage.until(starts)

    if has_device := bool(len(trace.having(ON_DEVICE))):
        compute, busy, known = covered(SpanRole.KERNEL), covered(*ON_DEVICE), covered(*ON_DEVICE, SpanRole.INPUT)
        parts = known - busy, compute, busy - compute
    else:
        waiting, known = covered(SpanRole.INPUT), covered(SpanRole.INPUT, SpanRole.OPERATOR)
        parts = waiting, known - waiting, 0 * known
    pids = np.unique([thread.pid for thread in trace.raw.threads], return_inverse=True)[1]
    loader = np.zeros(len(starts), np.int64)
    for pid in np.unique(pids[trace.threads[waits]]):
        own = waits[pids[trace.threads[waits]] == pid]
        own = own[trace.starts[own].argsort()]
        sums, moments = np.r_[0, np.cumsum(trace.ends[own] - trace.starts[own])], trace.starts[own]
        loader += (sums[moments.searchsorted(ends)] - sums[moments.searchsorted(starts)]) * (
            pids[trace.threads[spans]] == pid if len(spans) else 1
        )
    return Steps(spans.tolist(), starts, ends, np.column_stack([*parts, ends - starts - known]), loader, has_device)


@once_for_each
def verdict_on(trace: Trace) -> TraceVerdict:
    steps = steps_of(trace)
    waiting, compute, copies, idle = steps.parts.sum(axis=0) / max(1, steps.parts.sum())
    of, device = (
        "of the step time" if steps.spans else "of the trace, which marks no steps",
        "The GPU" if steps.has_device else "Training",
    )
    if waiting >= _NOTABLE and waiting >= max(copies, idle):
        advice = "Try more loader workers, prefetching, or cheaper preprocessing."
        return TraceVerdict(
            "input", "The input is the bottleneck", f"{device} waits for it for {waiting:.0%} {of}. {advice}"
        )
    if copies >= _NOTABLE and copies >= idle:
        advice = "Try pinned memory, asynchronous copies, or keeping the data on the device."
        return TraceVerdict("copies", "Copies are the bottleneck", f"They alone take {copies:.0%} {of}. {advice}")
    if idle >= max(compute, _NOTABLE) and steps.has_device:
        advice = "Try larger batches, fewer synchronisations, or compiling the model."
        return TraceVerdict("host", "The host is the bottleneck", f"The GPU is idle for {idle:.0%} {of}. {advice}")
    if idle >= max(compute, _NOTABLE):
        return TraceVerdict(
            "unknown",
            "Most of the time is not in the trace",
            f"No operator runs for {idle:.0%} {of}. Python itself may be what is slow.",
        )
    top = trace.totals([SpanRole.KERNEL] if steps.has_device else [SpanRole.OPERATOR], by_self=True).names[:1]
    costliest = "".join(
        f" The costliest is {trace.names[name][:70]}{'…' * (len(trace.names[name]) > 70)}." for name in top
    )
    work = "Kernels" if steps.has_device else "Operators"
    return TraceVerdict(
        "compute", "Compute is the bottleneck", f"{work} take {compute:.0%} {of}, and input {waiting:.0%}.{costliest}"
    )
