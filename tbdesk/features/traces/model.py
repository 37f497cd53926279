"""A profiler trace as columns. Times are whole nanoseconds since its first event."""

from collections.abc import Callable, Mapping
from enum import IntEnum
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]


class SpanRole(IntEnum):
    OTHER = 0
    OPERATOR = 1
    RANGE = 2
    """A named range of time, such as the optimizer's step."""
    STEP = 3
    INPUT = 4
    RUNTIME = 5
    KERNEL = 6
    COPY = 7
    FILL = 8
    NO_WORK = 9
    INSTANT = 10


ON_DEVICE = (SpanRole.KERNEL, SpanRole.COPY, SpanRole.FILL)
ON_HOST = (SpanRole.OPERATOR, SpanRole.RANGE, SpanRole.STEP, SpanRole.INPUT, SpanRole.RUNTIME)


class TraceThread(NamedTuple):
    process: str
    name: str
    pid: str
    tid: str
    device: str = ""
    """The name of the thread's accelerator, if its pid does not give one."""

    @property
    def device_name(self) -> str:
        return self.device or (f"GPU {self.pid}" if self.pid.isdigit() else self.pid.removeprefix("/device:"))


class SpanSite(NamedTuple):
    """The fields that many spans have in common."""

    name: str
    category: str
    thread: int
    role: SpanRole


class Spans(NamedTuple):
    sites: NDArray[np.int32]
    starts: Ints
    durations: Ints
    correlations: Ints
    """The id that links a kernel to its launch call, or -1."""
    events: Ints
    """The event numbers to pass to `RawTrace.arguments`."""

    def at(self, index: Any) -> "Spans":
        return Spans(*(column[index] for column in self))


class FlowPoint(IntEnum):
    START = 0
    STEP = 1
    END = 2
    END_AT_NEXT = 3
    """An end that belongs to the next span to start, and not to the span around it."""


class FlowEnds(NamedTuple):
    """The end points of flows, which are drawn as arrows between spans."""

    flows: Ints
    threads: NDArray[np.int32]
    times: Ints
    kinds: NDArray[np.int8]
    """Values of `FlowPoint`."""
    is_fwdbwd: NDArray[np.bool_]
    """Whether the flow joins an operator of the forward pass to its backward operator."""


class CounterSamples(NamedTuple):
    times: Ints
    values: NDArray[np.float64]


class CounterTrack(NamedTuple):
    """One series of a counter, with the process that wrote it."""

    pid: str
    process: str
    name: str
    samples: CounterSamples


class RankInfo(NamedTuple):
    number: int
    world_size: int | None


class CollectiveTag(NamedTuple):
    """A kernel's arguments `Collective name`, `Process Group Name` and `Seq`."""

    name: str | None = None
    group: str | None = None
    sequence: int | None = None


class RawTrace(NamedTuple):
    format: str
    threads: list[TraceThread]
    """The threads in display order."""
    sites: list[SpanSite]
    spans: Spans
    flow_ends: FlowEnds
    memory: dict[str, dict[str, CounterSamples]]
    """The keys are `<Device Type>:<Device Id>`, and then the process."""
    counters: dict[str, dict[str, CounterSamples]]
    origin: int | None
    """The time of the first event in nanoseconds since 1970, or None if that is unknown."""
    arguments: Callable[[int], dict[str, Any]]
    facts: dict[str, Any]
    """Counts that depend on the format, for the JSON summary."""
    problems: list[str]
    notes: list[str]
    """What was assumed or left out, although nothing is damaged."""
    rank: RankInfo | None = None
    clock_start: int = 0
    """The time of the first event in nanoseconds on the file's own clock, even if that clock is not Unix time."""
    collective_tags: Mapping[int, CollectiveTag] = MappingProxyType({})
    """The keys are event numbers."""
    counter_tracks: tuple[CounterTrack, ...] = ()


class TraceError(Exception):
    pass
