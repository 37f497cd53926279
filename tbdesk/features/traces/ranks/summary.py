"""The little that is kept of each rank's trace, so that many ranks fit in memory. Times are nanoseconds."""

import re
import sys
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.features.traces.analysis.breakdown import TimeBreakdown, breakdown_of
from tbdesk.features.traces.analysis.steps import steps_of
from tbdesk.features.traces.analysis.trace import Trace
from tbdesk.features.traces.analysis.work import Intervals, WorkClasses, intervals_of, work_of
from tbdesk.features.traces.model import CollectiveTag, CounterSamples, Ints, RankInfo, SpanRole
from tbdesk.series.reduction import Indices

_BUSY_WINDOWS = 400
# These need not end on all ranks at once, so they cannot be matched.
_ONE_WAY_COLLECTIVES = ("send", "recv", "broadcast", "reduce")
_ONE_WAY_NAME = re.compile("Broadcast|^gloo:(?:send|recv|broadcast$|reduce$)")


class CollectiveCall(NamedTuple):
    """One rank's part in a collective."""

    name: str
    group: str | None
    sequence: int | None
    step: str | None
    """The name of the step in which its launch starts. It is "" outside the steps, and None with no launch."""
    start: int
    end: int


class RankSummary(NamedTuple):
    rank: RankInfo
    clock_start: int
    length: int
    breakdown: TimeBreakdown
    step_names: list[str]
    step_parts: Ints
    """A row for each step, with a column for each of PARTS."""
    calls: list[CollectiveCall]
    """In the order of their launches."""
    queued: Intervals
    """For each kernel whose launch is known, from the end of the launch to the kernel's start. Sorted by that start."""
    queued_ends: Ints
    """The ends of those kernels."""
    busy: dict[str, CounterSamples]
    """The percentage of equal windows of time that is "work", "compute", "communication", or work of the "host"."""
    is_damaged: bool
    has_host_communication: bool


def summarise_rank(trace: Trace, rank: RankInfo) -> RankSummary:
    """This is too slow for the GUI thread."""
    work, steps = work_of(trace), steps_of(trace)
    step_spans = np.array(steps.spans, np.intp)
    step_names = [trace.names[code] for code in trace.name_codes[step_spans]]
    kernels, delays = trace.delays()
    order = trace.starts[kernels].argsort(kind="stable")
    starts, ends = intervals_of(trace, kernels[order])
    return RankSummary(
        rank=rank,
        clock_start=trace.raw.clock_start,
        length=trace.length,
        breakdown=breakdown_of(trace),
        step_names=step_names,
        step_parts=steps.parts[: len(step_names)],
        calls=_calls(trace, work, step_spans, step_names),
        queued=Intervals(starts - delays[order], starts),
        queued_ends=ends,
        busy=_busy_percentages(trace, work),
        is_damaged=bool(trace.raw.problems),
        has_host_communication=bool(trace.is_communication.sum() > len(work.communication)),
    )


def _calls(trace: Trace, work: WorkClasses, steps: Indices, step_names: list[str]) -> list[CollectiveCall]:
    spans = work.communication
    spans = spans[np.lexsort((trace.starts[spans], trace.raw.spans.correlations[spans]))]
    launches = trace.launches[spans] if work.has_device else spans
    rows = _rows_around(intervals_of(trace, steps), trace.starts[launches])
    calls = []
    for span, launch, row in zip(spans.tolist(), launches.tolist(), rows.tolist(), strict=True):
        tag = trace.raw.collective_tags.get(int(trace.raw.spans.events[span]), CollectiveTag())
        name = trace.names[trace.name_codes[span]]
        if tag.name in _ONE_WAY_COLLECTIVES or _ONE_WAY_NAME.search(name):
            continue
        step = step_names[row] if row >= 0 else ""
        times = int(trace.starts[span]), int(trace.ends[span])
        calls.append(
            CollectiveCall(sys.intern(tag.name or name), tag.group, tag.sequence, step if launch >= 0 else None, *times)
        )
    return calls


def _rows_around(steps: Intervals, times: Ints) -> NDArray[np.intp]:
    """Returns the row of the step that each time lies in, or -1. The steps must be sorted by start."""
    rows = steps.starts.searchsorted(times, "right") - 1
    return np.where(times < np.r_[steps.ends, 0][rows], rows, -1)


def _busy_percentages(trace: Trace, work: WorkClasses) -> dict[str, CounterSamples]:
    edges = np.unique(np.linspace(0, trace.length, _BUSY_WINDOWS + 1).astype(np.int64))
    classes = {"compute": work.compute, "communication": work.communication}
    if work.has_device:
        classes |= {"work": work.spans, "host": trace.spans_with([SpanRole.OPERATOR, SpanRole.RUNTIME])}
    percentages = {}
    for name, spans in classes.items():
        if len(spans):
            shares = 100 * np.diff(trace.coverage(spans).until(edges)) / np.diff(edges)
            percentages[name] = CounterSamples(edges, np.r_[shares, shares[-1]])
    return percentages
