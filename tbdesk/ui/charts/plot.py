"""Paints a figure's axes and layers, for the screen and for files alike. Any thread may call this."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QFontMetricsF, QPainter

from tbdesk.charts.figure import Axis, Figure, Unit
from tbdesk.charts.limits import from_zero_if_near, right_scale, x_scale, y_scale
from tbdesk.charts.long_lines import add_detail
from tbdesk.charts.numbers import local_time
from tbdesk.charts.scale import Frame, Scale, make_frame
from tbdesk.charts.ticks import ticks
from tbdesk.model.pausing import Pausable
from tbdesk.ui.charts import slanted_ticks
from tbdesk.ui.charts.annotations import paint_annotations
from tbdesk.ui.charts.axes import (
    AXIS_GAP,
    fixed_ticks,
    paint_axes,
    paint_axis_labels,
    paint_right_axis,
    ticks_to_slant,
    y_ticks_of,
)
from tbdesk.ui.charts.bundles import LayerBundles, paint_layers
from tbdesk.ui.charts.colour_bar import colour_bar_width, paint_colour_bar
from tbdesk.ui.charts.legend_rows import LegendRows, own_entries
from tbdesk.ui.charts.pens import PaintStyle, PaintTarget
from tbdesk.ui.charts.text import chart_font, fitted, wrapped
from tbdesk.workspace.charts import ChartView


class SharedX(NamedTuple):
    """How a chart of a saved picture lines up with those above and below it."""

    margin: float = 0
    """The least room left of the plot."""
    has_ticks: bool = True
    has_y_ticks: bool = True


_NOT_SHARED = SharedX()


def height_above(notes: Sequence[str], metrics: QFontMetricsF, width: float) -> float:
    """Returns how far below the top of its area a saved chart's plot starts, if it has no subtitle or legend."""
    line = metrics.height()
    note_lines = sum(len(wrapped(note, metrics, width - 4, 2)) for note in notes)
    return note_lines * line + _top_gap(line, False)


def heights_below(x: Axis, metrics: QFontMetricsF) -> tuple[float, float]:
    """Returns the heights of the x ticks and of the x label in a saved chart."""
    return metrics.height() + AXIS_GAP, metrics.height() + AXIS_GAP + 4 if x.label else 2


def left_margin(y: Axis, scale: Scale, metrics: QFontMetricsF, width: float) -> float:
    """Returns the room left of the plot in a saved chart of this `width`."""
    line = metrics.height()
    widest = y_ticks_of(y, scale, metrics, width, on_screen=False)[2]
    return (line + AXIS_GAP if y.label else 0) + max(widest, 2 * line) + AXIS_GAP


def _top_gap(line: float, on_screen: bool) -> float:
    """The highest tick label reaches above the plot."""
    return line / 2 + (4 if on_screen else 0)


def paint_plot(
    painter: QPainter,
    area: QRectF,
    figure: Figure,
    view: ChartView,
    paint_style: PaintStyle,
    fixed_frame: Frame | None = None,
    shared: SharedX = _NOT_SHARED,
    bundles: LayerBundles | None = None,
) -> Pausable[Frame]:
    """Saved pictures get axis labels; on screen the controls already say what the axes are.

    If `fixed_frame` is given, its y ranges are kept. `bundles` keeps what it can for the next picture of the chart.
    """
    on_screen = paint_style.target is PaintTarget.SCREEN
    x = x_scale(figure, view)
    if figure.x.is_step and not on_screen:
        x = from_zero_if_near(x, view)
    yield from add_detail(figure, x, math.ceil(area.width() * paint_style.density))
    y = fixed_frame.y if fixed_frame else (yield from y_scale(figure, view, x))
    right = fixed_frame.right if fixed_frame else (yield from right_scale(figure, view, x, y))
    paint_style = paint_style.for_layers(len(figure.layers))._replace(style=figure.style)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setFont(chart_font(paint_style.target))
    metrics = QFontMetricsF(painter.font())
    line = metrics.height()
    if on_screen:
        x_room, y_room = (line + 2 if axis.is_named_on_screen else 0 for axis in (figure.x, figure.y))
    else:
        x_room, y_room = (line + AXIS_GAP if axis.label else 0 for axis in (figure.x, figure.y))

    for subtitle in wrapped(figure.subtitle, metrics, area.width() - 4, 1):
        painter.setPen(QColor(paint_style.theme.muted))
        painter.drawText(QPointF(area.left() + 4, area.top() + metrics.ascent()), subtitle)
        area = area.adjusted(0, line + 1, 0, 0)
    if figure.scene:
        area = area.adjusted(4, _paint_notes(painter, area, figure, paint_style) + 4, -4, -2)
        yield from figure.scene.paint(painter, area, view, paint_style)
        x, y = Scale(0, 1, False, area.left(), area.right() + 1), Scale(0, 1, False, area.top(), area.bottom() + 1)
        return make_frame(x, y, 0, False)
    if entries := own_entries(figure):
        room = area.width(), int(area.height() / 3 / (line + 1))
        legend = LegendRows(entries, metrics, room, lambda text: fitted(text, metrics, room[0] / 2))
        legend.paint(painter, area.topLeft(), paint_style)
        area = area.adjusted(0, legend.height, 0, 0)
    if on_screen and figure.x.unit is Unit.CLOCK and (start := local_time(x.low)):
        painter.setPen(QColor(paint_style.theme.muted))
        painter.drawText(QPointF(area.left() + 4, area.top() + metrics.ascent()), f"From {start:%Y-%m-%d}")
        area = area.adjusted(0, line, 0, 0)
    top = area.top() + _paint_notes(painter, area, figure, paint_style) + _top_gap(line, on_screen)
    if on_screen:
        bottom = area.bottom() - line - AXIS_GAP - x_room
    else:
        bottom = area.bottom() - (sum(heights_below(figure.x, metrics)) if shared.has_ticks else 0)
    y = y._replace(start=round(max(bottom, top + 10)), end=round(top))
    y, y_ticks, widest = y_ticks_of(figure.y, y, metrics, area.width(), on_screen)
    if right:
        right = right._replace(start=y.start, end=y.end)
    right_ticks = ticks(right, Unit.NUMBER, 2.8 * line, lambda _: 1.3 * line) if right else []
    right_room = max((metrics.horizontalAdvance(tick.label) + y_room for tick in right_ticks), default=0)
    right_room += colour_bar_width(figure.colour_bar, metrics)
    # A minimum width keeps most charts' axes in line with each other.
    left = (
        area.left() + y_room + max(widest, min((3.4 if figure.has_legend else 2) * line, area.width() / 2)) + AXIS_GAP
    )
    if (indent := area.left() + shared.margin - left) > 0:
        area, left = area.adjusted(indent, 0, 0, 0), left + indent
    x = x._replace(start=round(left), end=round(max(area.right() - 10 - right_room, left + 10)))
    if figure.x.ticks is not None:
        x_ticks = fixed_ticks(figure.x, x, 2.5 * line, lambda text, room: fitted(text, metrics, room - 6))
    else:
        x_ticks = ticks(x, figure.x.unit, 3.4 * line, lambda text: metrics.horizontalAdvance(text) + line)
    slanted = ticks_to_slant(figure.x, x, x_ticks, metrics, (y.start - y.end) / 3) if shared.has_ticks else []
    if slanted:
        y = y._replace(start=y.start - slanted_ticks.added_height(slanted, metrics))
        y, y_ticks, _ = y_ticks_of(figure.y, y, metrics, area.width(), on_screen)
        x_ticks = slanted
    if slanted or not shared.has_ticks:
        x_ticks = [tick._replace(label="") for tick in x_ticks]
    if not shared.has_y_ticks:
        y_ticks = [tick._replace(label="") for tick in y_ticks]

    frame = make_frame(x, y, paint_style.density, view.typed or (figure.clip_outliers and not view.y.is_set))
    frame = frame._replace(right=right)
    if figure.style:
        frame = frame._replace(point_spacing=max(3, 6 * figure.style.width), marks_dense_lines=True)
    paint_axes(painter, area, frame, x_ticks, y_ticks, paint_style, has_rows=figure.y.names is not None)
    slanted_ticks.paint_slanted_labels(painter, frame, slanted, area.left())
    paint_right_axis(painter, frame, right_ticks, paint_style)
    if figure.colour_bar:
        paint_colour_bar(painter, frame, figure.colour_bar, paint_style)
    if x_room or y_room or not on_screen:
        paint_axis_labels(painter, area, frame, figure, paint_style)
        painter.setFont(chart_font(paint_style.target))
    yield from (bundles.paint if bundles else paint_layers)(painter, figure, frame, paint_style)
    yield from paint_annotations(painter, figure, view, frame, paint_style)
    return frame


def _paint_notes(painter: QPainter, area: QRectF, figure: Figure, paint_style: PaintStyle) -> float:
    """Returns the height used."""
    metrics = QFontMetricsF(painter.font())
    notes = list(figure.notes)
    if figure.advice and paint_style.target is PaintTarget.SCREEN:
        notes.append(figure.advice)
    painter.setPen(QColor(paint_style.theme.warning))
    notes = [line for note in notes for line in wrapped(note, metrics, area.width() - 4, 2)]
    for row, note in enumerate(notes):
        baseline = area.top() + row * metrics.height() + metrics.ascent()
        painter.drawText(QPointF(area.left() + 4, baseline), note)
    return len(notes) * metrics.height()
