"""What the pointer is pointing at."""

import math
from typing import NamedTuple

from tbdesk.charts.figure import Figure, Layer, Sample
from tbdesk.charts.lines import LineLayer
from tbdesk.charts.scale import Frame

_SNAP_WIDTH = 3
_SNAP_GAIN = 10
_MARK_WIDTH = 6
_MOST_SNAPPED = 100


class HoverEntry(NamedTuple):
    layer: Layer
    sample: Sample


class Hover(NamedTuple):
    entries: list[HoverEntry]
    """Highest first, and then likewise the lines that end before the pointer or begin after it."""
    nearest: HoverEntry
    present: int
    """How many come before those."""
    remark: str = ""


def samples_at(figure: Figure, x: float, y: float) -> list[HoverEntry]:
    return [HoverEntry(layer, sample) for layer in figure.layers if (sample := layer.nearest(x, y))]


def hover_at(figure: Figure, frame: Frame, pixel_x: float, pixel_y: float) -> Hover | None:
    def distance(entry: HoverEntry, value: float) -> float:
        down = figure.frame_for(entry.layer, frame).y.pixel(value)
        down = frame.y.start - frame.y.end if math.isnan(down) else min(max(down, frame.y.end), frame.y.start) - pixel_y
        return math.hypot(frame.x.pixel(entry.sample.x) - pixel_x, down)

    y = frame.y.value(pixel_y)
    if not (entries := samples_at(figure, frame.x.value(pixel_x), y)):
        return None
    nearest = min(entries, key=lambda entry: distance(entry, entry.sample.drawn))
    if len(entries) <= _MOST_SNAPPED:
        # Thousands of points may share a pixel. If one of them sticks out towards the pointer, that is the one meant.
        around = frame.x.between(pixel_x - _SNAP_WIDTH, pixel_x + _SNAP_WIDTH)
        peaks = [
            HoverEntry(layer, peak) for layer in figure.layers for peak in layer.extremes((around.low, around.high))
        ]
        peak = min(peaks, key=lambda entry: distance(entry, entry.sample.value), default=nearest)
        if distance(peak, peak.sample.value) + _SNAP_GAIN < distance(nearest, nearest.sample.drawn):
            nearest = peak
        others = samples_at(figure, nearest.sample.x, y)
        entries = [nearest if entry.layer is nearest.layer else entry for entry in others]
    entries.sort(key=lambda entry: -math.inf if math.isnan(entry.sample.drawn) else -entry.sample.drawn)
    x = nearest.sample.x
    here = [entry for entry in entries if (reach := entry.layer.x_range) and reach[0] <= x <= reach[1]]
    present = {id(entry) for entry in here}
    near = frame.x.between(pixel_x - _MARK_WIDTH, pixel_x + _MARK_WIDTH)
    is_restart = isinstance(nearest.layer, LineLayer) and nearest.layer.restarts_within((near.low, near.high))
    absent = [entry for entry in entries if id(entry) not in present]
    return Hover(here + absent, nearest, len(here), "◇ Restarted here" * is_restart)
