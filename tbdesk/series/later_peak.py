"""Finds how far a series goes on rising after a spike. This may read files."""

import math
from collections.abc import Iterable

import numpy as np

from tbdesk.model.chunks import Chunk

_MIN_FACTOR = 10


def later_peak(chunks: Iterable[Chunk], step: int, value: float) -> float | None:
    """Returns the highest finite value after the step, if it is far above `value`. May raise OSError."""
    peak = limit = _MIN_FACTOR * abs(value)
    for chunk in chunks:
        summary = chunk.summary
        if summary.high_step <= step or not summary.high > peak:
            continue
        if summary.low_step > step and math.isfinite(summary.high):
            peak = summary.high
        else:
            values = chunk.values()
            peak = float(values[(chunk.steps() > step) & np.isfinite(values)].max(initial=peak))
    return peak if peak > limit else None
