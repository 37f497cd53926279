"""What a memory trace needs at its peak, on average, and between iterations."""

from typing import NamedTuple

import numpy as np

from tbdesk.features.jobs.model import MemoryTrace
from tbdesk.model.caching import once_for_each

_SLACK = 1e-9  # Seconds. An event on the window's edge is inside it, however the arithmetic rounds.


class MemoryFigures(NamedTuple):
    persistent: float | None
    average: float | None
    peak: float | None


@once_for_each
def memory_figures(trace: MemoryTrace) -> MemoryFigures:
    """The first two are of the steady state: from 50% to 90% of the time after the first peak."""
    if not len(trace):
        return MemoryFigures(None, None, None)
    seconds, top = trace.seconds, int(trace.used.argmax())
    peak, later = float(trace.used[top]), int(seconds.searchsorted(seconds[top], "right"))
    if later < len(seconds):
        end, length = seconds[-1], seconds[-1] - seconds[later]
        window = slice(*seconds.searchsorted([end - 0.5 * length - _SLACK, end - 0.1 * length + _SLACK]))
        times, used = seconds[window], trace.used[window]
        if len(times) and times[-1] > times[0]:
            average = float((used[:-1] * np.diff(times)).sum() / (times[-1] - times[0]))
            return MemoryFigures(float(used.min()), average, peak)
    return MemoryFigures(None, None, peak)
