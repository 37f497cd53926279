"""A profiler trace, as columns. Times are whole nanoseconds from its first event."""

from collections.abc import Callable
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]


class SpanRole(IntEnum):
    OTHER = 0
    OPERATOR = 1
    RANGE = 2
    """A named stretch, such as the optimizer's."""
    STEP = 3
    INPUT = 4
    RUNTIME = 5
    KERNEL = 6
    COPY = 7
    FILL = 8
    NO_WORK = 9
    INSTANT = 10


class TraceThread(NamedTuple):
    process: str
    name: str
    pid: str
    tid: str


class SpanSite(NamedTuple):
    """What many spans have in common."""

    name: str
    category: str
    thread: int
    role: SpanRole


class Spans(NamedTuple):
    sites: NDArray[np.int32]
    starts: Ints
    durations: Ints
    correlations: Ints
    """What ties a kernel to its launch; -1 for none."""
    events: Ints
    """For `RawTrace.arguments`."""

    def at(self, index: Any) -> "Spans":
        return Spans(*(column[index] for column in self))


class FlowEnds(NamedTuple):
    """The ends of flows."""

    flows: Ints
    threads: NDArray[np.int32]
    times: Ints


class CounterSamples(NamedTuple):
    times: Ints
    values: NDArray[np.float64]


class RawTrace(NamedTuple):
    format: str
    threads: list[TraceThread]
    """In the order in which they are shown."""
    sites: list[SpanSite]
    spans: Spans
    arrows: FlowEnds
    memory: dict[str, CounterSamples]
    """By `<Device Type>:<Device Id>`."""
    counters: dict[str, dict[str, CounterSamples]]
    origin: int | None
    """Its first event, in nanoseconds since 1970, if that is known."""
    arguments: Callable[[int], dict[str, Any]]
    facts: dict[str, Any]
    troubles: list[str]


class TraceError(Exception):
    pass
