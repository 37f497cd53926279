"""Chooses the ticks of a chart's axes, and paints the axes with their grid and labels. Any thread may call this."""

import math
from collections.abc import Callable
from itertools import pairwise

from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPen

from tbdesk.charts.figure import Axis, Figure, Unit
from tbdesk.charts.numbers import local_time
from tbdesk.charts.scale import Frame, Scale
from tbdesk.charts.ticks import Tick, row_ticks, ticks
from tbdesk.ui.charts import slanted_ticks
from tbdesk.ui.charts.pens import PaintStyle, PaintTarget
from tbdesk.ui.charts.text import chart_font, draw_text, fitted, text_width

AXIS_GAP = 7
"""Between a plot and its ticks' labels, and between those and the axis's label."""
_MAX_ROWS_WITH_LONG_NAMES = 10


def y_ticks_of(
    axis: Axis, y: Scale, metrics: QFontMetricsF, width: float, on_screen: bool
) -> tuple[Scale, list[Tick], float]:
    """Returns the scale, which rows turn upside down, its ticks, and the width of their labels."""
    line = metrics.height()
    widest = min(metrics.horizontalAdvance(axis.room), width / 3)
    if axis.names and axis.extent:
        y = y._replace(start=y.end - 6, end=y.start)
        y_ticks = row_ticks(y, int(axis.extent[1]), axis.names, 0.85 * line)
        if headings := tuple((value, text) for value, text in axis.headings if y.low <= value <= y.high):
            y_ticks = fixed_ticks(axis._replace(ticks=headings), y, 0.8 * line, lambda text, _: text)
        # The reader of a picture cannot hover to see a whole name. With few rows, the names matter as much as the bars.
        room = width / 3 if on_screen or axis.extent[1] > _MAX_ROWS_WITH_LONG_NAMES else 0.6 * width
        y_ticks = [tick._replace(label=fitted(tick.label, metrics, widest or room)) for tick in y_ticks]
    elif axis.ticks is not None:
        y_ticks = fixed_ticks(axis, y, 0.9 * line, lambda text, _: fitted(text, metrics, width / 3))
    else:
        # The reader of a picture cannot hover, and needs more ticks to read values from.
        y_ticks = ticks(y, axis.unit, (2.8 if on_screen else 2) * line, lambda _: 1.3 * line)
    widest = max([widest, *(metrics.horizontalAdvance(tick.label) for tick in y_ticks)])
    return y, y_ticks, widest if axis.names else min(widest, width / 2)


def fixed_ticks(axis: Axis, scale: Scale, min_gap: float, fit: Callable[[str, float], str]) -> list[Tick]:
    """Returns the axis's ticks that are at least `min_gap` pixels apart, with each label shortened to fit."""
    shown: list[tuple[float, float, str]] = []
    for value, label in axis.ticks or ():
        if not shown or abs(scale.pixel(value) - shown[-1][0]) >= min_gap:
            shown.append((scale.pixel(value), value, label))
    gaps = [math.inf, *(abs(after[0] - before[0]) for before, after in pairwise(shown)), math.inf]
    widest = abs(scale.end - scale.start) / 2
    return [Tick(value, fit(label, min(*gaps[n : n + 2], widest))) for n, (_, value, label) in enumerate(shown)]


def ticks_to_slant(axis: Axis, x: Scale, level: list[Tick], metrics: QFontMetricsF, height: float) -> list[Tick]:
    """Returns ticks to slant, if the `level` ones had to be shortened."""
    if axis.ticks is None or all(tick in axis.ticks for tick in level):
        return []
    spacing = slanted_ticks.SPACING_IN_LINES * metrics.height()
    return fixed_ticks(axis, x, spacing, lambda text, _: slanted_ticks.slanted_label(text, metrics, height))


def paint_right_axis(painter: QPainter, frame: Frame, right_ticks: list[Tick], paint_style: PaintStyle) -> None:
    if frame.right is None:
        return
    box, rows = frame.box, [frame.right.pixel(tick.value) for tick in right_ticks]
    for tick, row in zip(right_ticks, rows, strict=True):
        painter.drawText(QPointF(box.right + AXIS_GAP, row + QFontMetricsF(painter.font()).capHeight() / 2), tick.label)
    pen = painter.pen()
    colour = paint_style.theme.outline if paint_style.target is PaintTarget.SCREEN else paint_style.theme.muted
    painter.setPen(QPen(QColor(colour), 0.8))
    spine = QLineF(box.right, box.top, box.right, box.bottom)
    painter.drawLines([spine, *(QLineF(box.right, row, box.right + 3, row) for row in rows)])
    painter.setPen(pen)


def paint_axes(
    painter: QPainter,
    area: QRectF,
    frame: Frame,
    x_ticks: list[Tick],
    y_ticks: list[Tick],
    paint_style: PaintStyle,
    has_rows: bool,
) -> None:
    metrics, box = QFontMetricsF(painter.font()), frame.box
    on_screen = paint_style.target is PaintTarget.SCREEN
    offset = 0.5 if on_screen else 0.0  # A line through the centres of pixels is sharp.
    rows = [round(frame.y.pixel(tick.value)) + offset for tick in y_ticks]
    painter.setPen(QPen(QColor(paint_style.theme.grid), 1 if on_screen else 0.8))
    columns = [frame.x.pixel(tick.value) for tick in x_ticks]
    if has_rows:
        grid_xs = [round(column) + offset for column in columns]
        painter.drawLines([QLineF(x, box.top, x, box.bottom) for x in grid_xs])
    else:
        painter.drawLines([QLineF(box.left, row, box.right, row) for row in rows])
    if not on_screen and (y_ticks or has_rows):
        painter.setPen(QPen(QColor(paint_style.theme.muted), 0.8))
        spines = [QLineF(box.left, box.top, box.left, box.bottom), QLineF(box.left, box.bottom, box.right, box.bottom)]
        spines += [QLineF(column, box.bottom, column, box.bottom + 3) for column in columns]
        painter.drawLines(spines + [QLineF(box.left - 3, row, box.left, row) for row in rows])
    painter.setPen(QColor(paint_style.theme.muted if on_screen else paint_style.theme.text))
    for tick, row in zip(y_ticks, rows, strict=True):
        left = box.left - AXIS_GAP - metrics.horizontalAdvance(tick.label)
        painter.drawText(QPointF(left, row + metrics.capHeight() / 2), tick.label)
    for tick, column in zip(x_ticks, columns, strict=True):
        half = metrics.horizontalAdvance(tick.label) / 2
        if column - half >= area.left() - 6 and column + half <= area.right() + 8:
            painter.drawText(QPointF(column - half, box.bottom + AXIS_GAP + metrics.ascent()), tick.label)


def paint_axis_labels(painter: QPainter, area: QRectF, frame: Frame, figure: Figure, paint_style: PaintStyle) -> None:
    painter.setFont(chart_font(paint_style.target, 12))
    metrics, box = QFontMetricsF(painter.font()), frame.box
    text = fitted(axis_label(figure.x, frame.x), metrics, box.right - box.left)
    centre = (box.left + box.right - text_width(text, metrics)) / 2
    on_screen = paint_style.target is PaintTarget.SCREEN
    if figure.x.is_named_on_screen or not on_screen:
        draw_text(painter, QPointF(centre, area.bottom() - metrics.descent() - (0 if on_screen else 6)), text)
    sides: list[tuple[Axis | None, float]] = []
    if figure.y.is_named_on_screen or not on_screen:
        sides.append((figure.y, area.left() + metrics.ascent()))
    if not on_screen:
        sides.append((figure.right, area.right() - metrics.descent() + 4))
    for axis, baseline_x in sides:
        text = fitted(axis_label(axis, frame.y) if axis else "", metrics, box.bottom - box.top)
        painter.save()
        painter.translate(baseline_x, (box.top + box.bottom + text_width(text, metrics)) / 2)
        painter.rotate(-90)
        draw_text(painter, QPointF(0, 0), text)
        painter.restore()


def axis_label(axis: Axis, scale: Scale) -> str:
    if axis.is_label_final or not axis.label:
        return axis.label
    if axis.unit is Unit.CLOCK and (start := local_time(scale.low)):
        return f"{axis.label} (from {start:%Y-%m-%d}, UTC{start:%z})"
    return f"{axis.label} (log scale)" if axis.log else axis.label
