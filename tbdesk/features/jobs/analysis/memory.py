"""The peak, average and persistent (between iterations) memory use of a trace."""

from typing import NamedTuple

import numpy as np

from tbdesk.features.jobs.model import MemoryTrace
from tbdesk.model.caching import cached_per_object
from tbdesk.series.reduction import Floats

_PIECE = 1 << 18
_TOLERANCE = 1e-9  # Seconds. Keeps an event on the window's edge inside the window, despite rounding errors.


class MemoryFigures(NamedTuple):
    persistent: float | None
    average: float | None
    peak: float | None


@cached_per_object
def memory_figures(trace: MemoryTrace) -> MemoryFigures:
    """Persistent and average use are measured in the steady state: from 50% to 90% of the time after the first peak."""
    if not len(trace):
        return MemoryFigures(None, None, None)
    seconds = trace.seconds
    peak_index = int(trace.used.argmax())
    peak = float(trace.used[peak_index])
    after_peak = int(seconds.searchsorted(seconds[peak_index], "right"))
    if after_peak < len(seconds):
        end, length = seconds[-1], seconds[-1] - seconds[after_peak]
        window = slice(*seconds.searchsorted([end - 0.5 * length - _TOLERANCE, end - 0.1 * length + _TOLERANCE]))
        times, used = seconds[window], trace.used[window]
        if len(times) and times[-1] > times[0]:
            return MemoryFigures(float(used.min()), _area(times, used) / float(times[-1] - times[0]), peak)
    return MemoryFigures(None, None, peak)


def _area(times: Floats, used: Floats) -> float:
    """Each value holds until the next time. This works in pieces, as a trace may fill most of the memory."""
    pieces = (slice(start, start + _PIECE + 1) for start in range(0, len(times), _PIECE))
    return sum(float((used[piece][:-1] * np.diff(times[piece])).sum()) for piece in pieces)
