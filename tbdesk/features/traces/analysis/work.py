"""Sorts a trace's work into compute, communication and memory, and finds what the device waits for in between."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tbdesk.features.traces.analysis.coverage import Coverage
from tbdesk.features.traces.analysis.trace import Trace
from tbdesk.features.traces.model import ON_DEVICE, Ints, SpanRole
from tbdesk.series.reduction import Indices

_MAX_LAUNCH_NS = 30_000
"""Work that starts this long after its launch, or later, was held up by something else."""


class Intervals(NamedTuple):
    starts: Ints
    ends: Ints

    def at(self, index: np.ndarray) -> "Intervals":
        return Intervals(self.starts[index], self.ends[index])


class WorkClasses(NamedTuple):
    """Spans of the device. If the trace has none, compute is the operators, and communication is Gloo's spans."""

    compute: Indices
    communication: Indices
    memory: Indices
    has_device: bool

    @property
    def spans(self) -> Indices:
        return np.concatenate([self.compute, self.communication, self.memory])


class DeviceGaps(NamedTuple):
    """Times at which the device is idle. In the rest of its idle time, the next work has not been launched yet."""

    launching: Intervals
    held_up: Intervals
    unknown: Intervals
    """The launch of the next work is not in the trace."""


def work_of(trace: Trace) -> WorkClasses:
    has_device = bool(len(trace.spans_with(ON_DEVICE)))
    working = trace.kernels if has_device else trace.spans_with([SpanRole.OPERATOR])
    communication = working[trace.is_communication[working]] if has_device else host_communication(trace)
    memory = trace.spans_with([SpanRole.COPY, SpanRole.FILL])
    return WorkClasses(working[~trace.is_communication[working]], communication, memory, has_device)


def host_communication(trace: Trace) -> Indices:
    return np.flatnonzero(trace.is_communication & (trace.roles != SpanRole.KERNEL))


def intervals_of(trace: Trace, spans: Indices) -> Intervals:
    return Intervals(trace.starts[spans], trace.ends[spans])


def gaps_of(trace: Trace) -> DeviceGaps:
    """A gap is explained by the work that ends it. The gaps cover the trace from its start to its end."""
    spans = trace.spans_with(ON_DEVICE)
    spans = spans[np.lexsort((trace.raw.spans.correlations[spans], trace.starts[spans]))]
    starts, launches = trace.starts[spans], trace.launches[spans]
    busy_until = np.maximum.accumulate(np.r_[0, trace.ends[spans]])
    gaps = Intervals(busy_until[:-1], starts)
    is_gap, is_linked = gaps.ends > gaps.starts, launches >= 0
    queued = Intervals(np.clip(trace.starts[launches], gaps.starts, gaps.ends), gaps.ends).at(is_gap & is_linked)
    is_brief = queued.ends - queued.starts < _MAX_LAUNCH_NS
    unknown = gaps.at(is_gap & ~is_linked)
    if len(spans) and not is_linked.any():  # Such a trace would not show a launch after its last work either.
        unknown = Intervals(np.r_[unknown.starts, busy_until[-1]], np.r_[unknown.ends, trace.length])
    return DeviceGaps(queued.at(is_brief), queued.at(~is_brief), unknown)


def split_time(ranges: Intervals, layers: Sequence[Intervals]) -> list[Ints]:
    """Counts each moment of each range for the first layer that covers it.

    Returns the times of each layer, and last the times that no layer covers.
    """
    covered = [np.zeros(len(ranges.starts), np.int64)]
    for count, layer in enumerate(layers, 1):
        if len(layer.starts):
            coverage = Coverage(*map(np.concatenate, zip(*layers[:count], strict=True)))
            covered.append(coverage.until(ranges.ends) - coverage.until(ranges.starts))
        else:
            covered.append(covered[-1])
    return list(np.diff([*covered, ranges.ends - ranges.starts], axis=0))
