"""Finds where an arrow key takes the pointer: to the next point of a line, the next line, or the next item."""

import math
from collections.abc import Callable, Iterator
from itertools import groupby

from tbdesk.charts.clipping import Box
from tbdesk.charts.figure import Figure, Pick
from tbdesk.charts.hover import Hover, HoverEntry
from tbdesk.charts.scale import Frame

Pixel = tuple[float, float]
Direction = tuple[int, int]

_FINE_SEARCH_PIXELS = 12
_COARSE_SEARCH_STEP = 3


def pixel_of(figure: Figure, frame: Frame, entry: HoverEntry) -> Pixel:
    """A value that the axis cannot show, such as NaN, is marked at the top."""
    box, y = frame.box, figure.frame_for(entry.layer, frame).y.pixel(entry.sample.drawn)
    return frame.x.pixel(entry.sample.x), box.top if math.isnan(y) else min(max(y, box.top), box.bottom)


def next_point(figure: Figure, frame: Frame, hover: Hover, start: Pixel, direction: Direction) -> Pixel | None:
    """Left and right follow the nearest line. Up and down go to another line at the same x."""
    right, down = direction
    if down:
        current_y = pixel_of(figure, frame, hover.nearest)[1]
        pixels = (pixel_of(figure, frame, entry) for entry in hover.entries[: hover.present])
        return min((one for one in pixels if (one[1] - current_y) * down > 0), key=lambda p: p[1] * down, default=None)
    layer, current = hover.nearest
    for x, _ in _pixels_towards(frame.box, start, direction):
        sample = layer.nearest(frame.x.value(x), current.drawn)
        if sample and (sample.x - current.x) * right > 0:
            return pixel_of(figure, frame, HoverEntry(layer, sample))
    return None


def next_item(pick: Callable[[Pixel], Pick | None], box: Box, start: Pixel, direction: Direction) -> Pixel | None:
    """Returns the middle of the next cell, bar or dot that lies straight in this direction."""
    current = pick(start)
    for item, item_pixels in groupby(_pixels_towards(box, start, direction), key=pick):
        if item is not None and item != current:
            pixels = list(item_pixels)
            return pixels[len(pixels) // 2]
    return None


def _pixels_towards(box: Box, start: Pixel, direction: Direction) -> Iterator[Pixel]:
    """Ends at the edge of the box. Far from the start it skips pixels, as each look into a large chart takes time."""
    (x, y), (right, down) = start, direction
    distance = 1
    while box.left <= x + right * distance <= box.right and box.top <= y + down * distance <= box.bottom:
        yield x + right * distance, y + down * distance
        distance += 1 if distance < _FINE_SEARCH_PIXELS else _COARSE_SEARCH_STEP
