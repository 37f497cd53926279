"""Finds a place for the legend inside a saved chart, where nothing is drawn. Any thread may call this."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtGui import QImage, QPainter

from tbdesk.charts.clipping import Box
from tbdesk.charts.free_space import InkMap, encloses
from tbdesk.charts.page_layout import ChartPlace
from tbdesk.charts.picture import LegendPlace
from tbdesk.charts.scale import Frame
from tbdesk.ui.charts.page_charts import PageChart
from tbdesk.ui.charts.pens import PaintStyle, PaintTarget
from tbdesk.ui.theme import LIGHT
from tbdesk.workspace.charts import Limits

_INSET = 6
_CLEARANCE = 3
_MAX_MAP_SIDE = 2000
_SHARES_FOR_THE_LEGEND = (0.1, 0.2, 0.3, 0.4, 0.5)
"""The parts of the plot's height that the data may give up, to free the corner that the user named."""
_CORNERS = {
    LegendPlace.UPPER_RIGHT: (1, 0),
    LegendPlace.UPPER_LEFT: (0, 0),
    LegendPlace.LOWER_RIGHT: (1, 1),
    LegendPlace.LOWER_LEFT: (0, 1),
}
"""How far each is to the right and down, from 0 to 1."""
_SIDES = ((1, 0.5), (0, 0.5), (0.5, 0), (0.5, 1), (1, 0.25), (1, 0.75), (0, 0.25), (0, 0.75))


class LegendShape(NamedTuple):
    rows: int
    width: float
    height: float


class InnerLegend(NamedTuple):
    box: Box
    rows: int


def find_inner_place(
    chart: PageChart, place: ChartPlace, margin: float, shapes: Sequence[LegendShape], wanted: LegendPlace
) -> InnerLegend | None:
    """Takes the first of `shapes` that fits. To free a corner that the user named, it may lengthen the y axis."""
    if chart.is_scene:
        return None
    ink, frame = _ink_of(chart, place, margin)
    anchors = [_CORNERS[wanted]] if wanted in _CORNERS else [*_CORNERS.values(), *_SIDES]
    found = _free_place(ink, frame.box, shapes, anchors)
    if found or wanted not in _CORNERS or not chart.can_lengthen_y:
        return found
    y, is_upper = frame.y, _CORNERS[wanted][1] == 0
    for share in _SHARES_FOR_THE_LEGEND:
        added = (y.start - y.end) * share / (1 - share)
        longer = y.between(y.start, y.end - added) if is_upper else y.between(y.start + added, y.end)
        chart.set_y_limits(Limits(longer.low, longer.high))
        ink, frame = _ink_of(chart, place, margin)
        if found := _free_place(ink, frame.box, shapes, anchors):
            return found
    chart.set_y_limits(Limits())
    return None


def _free_place(
    ink: InkMap, plot: Box, shapes: Sequence[LegendShape], anchors: Sequence[tuple[float, float]]
) -> InnerLegend | None:
    room = Box(plot.left + _INSET, plot.top, plot.right, plot.bottom - _INSET)
    for rows, width, height in shapes:
        for across, down in anchors:
            left = room.left + across * (room.right - room.left - width)
            top = room.top + down * (room.bottom - room.top - height)
            box = Box(left, top, left + width, top + height)
            if encloses(room.grown(0.01), box) and not ink.covered(box.grown(_CLEARANCE)):
                return InnerLegend(box, rows)
    return None


def _ink_of(chart: PageChart, place: ChartPlace, margin: float) -> tuple[InkMap, Frame]:
    """Paints the chart without its grid. This finds lines, bands, markers, bars and labels alike."""
    scale = min(1, _MAX_MAP_SIDE / max(place.width, place.plot_height))
    width, height = math.ceil(place.width * scale), math.ceil(place.plot_height * scale) + 1
    image = QImage(width, height, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(0)
    paint_style = PaintStyle(LIGHT._replace(grid="transparent"), PaintTarget.BITMAP, scale, 1.4, is_draft=True)
    with QPainter(image) as painter:
        painter.scale(scale, scale)
        painter.translate(-place.left, -place.plot_top)
        _, frame = chart.paint(painter, place, margin, paint_style)
    is_drawn = np.frombuffer(image.constBits(), np.uint32).reshape(height, width) != 0
    return InkMap(is_drawn, place.left, place.plot_top, 1 / scale), frame
