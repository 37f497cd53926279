"""Finds the spans that a span is joined to: by a launch, or by a flow."""

from itertools import pairwise

import numpy as np

from tbdesk.features.traces.analysis.trace import Trace
from tbdesk.features.traces.model import FlowPoint

_MAX_LAUNCHED = 50
_MAX_FLOWS = 20
_MAX_POINTS = 200


def launched_by(trace: Trace, span: int) -> list[int]:
    """Returns the first work that a runtime call launched, in order of time. A CUDA graph launches many kernels."""
    work = np.flatnonzero(trace.launches == span)
    return list(work[trace.starts[work].argsort(kind="stable")[:_MAX_LAUNCHED]].tolist())


def arrows_of(trace: Trace, span: int) -> list[tuple[int, int]]:
    """Returns pairs of spans: a launch and its kernel, or else the flows that begin or end in this span."""
    if trace.launches[span] >= 0:
        return [(int(trace.launches[span]), span)]
    if launched := launched_by(trace, span):
        return [(span, kernel) for kernel in launched]
    pairs: list[tuple[int, int]] = []
    for point in _points_bound_to(trace, span):
        spans = [bound_span(trace, other) for other in points_of_flow(trace, point)]
        pairs += pairwise(other for other in spans if other is not None)
    return [pair for pair in dict.fromkeys(pairs) if span in pair and pair[0] != pair[1]]


def points_of_flow(trace: Trace, point: int) -> list[int]:
    """Returns the points of the flow that `point` belongs to, from its start. An id may be used again after its end."""
    ends = trace.raw.flow_ends
    points = np.flatnonzero(ends.flows == ends.flows[point])
    is_start = ends.kinds[points] == FlowPoint.START
    if is_start.sum() > 1:
        order = np.lexsort((ends.kinds[points], ends.times[points]))
        points, uses = points[order], is_start[order].cumsum()
        points = points[uses == uses[points == point][0]]
    # The kind comes first, because the clocks of a host and a device may disagree a little.
    points = points[np.lexsort((ends.times[points], ends.kinds[points]))]
    first = max(0, int((points == point).argmax()) - _MAX_FLOWS // 2)
    return list(points[first : first + _MAX_FLOWS].tolist())


def bound_span(trace: Trace, point: int) -> int | None:
    """Returns the innermost span around a flow's point, or the next span to start if it asks for that and one does."""
    ends = trace.raw.flow_ends
    thread, time = int(ends.threads[point]), int(ends.times[point])
    if ends.kinds[point] == FlowPoint.END_AT_NEXT:
        spans = trace.spans_of(thread)
        following = int(spans.start + trace.starts[spans].searchsorted(time))
        if following < spans.stop:
            return following
    ending_here = None
    for row in reversed(trace.rows):
        if row.thread == thread and (index := int(row.starts.searchsorted(time, "right")) - 1) >= 0:
            span = int(row.spans[index])
            if trace.ends[span] > time:
                return span if ending_here is None or trace.starts[span] == time else ending_here
            if trace.ends[span] == time and ending_here is None:
                ending_here = span
    return ending_here


def _points_bound_to(trace: Trace, span: int) -> list[int]:
    ends, thread = trace.raw.flow_ends, int(trace.threads[span])
    previous_start = trace.starts[span - 1] if span > trace.spans_of(thread).start else np.iinfo(np.int64).min
    is_near = (ends.times >= trace.starts[span]) & (ends.times <= trace.ends[span])
    is_near |= (ends.kinds == FlowPoint.END_AT_NEXT) & (ends.times > previous_start) & (ends.times < trace.starts[span])
    points = np.flatnonzero(is_near & (ends.threads == thread))
    points = points[ends.times[points].argsort(kind="stable")[:_MAX_POINTS]]
    return [point for point in points.tolist() if bound_span(trace, point) == span][:_MAX_FLOWS]
