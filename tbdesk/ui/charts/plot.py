"""Paints a figure's axes and layers, for the screen and for files alike. Any thread may call this."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QGuiApplication, QPainter, QPen

from tbdesk.charts.figure import Axis, Figure, Unit
from tbdesk.charts.limits import from_zero_if_near, right_scale, x_scale, y_scale
from tbdesk.charts.long_lines import add_detail
from tbdesk.charts.numbers import local_time
from tbdesk.charts.scale import Frame, Scale, make_frame
from tbdesk.charts.ticks import Tick, row_ticks, ticks
from tbdesk.model.pausing import Pausable
from tbdesk.ui.charts import slanted_ticks
from tbdesk.ui.charts.annotations import paint_annotations
from tbdesk.ui.charts.bundles import LayerBundles, paint_layers
from tbdesk.ui.charts.colour_bar import colour_bar_width, paint_colour_bar
from tbdesk.ui.charts.legend_rows import LegendRows, own_entries
from tbdesk.ui.charts.pens import PaintStyle, PaintTarget
from tbdesk.ui.charts.text import draw_text, text_width
from tbdesk.ui.charts.text import fitted as fitted
from tbdesk.ui.charts.text import wrapped as wrapped
from tbdesk.ui.theme import keep_glyphs_as_written
from tbdesk.workspace.charts import ChartView

_GAP = 7
_MAX_ROWS_WITH_LONG_NAMES = 10


class SharedX(NamedTuple):
    """How a chart of a saved picture lines up with those above and below it."""

    margin: float = 0
    """The least room left of the plot."""
    has_ticks: bool = True
    has_y_ticks: bool = True


_NOT_SHARED = SharedX()


def chart_font(target: PaintTarget, size: float = 11, bold: bool = False) -> QFont:
    """`size` is in pixels at the default text size. On screen, it scales with the desktop's text size."""
    font = QGuiApplication.font()
    if target is PaintTarget.SCREEN and font.pointSizeF() > 0:
        font.setPointSizeF(font.pointSizeF() * size / 13)
    else:
        font.setPixelSize(round(size))
        font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    keep_glyphs_as_written(font)
    font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    return font


def height_above(notes: Sequence[str], metrics: QFontMetricsF, width: float) -> float:
    """Returns how far below the top of its area a saved chart's plot starts, if it has no subtitle or legend."""
    line = metrics.height()
    note_lines = sum(len(wrapped(note, metrics, width - 4, 2)) for note in notes)
    return note_lines * line + _top_gap(line, False)


def heights_below(x: Axis, metrics: QFontMetricsF) -> tuple[float, float]:
    """Returns the heights of the x ticks and of the x label in a saved chart."""
    return metrics.height() + _GAP, metrics.height() + _GAP + 4 if x.label else 2


def left_margin(y: Axis, scale: Scale, metrics: QFontMetricsF, width: float) -> float:
    """Returns the room left of the plot in a saved chart of this `width`."""
    line = metrics.height()
    widest = _y_ticks(y, scale, metrics, width, on_screen=False)[2]
    return (line + _GAP if y.label else 0) + max(widest, 2 * line) + _GAP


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
        x_room, y_room = (line + _GAP if axis.label else 0 for axis in (figure.x, figure.y))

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
        bottom = area.bottom() - line - _GAP - x_room
    else:
        bottom = area.bottom() - (sum(heights_below(figure.x, metrics)) if shared.has_ticks else 0)
    y = y._replace(start=round(max(bottom, top + 10)), end=round(top))
    y, y_ticks, widest = _y_ticks(figure.y, y, metrics, area.width(), on_screen)
    if right:
        right = right._replace(start=y.start, end=y.end)
    right_ticks = ticks(right, Unit.NUMBER, 2.8 * line, lambda _: 1.3 * line) if right else []
    right_room = max((metrics.horizontalAdvance(tick.label) + y_room for tick in right_ticks), default=0)
    right_room += colour_bar_width(figure.colour_bar, metrics)
    # A minimum width keeps most charts' axes in line with each other.
    left = area.left() + y_room + max(widest, min((3.4 if figure.has_legend else 2) * line, area.width() / 2)) + _GAP
    if (indent := area.left() + shared.margin - left) > 0:
        area, left = area.adjusted(indent, 0, 0, 0), left + indent
    x = x._replace(start=round(left), end=round(max(area.right() - 10 - right_room, left + 10)))
    if figure.x.ticks is not None:
        x_ticks = _fixed_ticks(figure.x, x, 2.5 * line, lambda text, room: fitted(text, metrics, room - 6))
    else:
        x_ticks = ticks(x, figure.x.unit, 3.4 * line, lambda text: metrics.horizontalAdvance(text) + line)
    slanted = _slanted_ticks(figure.x, x, x_ticks, metrics, (y.start - y.end) / 3) if shared.has_ticks else []
    if slanted:
        y = y._replace(start=y.start - slanted_ticks.added_height(slanted, metrics))
        y, y_ticks, _ = _y_ticks(figure.y, y, metrics, area.width(), on_screen)
        x_ticks = slanted
    if slanted or not shared.has_ticks:
        x_ticks = [tick._replace(label="") for tick in x_ticks]
    if not shared.has_y_ticks:
        y_ticks = [tick._replace(label="") for tick in y_ticks]

    frame = make_frame(x, y, paint_style.density, view.typed or (figure.clip_outliers and not view.y.is_set))
    frame = frame._replace(right=right)
    if figure.style:
        frame = frame._replace(point_spacing=max(3, 6 * figure.style.width), marks_dense_lines=True)
    _paint_axes(painter, area, frame, x_ticks, y_ticks, paint_style, has_rows=figure.y.names is not None)
    slanted_ticks.paint_slanted_labels(painter, frame, slanted, area.left())
    _paint_right_axis(painter, frame, right_ticks, paint_style)
    if figure.colour_bar:
        paint_colour_bar(painter, frame, figure.colour_bar, paint_style)
    if x_room or y_room or not on_screen:
        _paint_axis_labels(painter, area, frame, figure, paint_style)
        painter.setFont(chart_font(paint_style.target))
    yield from (bundles.paint if bundles else paint_layers)(painter, figure, frame, paint_style)
    yield from paint_annotations(painter, figure, view, frame, paint_style)
    return frame


def _y_ticks(
    axis: Axis, y: Scale, metrics: QFontMetricsF, width: float, on_screen: bool
) -> tuple[Scale, list[Tick], float]:
    """Returns the scale, which rows turn upside down, its ticks, and the width of their labels."""
    line = metrics.height()
    widest = min(metrics.horizontalAdvance(axis.room), width / 3)
    if axis.names and axis.extent:
        y = y._replace(start=y.end - 6, end=y.start)
        y_ticks = row_ticks(y, int(axis.extent[1]), axis.names, 0.85 * line)
        if headings := tuple((value, text) for value, text in axis.headings if y.low <= value <= y.high):
            y_ticks = _fixed_ticks(axis._replace(ticks=headings), y, 0.8 * line, lambda text, _: text)
        # The reader of a picture cannot hover to see a whole name. With few rows, the names matter as much as the bars.
        room = width / 3 if on_screen or axis.extent[1] > _MAX_ROWS_WITH_LONG_NAMES else 0.6 * width
        y_ticks = [tick._replace(label=fitted(tick.label, metrics, widest or room)) for tick in y_ticks]
    elif axis.ticks is not None:
        y_ticks = _fixed_ticks(axis, y, 0.9 * line, lambda text, _: fitted(text, metrics, width / 3))
    else:
        # The reader of a picture cannot hover, and needs more ticks to read values from.
        y_ticks = ticks(y, axis.unit, (2.8 if on_screen else 2) * line, lambda _: 1.3 * line)
    widest = max([widest, *(metrics.horizontalAdvance(tick.label) for tick in y_ticks)])
    return y, y_ticks, widest if axis.names else min(widest, width / 2)


def _fixed_ticks(axis: Axis, scale: Scale, min_gap: float, fit: Callable[[str, float], str]) -> list[Tick]:
    """Returns the axis's ticks that are at least `min_gap` pixels apart, with each label shortened to fit."""
    shown: list[tuple[float, float, str]] = []
    for value, label in axis.ticks or ():
        if not shown or abs(scale.pixel(value) - shown[-1][0]) >= min_gap:
            shown.append((scale.pixel(value), value, label))
    gaps = [math.inf, *(abs(after[0] - before[0]) for before, after in pairwise(shown)), math.inf]
    widest = abs(scale.end - scale.start) / 2
    return [Tick(value, fit(label, min(*gaps[n : n + 2], widest))) for n, (_, value, label) in enumerate(shown)]


def _slanted_ticks(axis: Axis, x: Scale, level: list[Tick], metrics: QFontMetricsF, height: float) -> list[Tick]:
    """Returns ticks to slant, if the `level` ones had to be shortened."""
    if axis.ticks is None or all(tick in axis.ticks for tick in level):
        return []
    spacing = slanted_ticks.SPACING_IN_LINES * metrics.height()
    return _fixed_ticks(axis, x, spacing, lambda text, _: slanted_ticks.slanted_label(text, metrics, height))


def _paint_right_axis(painter: QPainter, frame: Frame, right_ticks: list[Tick], paint_style: PaintStyle) -> None:
    if frame.right is None:
        return
    box, rows = frame.box, [frame.right.pixel(tick.value) for tick in right_ticks]
    for tick, row in zip(right_ticks, rows, strict=True):
        painter.drawText(QPointF(box.right + _GAP, row + QFontMetricsF(painter.font()).capHeight() / 2), tick.label)
    pen = painter.pen()
    colour = paint_style.theme.outline if paint_style.target is PaintTarget.SCREEN else paint_style.theme.muted
    painter.setPen(QPen(QColor(colour), 0.8))
    spine = QLineF(box.right, box.top, box.right, box.bottom)
    painter.drawLines([spine, *(QLineF(box.right, row, box.right + 3, row) for row in rows)])
    painter.setPen(pen)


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


def _paint_axes(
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
        left = box.left - _GAP - metrics.horizontalAdvance(tick.label)
        painter.drawText(QPointF(left, row + metrics.capHeight() / 2), tick.label)
    for tick, column in zip(x_ticks, columns, strict=True):
        half = metrics.horizontalAdvance(tick.label) / 2
        if column - half >= area.left() - 6 and column + half <= area.right() + 8:
            painter.drawText(QPointF(column - half, box.bottom + _GAP + metrics.ascent()), tick.label)


def _paint_axis_labels(painter: QPainter, area: QRectF, frame: Frame, figure: Figure, paint_style: PaintStyle) -> None:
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
