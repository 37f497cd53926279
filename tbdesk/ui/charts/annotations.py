"""Paints a chart's reference lines and notes. Any thread may call this."""

from functools import partial

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPen, QPolygonF

from tbdesk.charts.annotation_layout import AnnotationLine, PlacedLabel, TextBlock, annotation_lines, place_labels
from tbdesk.charts.figure import Figure
from tbdesk.charts.free_space import rough_ink
from tbdesk.charts.scale import Frame
from tbdesk.charts.shapes import Shape
from tbdesk.model.pausing import Pausable
from tbdesk.ui.charts.pens import PaintStyle, PaintTarget
from tbdesk.ui.charts.text import draw_text, text_width, wrapped
from tbdesk.workspace.charts import ChartView

_MAX_LINES_OF_A_LABEL = 3
_MAX_LAYERS_TO_AVOID = 24  # Of more layers, a sample says well enough where the data is.


def paint_annotations(
    painter: QPainter, figure: Figure, view: ChartView, frame: Frame, paint_style: PaintStyle
) -> Pausable[None]:
    lines = annotation_lines(figure, view, frame)
    for line in lines:
        _paint_line(painter, line, paint_style)
    if not any(line.label for line in lines):
        return
    shapes: list[Shape] = []
    for layer in figure.layers[:: 1 + len(figure.layers) // _MAX_LAYERS_TO_AVOID]:
        layer_frame = figure.frame_for(layer, frame)
        shapes += [*layer.background(layer_frame), *layer.shapes(layer_frame), *layer.marks(layer_frame)]
        yield
    ink = rough_ink(shapes, frame.box)
    yield
    metrics = QFontMetricsF(painter.font())
    for label in (yield from place_labels(lines, frame.box, ink, partial(_block, metrics))):
        _paint_label(painter, label, metrics, paint_style)


def _block(metrics: QFontMetricsF, text: str, width: float) -> TextBlock:
    lines = wrapped(text, metrics, width - 1, _MAX_LINES_OF_A_LABEL)
    widest = max((text_width(line, metrics) for line in lines), default=0)
    return TextBlock(lines, widest, len(lines) * metrics.height())


def _paint_line(painter: QPainter, line: AnnotationLine, paint_style: PaintStyle) -> None:
    """A reference line is dashed. A note's line is dotted, and hangs from a triangle."""
    left, top, right, bottom = line.ends
    if paint_style.target is PaintTarget.SCREEN:  # A line through the centres of pixels is sharp.
        left, top, right, bottom = (round(edge) + 0.5 for edge in line.ends)
    colour = QColor(paint_style.theme.muted)
    pen = QPen(colour, 1, Qt.PenStyle.SolidLine, Qt.PenCapStyle.FlatCap)
    pen.setDashPattern([1, 2] if line.is_note else [5, 3])
    painter.setPen(pen)
    painter.drawLine(QLineF(left, top, right, bottom))
    if line.is_note:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour)
        painter.drawPolygon(QPolygonF([QPointF(left - 3, top - 4), QPointF(left + 3, top - 4), QPointF(left, top + 1)]))


def _paint_label(painter: QPainter, label: PlacedLabel, metrics: QFontMetricsF, paint_style: PaintStyle) -> None:
    box = label.box
    if label.leader:
        painter.setPen(QPen(QColor(paint_style.theme.muted), 0.8))
        painter.drawLine(QLineF(*label.leader))
    background = QColor(paint_style.theme.card)
    background.setAlphaF(0.75)
    painter.fillRect(QRectF(QPointF(box.left, box.top), QPointF(box.right, box.bottom)), background)
    painter.setPen(QColor(paint_style.theme.text))
    for row, line in enumerate(label.lines):
        left = box.right - text_width(line, metrics) if label.is_right_aligned else box.left
        draw_text(painter, QPointF(left, box.top + row * metrics.height() + metrics.ascent()), line)
