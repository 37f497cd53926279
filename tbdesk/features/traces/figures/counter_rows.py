"""Draws a counter in one row of the timeline, under the heading of its process."""

import numpy as np

from tbdesk.charts.clipping import Box
from tbdesk.charts.shapes import Raster
from tbdesk.features.traces.model import CounterSamples
from tbdesk.series.reduction import Floats

_LEVELS = 32


def counter_value(samples: CounterSamples, time: float) -> float | None:
    """A value holds until the next one. There is none before the first."""
    index = int(samples.times.searchsorted(np.int64(min(max(time, -1), 2.0**62)), "right")) - 1
    return float(samples.values[index]) if index >= 0 else None


def counter_bars(samples: CounterSamples, edges: Floats, end: int, box: Box, slot: int) -> Raster:
    """Each column shows its highest value, so that no spike is lost. The row's top is the counter's maximum."""
    times, values = samples
    bounds = times.searchsorted(edges.astype(np.int64), "right")
    highest = values[(bounds[:-1] - 1).clip(0)]
    has_samples = bounds[1:] > bounds[:-1]
    if has_samples.any():
        inside = np.maximum.reduceat(values[: bounds[-1]], bounds[:-1][has_samples])
        highest[has_samples] = np.maximum(highest[has_samples], inside)
    # The values are halved, so that their difference cannot overflow.
    low, high = min(0, values.min() / 2), max(0, values.max() / 2)
    heights = 1 + np.round((highest / 2 - low) / ((high - low) or 1) * (_LEVELS - 1))
    heights[(bounds[1:] == 0) | (edges[:-1] > end)] = 0
    return Raster(box, (np.arange(_LEVELS, 0, -1)[:, np.newaxis] <= heights).astype(np.uint8), (slot,))
