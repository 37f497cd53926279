"""Draws shapes with QPainter, on an image or into a file. Any thread may call this."""

import math
from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from pyqtgraph import arrayToQPath
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPainterPath, QPen, QPolygonF

from tbdesk.charts import palette
from tbdesk.charts.markers import OUTLINES
from tbdesk.charts.shapes import (
    Area,
    BarCaption,
    BarLabels,
    Boxes,
    LineLabels,
    Markers,
    Polyline,
    Raster,
    Shading,
    Shape,
    Symbol,
)
from tbdesk.model.colours import is_baseline_slot
from tbdesk.model.pausing import Pausable
from tbdesk.model.text import printable
from tbdesk.ui.charts.fills import paint_area, paint_boxes, paint_raster, paint_shading
from tbdesk.ui.theme import LIGHT, Theme
from tbdesk.workspace.charts import LineStyle

_POINTS_AT_ONCE = 2000  # QPainter holds the GIL, so every call must be short.
_POINTS_PER_STROKE = 24  # Qt's time for a wide stroke grows with the square of its self-crossings.
_DOTS_AT_ONCE = 300


class PaintTarget(Enum):
    SCREEN = auto()
    BITMAP = auto()
    VECTOR = auto()


class PaintStyle(NamedTuple):
    theme: Theme
    target: PaintTarget
    density: float
    """Device pixels per logical pixel."""
    width: float = 1.5
    faint_opacity: float = 0.22
    shows_points: bool = True
    style: LineStyle | None = None
    is_draft: bool = False
    """Set when there are so many lines that a bitmap is drawn with hairlines, like the screen."""
    is_crowded: bool = False
    """Set when so many pale bands overlap that their edges need no antialiasing, which takes six times as long."""

    def for_layers(self, count: int) -> "PaintStyle":
        """Returns a lighter style if many lines share the chart."""
        if count <= 16:
            return self
        return self._replace(width=1.0, faint_opacity=0.16, shows_points=False, is_draft=count > 100, is_crowded=True)

    def colour(self, slot: int, opacity: float = 1) -> QColor:
        colour = QColor(palette.colour(slot, self.theme.dark))
        colour.setAlphaF(opacity)
        return colour


def paint_shape(painter: QPainter, shape: Shape, paint_style: PaintStyle) -> Pausable[None]:
    match shape:
        case Polyline():
            return _paint_line(painter, shape, paint_style)
        case Markers():
            return _paint_markers(painter, shape, paint_style)
        case BarCaption():
            return _paint_bar_caption(painter, shape, paint_style)
        case BarLabels():
            return _paint_bar_labels(painter, shape, paint_style)
        case LineLabels():
            return _paint_line_labels(painter, shape, paint_style)
        case Area():
            paleness = 0.8 if paint_style.target is PaintTarget.SCREEN else 1  # A paler band gets lost in print.
            opacity = paleness * paint_style.faint_opacity if shape.faint else 0.85
            is_smooth = not (shape.faint and paint_style.is_crowded and paint_style.target is PaintTarget.SCREEN)
            return paint_area(painter, shape, paint_style.colour(shape.slot, opacity * shape.strength), is_smooth)
        case Shading():
            return paint_shading(painter, shape, paint_style.theme)
        case Boxes():
            return paint_boxes(
                painter, shape, QColor(paint_style.theme.text) if shape.slot is None else paint_style.colour(shape.slot)
            )
        case Raster():
            return paint_raster(painter, shape, [paint_style.colour(slot) for slot in shape.slots])


def paint_swatch(painter: QPainter, centre: QPointF, slot: int, colour: QColor, length: float = 0) -> None:
    """Paints a short piece of the line. A solid line gets a dot instead, unless a `length` is given."""
    if not length and not palette.dashes(slot):
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour)
        painter.drawEllipse(centre, 5, 5)
        return
    painter.setPen(_pen(colour, 2 if length else 3, slot, 1 if length else 0.7))
    half = QPointF((length or 18) / 2, 0)
    painter.drawLine(QLineF(centre - half, centre + half))


def _pen(colour: QColor, width: float, slot: int | None, dash_scale: float = 1) -> QPen:
    pen = QPen(colour, width, Qt.PenStyle.SolidLine, Qt.PenCapStyle.FlatCap, Qt.PenJoinStyle.RoundJoin)
    if slot is not None and (dashes := palette.dashes(slot)):
        pen.setDashPattern([length * dash_scale / width for length in dashes])
    return pen


def _pieces(line: Polyline, size: int, overlap: int = 1) -> Iterator[tuple[int, QPainterPath]]:
    for start in range(0, len(line.x) - 1, size):
        part = slice(start, start + size + overlap)
        connect = line.joined[part] if b"\0" in line.joined[part][:-1].tobytes() else "all"
        yield start, arrayToQPath(line.x[part], line.y[part], connect, finiteCheck=False)


def _line_style(paint_style: PaintStyle, slot: int, faint: bool, dense: bool) -> tuple[QColor, float, int | None]:
    """Returns the colour, the width and the slot for dashes. A dense line overlaps itself, so it is drawn lighter."""
    if faint:
        opacity = paint_style.faint_opacity * (0.85 if dense else 1.35) * (1.25 if paint_style.theme.dark else 1)
        return paint_style.colour(slot, opacity), 0.7, None
    _, scale, opacity = paint_style.style or LineStyle()
    if is_baseline_slot(slot):
        scale *= 1.8
    return paint_style.colour(slot, opacity), paint_style.width * scale * (0.66 if dense else 1), slot


@lru_cache(maxsize=4096)
def _hairlines(paint_style: PaintStyle, slot: int, faint: bool, dense: bool) -> tuple[QPen, list[tuple[float, float]]]:
    """Returns a pen and the offsets that imitate a wide line. Qt draws hairlines 100 times faster than wider lines."""
    colour, width, dash_slot = _line_style(paint_style, slot, faint, dense)
    width *= paint_style.density
    pen = _pen(colour, 1, dash_slot, paint_style.density)
    pen.setCosmetic(True)
    if faint or width <= 1.1:
        return pen, [(0, 0)]
    count = 3 if width <= 2.5 else 6
    radius = (width - 1) * 0.45 / paint_style.density
    angles = (0.3 + index * math.tau / count for index in range(count))
    offsets = [(radius * math.cos(angle), radius * math.sin(angle)) for angle in angles]
    if count > 3:
        offsets.insert(0, (0, 0))
    return pen, offsets


def _paint_line(painter: QPainter, line: Polyline, paint_style: PaintStyle) -> Pausable[None]:
    is_crowded = len(line.x) > 1.5 * (line.x.item(-1) - line.x.item(0)) > 0
    jitter = float(abs(line.y[1:] - line.y[:-1]).sum()) / len(line.y) if is_crowded else 0
    dense = jitter > 2
    painter.setBrush(Qt.BrushStyle.NoBrush)
    # Hairlines cannot imitate a translucent or very wide line.
    is_plain = paint_style.style is None or dense or (paint_style.style.width <= 1 and paint_style.style.opacity > 0.8)
    if is_plain and (
        paint_style.target is PaintTarget.SCREEN or (paint_style.target is PaintTarget.BITMAP and paint_style.is_draft)
    ):
        pen, offsets = _hairlines(paint_style, line.slot, line.faint, dense)
        painter.setPen(pen)
        # A band of vertical strokes looks the same without antialiasing, and takes half the time.
        is_band = jitter > 3 and len(line.x) > _POINTS_AT_ONCE // 2
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, not is_band)
        for _, path in _pieces(line, _POINTS_AT_ONCE):
            for dx, dy in offsets:
                painter.drawPath(path.translated(dx, dy) if dx or dy else path)
            yield
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        return
    pen = _pen(*_line_style(paint_style, line.slot, line.faint, dense))
    is_bitmap = paint_style.target is not PaintTarget.VECTOR
    travelled = np.concatenate([[0], np.cumsum(np.hypot(np.diff(line.x), np.diff(line.y)))])
    # Opaque pieces overlap, to hide their seams.
    for start, path in _pieces(line, _POINTS_PER_STROKE if is_bitmap else len(line.x), 1 if line.faint else 2):
        if pen.style() != Qt.PenStyle.SolidLine:
            pen.setDashOffset(travelled[start] / pen.widthF())
        painter.setPen(pen)
        painter.drawPath(path)
        yield


def _paint_bar_labels(painter: QPainter, shape: BarLabels, paint_style: PaintStyle) -> Pausable[None]:
    metrics = QFontMetricsF(painter.font())
    for left, right, text, on_pale in zip(shape.lefts, shape.rights, shape.texts, shape.on_pale, strict=True):
        painter.setPen(QColor((paint_style.theme if on_pale else LIGHT).text))
        text = metrics.elidedText(
            printable(text[: int(right - left) // 3]), Qt.TextElideMode.ElideRight, right - left - 6
        )
        painter.drawText(QPointF(left + 3, shape.y + metrics.capHeight() / 2), text)
    yield


def _paint_bar_caption(painter: QPainter, caption: BarCaption, paint_style: PaintStyle) -> Pausable[None]:
    metrics, theme = QFontMetricsF(painter.font()), paint_style.theme
    text = printable(caption.text[:400])
    after, inside = caption.limit - caption.end - 6, caption.end - caption.start - 12
    is_after = caption.is_faint or after >= min(inside, metrics.horizontalAdvance(text))
    text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, after if is_after else inside)
    colour = theme.muted if caption.is_faint else theme.text
    painter.setPen(QColor(colour if is_after else theme.card))
    left = caption.end + 6 if is_after else caption.end - 6 - metrics.horizontalAdvance(text)
    painter.drawText(QPointF(left, caption.y + metrics.capHeight() / 2), text)
    yield


def _paint_line_labels(painter: QPainter, labels: LineLabels, paint_style: PaintStyle) -> Pausable[None]:
    metrics = QFontMetricsF(painter.font())
    last_y = math.inf
    background = QColor(paint_style.theme.card)
    background.setAlphaF(0.8)
    painter.setPen(QColor(paint_style.theme.text))
    for y, text in zip(labels.y.tolist(), labels.texts, strict=True):
        if abs(y - last_y) >= 0.9 * metrics.height():
            last_y = y
            text = metrics.elidedText(printable(text[:200]), Qt.TextElideMode.ElideMiddle, labels.width)
            width = metrics.horizontalAdvance(text)
            left = labels.x - width - 6
            painter.fillRect(
                QRectF(left - 2, y - metrics.capHeight() / 2 - 2, width + 4, metrics.capHeight() + 5), background
            )
            painter.drawText(QPointF(left, y + metrics.capHeight() / 2), text)
    yield


def _paint_markers(painter: QPainter, markers: Markers, paint_style: PaintStyle) -> Pausable[None]:
    symbol = markers.symbol
    style = paint_style.style if symbol is Symbol.POINT else None
    if symbol is Symbol.POINT and not (style.marker if style else paint_style.shows_points):
        return
    opacity = style.opacity if style else 1
    colour = paint_style.colour(markers.slot, 0.45 if markers.faint else opacity)
    if symbol in (Symbol.NAN, Symbol.PLUS_INFINITY, Symbol.MINUS_INFINITY):
        colour = QColor(paint_style.theme.danger)
    for count, (x, y) in enumerate(zip(markers.x.tolist(), markers.y.tolist(), strict=True)):
        if not count % _DOTS_AT_ONCE:
            yield
        if symbol is Symbol.NAN:
            # A wider stroke in the background colour separates the cross from the lines behind it.
            for shade, width in ((QColor(paint_style.theme.card), 4.5), (colour, 1.8)):
                painter.setPen(QPen(shade, width, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap))
                painter.drawLines([QLineF(x - 4, y - 4, x + 4, y + 4), QLineF(x - 4, y + 4, x + 4, y - 4)])
            continue
        is_hollow = symbol in (Symbol.RESTART, Symbol.FEWER)
        # A picture's text is often small, and marks of the screen's size would hide the lines.
        scale = 0.6 if is_hollow and paint_style.target is not PaintTarget.SCREEN else 1
        painter.setPen(QPen(colour, 1.5 * scale) if is_hollow else QPen(Qt.PenStyle.NoPen))
        painter.setBrush(QColor(paint_style.theme.card) if is_hollow else colour)
        if style:
            radius = 2.2 * style.width
            painter.drawPolygon(
                QPolygonF([QPointF(x + dx * radius, y + dy * radius) for dx, dy in OUTLINES[style.marker]])
            )
        elif symbol in (Symbol.DOT, Symbol.POINT):
            radius = 3 if symbol is Symbol.DOT else 2
            painter.drawEllipse(QPointF(x, y), radius, radius)
        else:
            corners = [QPointF(x + dx * scale, y + dy * scale) for dx, dy in _SYMBOL_OUTLINES[symbol]]
            painter.drawPolygon(QPolygonF(corners))


_SYMBOL_OUTLINES = {
    Symbol.ABOVE: ((0, -5), (3.5, 1), (-3.5, 1)),
    Symbol.BELOW: ((0, 5), (3.5, -1), (-3.5, -1)),
    Symbol.PLUS_INFINITY: ((0, -6), (5, 3), (-5, 3)),
    Symbol.MINUS_INFINITY: ((0, 6), (5, -3), (-5, -3)),
    Symbol.FEWER: ((-3, -3), (3, -3), (3, 3), (-3, 3)),
    Symbol.ONWARD: ((-0.5, -5), (7, 0), (-0.5, 5)),
    Symbol.RESTART: ((0, -4.5), (4.5, 0), (0, 4.5), (-4.5, 0)),
}
