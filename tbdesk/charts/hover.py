"""Finds the points under the mouse pointer."""

import math
from typing import NamedTuple

from tbdesk.charts.figure import Figure, Layer, Sample
from tbdesk.charts.lines import LineLayer
from tbdesk.charts.long_lines import read_hovered
from tbdesk.charts.scale import Frame

_SNAP_WIDTH = 3
_MIN_SNAP_GAIN = 10
_MARK_WIDTH = 6
_MAX_LINES_TO_SNAP = 100


class HoverEntry(NamedTuple):
    layer: Layer
    sample: Sample


class Hover(NamedTuple):
    entries: list[HoverEntry]
    """The lines that reach the pointer's x, highest first. Then the other lines, also highest first."""
    nearest: HoverEntry
    present: int
    """The number of entries whose lines reach the pointer's x."""
    remark: str = ""


def samples_at(figure: Figure, x: float, y: float) -> list[HoverEntry]:
    return [HoverEntry(layer, sample) for layer in figure.layers if (sample := layer.nearest(x, y))]


def hover_at(figure: Figure, frame: Frame, pixel_x: float, pixel_y: float) -> Hover | None:
    def distance(entry: HoverEntry, value: float) -> float:
        pixel = figure.frame_for(entry.layer, frame).y.pixel(value)
        dx = frame.x.pixel(entry.sample.x) - pixel_x
        if math.isnan(pixel):  # Its cross is at the top. Anywhere else, a line is more likely meant.
            dy = 0 if is_at_top and abs(dx) <= _MARK_WIDTH else bottom - top
        else:
            dy = min(max(pixel, top), bottom) - pixel_y
        return math.hypot(dx, dy)

    top, bottom = frame.y.end, frame.y.start
    is_at_top = abs(pixel_y - top) <= _MARK_WIDTH
    y = frame.y.value(pixel_y)
    entries = samples_at(figure, frame.x.value(pixel_x), y)
    if not entries:
        return None
    nearest = min(entries, key=lambda entry: distance(entry, entry.sample.drawn))
    if len(entries) <= _MAX_LINES_TO_SNAP:
        # Thousands of points may share a pixel. If a spike among them is closer to the pointer, snap to the spike.
        width = _MARK_WIDTH if is_at_top else _SNAP_WIDTH
        around = frame.x.between(pixel_x - width, pixel_x + width)
        peaks = [
            HoverEntry(layer, peak) for layer in figure.layers for peak in layer.extremes((around.low, around.high))
        ]
        peak = min(peaks, key=lambda entry: distance(entry, entry.sample.value), default=nearest)
        if distance(peak, peak.sample.value) + _MIN_SNAP_GAIN < distance(nearest, nearest.sample.drawn):
            nearest = peak
        read_hovered(figure, nearest.sample.x)
        others = samples_at(figure, nearest.sample.x, y)
        entries = [nearest if entry.layer is nearest.layer else entry for entry in others]
    entries.sort(key=lambda entry: -math.inf if math.isnan(entry.sample.drawn) else -entry.sample.drawn)
    x = nearest.sample.x
    present, absent = [], []
    for entry in entries:
        x_range = entry.layer.x_range
        if x_range and x_range[0] <= x <= x_range[1]:
            present.append(entry)
        else:
            absent.append(entry)
    near = frame.x.between(pixel_x - _MARK_WIDTH, pixel_x + _MARK_WIDTH)
    is_restart = isinstance(nearest.layer, LineLayer) and nearest.layer.restarts_within((near.low, near.high))
    return Hover(present + absent, nearest, len(present), "◇ Restarted here" if is_restart else "")
