"""Finds the operator and the Python stack that caused a span."""

import re
from typing import NamedTuple

import numpy as np

from tbdesk.features.traces.analysis.flows import bound_span, points_of_flow
from tbdesk.features.traces.analysis.trace import Trace
from tbdesk.features.traces.model import ON_DEVICE, FlowPoint, SpanRole

_PYTHON_CALL = "python_function"
_FRAME = re.compile(r"(.{1,1000}?)\([0-9]+\): ")
# The profiler removes the folder of installed packages from most paths, so PyTorch's own files start with `torch/`.
_LIBRARY_FILE = re.compile(r"^torch[/\\]|^<|(?:site|dist)-packages[/\\]")
_MAX_CALLERS = 1000


class Callers(NamedTuple):
    """The spans around a span on its thread, innermost first."""

    operators: list[int]
    ranges: list[int]
    frames: list[int]


class SpanCause(NamedTuple):
    callers: Callers
    """Those of the span, or of its launch if it ran on a device."""
    forward: int | None
    """In the backward pass, the operator of the forward pass that the span belongs to."""
    forward_callers: Callers


def cause_of(trace: Trace, span: int) -> SpanCause:
    nobody = Callers([], [], [])
    if trace.launches[span] >= 0:
        span = int(trace.launches[span])
    elif trace.roles[span] in ON_DEVICE:
        return SpanCause(nobody, None, nobody)
    callers = _callers_of(trace, span)
    own = [span] if trace.roles[span] == SpanRole.OPERATOR else []
    forward = _forward_operator(trace, own + callers.operators)
    return SpanCause(callers, forward, nobody if forward is None else _callers_of(trace, forward))


def has_python_calls(trace: Trace) -> bool:
    return any(site.category == _PYTHON_CALL for site in trace.raw.sites)


def users_frame(trace: Trace, frames: list[int]) -> int | None:
    """Returns the innermost frame that names a file outside PyTorch and other installed packages."""
    for span in frames:
        match = _FRAME.match(trace.names[trace.name_codes[span]])
        if match and not _LIBRARY_FILE.search(match[1]):
            return span
    return None


def _callers_of(trace: Trace, span: int) -> Callers:
    # Spans are sorted by start and then with the longer first, so those around a span come before it.
    first = trace.spans_of(int(trace.threads[span])).start
    ends = trace.ends[first:span]
    around = first + np.flatnonzero(ends > trace.starts[span] + (trace.ends[span] - trace.starts[span]) // 2)
    # Of spans with the same times, the file may list the inner one first.
    twins = np.arange(span + 1, min(span + _MAX_CALLERS, trace.spans_of(int(trace.threads[span])).stop))
    twins = twins[(trace.starts[twins] == trace.starts[span]) & (trace.ends[twins] == trace.ends[span])]
    if trace.roles[span] == SpanRole.RUNTIME:
        around = np.r_[around, twins]
    callers = Callers([], [], [])
    for other in around[::-1][:_MAX_CALLERS].tolist():
        if trace.raw.sites[trace.raw.spans.sites[other]].category == _PYTHON_CALL:
            callers.frames.append(other)
        elif trace.roles[other] == SpanRole.OPERATOR:
            callers.operators.append(other)
        elif trace.roles[other] in (SpanRole.RANGE, SpanRole.STEP, SpanRole.INPUT):
            callers.ranges.append(other)
    return callers


def _forward_operator(trace: Trace, operators: list[int]) -> int | None:
    """Follows the first `fwdbwd` flow that ends in the innermost of `operators` that has one."""
    if not operators:
        return None
    ends = trace.raw.flow_ends
    points = np.flatnonzero(
        ends.is_fwdbwd & (ends.kinds >= FlowPoint.END) & (ends.threads == trace.threads[operators[0]])
    )
    points = points[ends.times[points].argsort(kind="stable")]
    times = ends.times[points]
    for operator in operators:
        index = int(times.searchsorted(trace.starts[operator]))
        if index < len(points) and times[index] < trace.ends[operator]:
            start = points_of_flow(trace, int(points[index]))[0]
            return _operator_starting_at(trace, start) if ends.kinds[start] == FlowPoint.START else None
    return None


def _operator_starting_at(trace: Trace, point: int) -> int | None:
    """The flow starts together with the forward operator. With coarse times, so may the first call inside that."""
    span = bound_span(trace, point)
    time = trace.raw.flow_ends.times[point]
    while span and trace.threads[span - 1] == trace.threads[span] and trace.starts[span - 1] == time:
        if trace.roles[span] == SpanRole.OPERATOR:
            break
        span -= 1
    return span
