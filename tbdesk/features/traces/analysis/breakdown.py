"""How a device spends its time, from the start of its first work to the end of its last. Steps play no part."""

from typing import Any, NamedTuple

import numpy as np

from tbdesk.features.traces.analysis.trace import Trace
from tbdesk.features.traces.analysis.work import Intervals, gaps_of, intervals_of, split_time, work_of
from tbdesk.features.traces.model import SpanRole
from tbdesk.model.caching import cached_per_object


class IdleCauses(NamedTuple):
    input: int
    host: int
    launch: int
    other: int
    """The work was queued, but something held it up."""
    unknown: int


class TimeBreakdown(NamedTuple):
    """Times are nanoseconds. Compute, exposed communication, memory and idle time add up to the window."""

    start: int
    window: int
    compute: int
    communication: int
    exposed_communication: int
    memory: int
    idle_causes: IdleCauses
    has_device: bool

    @property
    def idle(self) -> int:
        return sum(self.idle_causes)

    @property
    def overlap_percent(self) -> float | None:
        """How much of the communication is hidden behind compute."""
        return 100 * (1 - self.exposed_communication / self.communication) if self.communication else None

    def as_json(self) -> dict[str, Any]:
        return {
            "compute_us": self.compute / 1000,
            "communication_us": self.communication / 1000,
            "exposed_communication_us": self.exposed_communication / 1000,
            "idle_us": self.idle / 1000,
            "overlap_percent": self.overlap_percent,
            "memory_us": self.memory / 1000,
            "window_us": self.window / 1000,
            **{f"idle_{cause}_us": time / 1000 for cause, time in self.idle_causes._asdict().items()},
        }


@cached_per_object
def breakdown_of(trace: Trace) -> TimeBreakdown:
    work, gaps = work_of(trace), gaps_of(trace)
    starts, ends = intervals_of(trace, work.spans)
    start, end = (int(starts.min()), int(ends.max())) if len(starts) else (0, 0)
    window = Intervals(np.array([start]), np.array([end]))
    classes = [intervals_of(trace, spans) for spans in (work.compute, work.communication, work.memory)]
    loader = intervals_of(trace, trace.spans_with([SpanRole.INPUT]))
    times = split_time(window, [*classes, gaps.unknown, gaps.launching, gaps.held_up, loader])
    compute, exposed, memory, unknown, launch, other, waiting, host = (int(time[0]) for time in times)
    communication = int(split_time(window, classes[1:2])[0][0])
    causes = IdleCauses(waiting, host, launch, other, unknown)
    return TimeBreakdown(start, end - start, compute, communication, exposed, memory, causes, work.has_device)
