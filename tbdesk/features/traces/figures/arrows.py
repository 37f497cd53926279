"""Draws arrows between spans. An end that is out of view becomes a label, so that no other span is taken for it."""

import math
from collections.abc import Iterator

import numpy as np

from tbdesk.charts.clipping import Box, clip_line
from tbdesk.charts.palette import ALARM
from tbdesk.charts.shapes import BarLabels, Boxes, Markers, Polyline, Shape, Symbol
from tbdesk.model.colours import custom_colour_slot

Point = tuple[float, float]

_LABEL_SLOT = custom_colour_slot("#fff5f5")
_LABEL_HEIGHT = 19
_LETTER_WIDTH = 6.2
_DISTANCE = 20
_HEAD_LENGTH = 9


def arrow(start: Point, end: Point, box: Box) -> Iterator[Shape]:
    angle = math.atan2(start[1] - end[1], start[0] - end[0])
    head_angles = np.array([angle - 0.4, angle + 0.4])
    head_x, head_y = end[0] + _HEAD_LENGTH * np.cos(head_angles), end[1] + _HEAD_LENGTH * np.sin(head_angles)
    x = np.array([start[0], end[0], head_x[0], end[0], head_x[1]])
    y = np.array([start[1], end[1], head_y[0], end[1], head_y[1]])
    line = clip_line(x, y, np.arange(5) < 4, box)
    if len(line[0]) > 1:
        yield Polyline(*line, ALARM, faint=False)
    yield Markers(x[:1], y[:1], Symbol.DOT, ALARM)


def labelled_arrow(point: Point, text: str, is_incoming: bool, box: Box) -> Iterator[Shape]:
    """The label of an incoming arrow goes above the span and to its left, and that of an outgoing one opposite."""
    x, y = point
    width = min(_LETTER_WIDTH * len(text) + 10, box.right - box.left)
    fits_above = y - _DISTANCE - _LABEL_HEIGHT >= box.top
    fits_below = y + _DISTANCE + _LABEL_HEIGHT <= box.bottom
    is_above = fits_above if is_incoming else not fits_below
    top = y - _DISTANCE - _LABEL_HEIGHT if is_above else y + _DISTANCE
    bottom = top + _LABEL_HEIGHT
    left = max(box.left, min(x - width if is_incoming else x, box.right - width))
    right = left + width
    anchor_x = x - _DISTANCE if is_incoming else x + _DISTANCE
    anchor = min(max(anchor_x, left + 6), right - 6), bottom if is_above else top
    yield Boxes(np.array([left]), np.array([top]), np.array([right]), np.array([bottom]), _LABEL_SLOT)
    corners = np.array([left, right, right, left, left]), np.array([top, top, bottom, bottom, top])
    yield Polyline(*corners, np.arange(5) < 4, ALARM, faint=False)
    yield BarLabels([left + 2], [right], (top + bottom) / 2, [text], [False])
    yield from arrow(anchor, point, box) if is_incoming else arrow(point, anchor, box)
