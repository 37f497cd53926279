"""Paints single boxes and lines of a diagram, in the diagram's own units."""

from collections.abc import Sequence
from itertools import pairwise

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPainterPath, QPen, QPolygonF

from tbdesk.features.graphs import box_text
from tbdesk.features.graphs.box_text import HEADER_HEIGHT, SIGN_WIDTH, TEXT_MARGIN
from tbdesk.features.graphs.diagram import DiagramBox, GraphDiagram
from tbdesk.features.graphs.layout.layers import LABEL_INDENT, Point
from tbdesk.features.graphs.marks import DiagramMarks
from tbdesk.features.graphs.op_colours import slot_of_part
from tbdesk.features.graphs.parts import PartKind
from tbdesk.ui.charts.pens import PaintStyle, PaintTarget
from tbdesk.ui.charts.text import chart_font, fitted

_MIN_TEXT_SCALE = 0.3  # In device pixels per unit. Smaller text could not be read.
_MIN_LINE_SCALE = 0.06
_FADED = 0.3
_CORNER = 6
_ARROW = 5
_CENTRED = Qt.AlignmentFlag.AlignCenter
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter


def area_of(box: DiagramBox) -> QRectF:
    return QRectF(box.left, box.top, box.right - box.left, box.bottom - box.top)


def header_of(box: DiagramBox) -> QRectF:
    """Returns the row that has the text of a box."""
    return QRectF(box.left, box.top, box.right - box.left, HEADER_HEIGHT) if box.is_open else area_of(box)


def sign_of(box: DiagramBox) -> QRectF:
    """Returns where a click opens or closes a box."""
    header = header_of(box)
    return QRectF(box.left, box.top, SIGN_WIDTH + TEXT_MARGIN if box.part.children else 0, header.height())


def badge_of(box: DiagramBox) -> QRectF:
    header, width = header_of(box), box_text.badge_width(box.text.badge)
    return QRectF(box.right - width - TEXT_MARGIN / 2, header.top() + 4, width, header.height() - 8)


class DiagramPainter:
    def __init__(
        self, painter: QPainter, diagram: GraphDiagram, marks: DiagramMarks, paint_style: PaintStyle, scale: float
    ) -> None:
        self._painter, self._diagram, self._marks = painter, diagram, marks
        self._style, self._theme = paint_style, paint_style.theme
        self._pixel = 1 / scale
        self._shows_text = scale * paint_style.density >= _MIN_TEXT_SCALE
        self.shows_plain_lines = scale * paint_style.density >= _MIN_LINE_SCALE
        # These fonts are not hinted, so their text keeps its width at every zoom.
        self._title_font = chart_font(PaintTarget.VECTOR, box_text.TITLE_SIZE)
        self._title_font.setWeight(QFont.Weight.Medium)
        self._detail_font = chart_font(PaintTarget.VECTOR, box_text.DETAIL_SIZE)
        self._title_metrics, self._detail_metrics = QFontMetricsF(self._title_font), QFontMetricsF(self._detail_font)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)

    def paint_open(self, number: int) -> None:
        box, theme = self._diagram.boxes[number], self._theme
        if number and box.is_open:
            fill = self._tint(theme.faint, 0.13 if box.depth % 2 else 0.03)
            self._paint_frame(number, fill, QColor(theme.outline))

    def paint_closed(self, number: int) -> None:
        """Also writes the titles of open boxes, which must lie above the lines."""
        box, marks, theme = self._diagram.boxes[number], self._marks, self._theme
        if not number:
            return
        is_faded = marks.traced is not None and number not in marks.traced and not box.is_open
        self._painter.setOpacity(_FADED if is_faded else 1)
        if not box.is_open:
            slot = slot_of_part(box.part, self._diagram.outline.leaves)
            if number in marks.bad:
                fill, border = self._tint(theme.danger, 1 if number == marks.origin else 0.16), QColor(theme.danger)
            elif number in marks.matches:
                fill, border = self._tint("#ffd400", 0.45), QColor(theme.warning)
            elif slot is not None and not marks.bad:
                hue = self._style.colour(slot).name()
                fill, border = self._tint(hue, 0.2 if theme.dark else 0.14), self._tint(hue, 0.7)
            else:
                fill, border = self._tint(theme.faint, 0.3 if box.part.children else 0), QColor(theme.faint)
            self._paint_frame(number, fill, border)
        if self._shows_text:
            self._paint_text(box, is_inverted=number == marks.origin)
        self._painter.setOpacity(1)

    def paint_line(self, number: int) -> None:
        painter, marks, theme = self._painter, self._marks, self._theme
        line = self._diagram.lines[number]
        is_marked = number in marks.selected_lines or number in marks.bad_lines
        if number in marks.bad_lines:
            colour = QColor(theme.danger)
        elif is_marked:
            colour = QColor(theme.accent)
        else:
            colour = self._tint(theme.muted, 0.75 if marks.traced is None else _FADED)
        pen = self._pen(colour, 2 if is_marked else 1)
        if line.is_dashed:
            pen.setStyle(Qt.PenStyle.DashLine)
        painter.strokePath(_path_through(line.points), pen)
        if line.has_arrow and self._shows_text:
            tip = QPointF(*line.points[-1])
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(colour)
            painter.drawPolygon(QPolygonF([tip, tip + QPointF(-3.2, -_ARROW), tip + QPointF(3.2, -_ARROW)]))

    def _tint(self, colour: str, strength: float) -> QColor:
        """Mixes a colour into the background. The result is opaque, so it hides the lines below it."""
        front, back = QColor(colour), QColor(self._theme.card)
        pairs = (front.red(), back.red()), (front.green(), back.green()), (front.blue(), back.blue())
        red, green, blue = (round(low + (high - low) * strength) for high, low in pairs)
        return QColor(red, green, blue)

    def _pen(self, colour: QColor, width: float) -> QPen:
        """A line is no wider than `width` pixels, as wide antialiased lines are slow, and never too thin to see."""
        pen = QPen(colour, max(min(width, width * self._pixel), 0.6 * width * self._pixel))
        pen.setCapStyle(Qt.PenCapStyle.FlatCap)
        return pen

    def _paint_frame(self, number: int, fill: QColor, border: QColor) -> None:
        painter, box = self._painter, self._diagram.boxes[number]
        area, radius = area_of(box), 7 if box.part.children else 4
        is_selected = number == self._marks.selected
        if not (self.shows_plain_lines or is_selected or box.is_open):
            painter.fillRect(area, border)
            return
        painter.setBrush(fill)
        painter.setPen(self._pen(border, 1))
        if box.part.kind is PartKind.REPEAT and not box.is_unfolded:  # It looks like a stack of cards.
            for offset in (5, 2.5):
                painter.drawRoundedRect(area.translated(offset, offset / 2), radius, radius)
        if is_selected:
            painter.setPen(self._pen(QColor(self._theme.accent), 2.5))
        painter.drawRoundedRect(area, radius, radius)

    def _paint_text(self, box: DiagramBox, is_inverted: bool) -> None:
        painter, theme, text = self._painter, self._theme, box.text
        row = header_of(box).adjusted(TEXT_MARGIN / 2, 0, -TEXT_MARGIN / 2, 0)
        if box.part.children:
            self._paint_sign(QPointF(box.left + TEXT_MARGIN + 3, row.center().y()), box.is_open)
            row.setLeft(row.left() + SIGN_WIDTH + TEXT_MARGIN / 2)
        if text.badge:
            self._paint_badge(box)
            row.setRight(badge_of(box).left() - 2)
        detail = fitted(text.detail, self._detail_metrics, box_text.text_width(text.detail, box_text.DETAIL_SIZE) + 4)
        detail_width = self._detail_metrics.horizontalAdvance(detail) + TEXT_MARGIN if detail else 0
        title = fitted(text.title, self._title_metrics, row.width() - detail_width)
        title_width = self._title_metrics.horizontalAdvance(title)
        if box.is_open:
            behind = QRectF(row.left() - 2, row.top() + 4, title_width + 4, row.height() - 7)
            painter.fillRect(behind, self._tint(theme.faint, 0.13 if box.depth % 2 else 0.03))
        else:
            row.setLeft(row.center().x() - (title_width + detail_width) / 2)
        painter.setFont(self._title_font)
        painter.setPen(QColor(theme.card if is_inverted else theme.text))
        painter.drawText(row, _LEFT | Qt.TextFlag.TextDontClip, title)
        painter.setFont(self._detail_font)
        painter.setPen(QColor(theme.card if is_inverted else theme.muted))
        painter.drawText(row.adjusted(title_width + TEXT_MARGIN, 1, 0, 0), _LEFT | Qt.TextFlag.TextDontClip, detail)
        if box.shape:
            painter.setPen(QColor(theme.muted))
            label = fitted(box.shape, self._detail_metrics, box_text.text_width(box.shape, box_text.DETAIL_SIZE) + 8)
            painter.drawText(QPointF((box.left + box.right) / 2 + LABEL_INDENT, box.bottom + 11.5), label)

    def _paint_sign(self, middle: QPointF, is_open: bool) -> None:
        self._painter.setPen(QPen(QColor(self._theme.muted), 1.3))
        self._painter.drawLine(middle - QPointF(3, 0), middle + QPointF(3, 0))
        if not is_open:
            self._painter.drawLine(middle - QPointF(0, 3), middle + QPointF(0, 3))

    def _paint_badge(self, box: DiagramBox) -> None:
        painter, theme, area = self._painter, self._theme, badge_of(box)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(theme.selection if box.is_unfolded else theme.accent_fill))
        painter.drawRoundedRect(area, 7, 7)
        painter.setFont(self._title_font)
        painter.setPen(QColor(theme.accent if box.is_unfolded else "white"))
        painter.drawText(area, _CENTRED | Qt.TextFlag.TextDontClip, box.text.badge)


def _path_through(points: Sequence[Point]) -> QPainterPath:
    """A step to the side and down is a curve. A level stretch has round corners."""
    path = QPainterPath(QPointF(*points[0]))
    for index, ((x, y), (next_x, next_y)) in enumerate(pairwise(points), 1):
        if x != next_x and y != next_y:
            middle = (y + next_y) / 2
            path.cubicTo(x, middle, next_x, middle, next_x, next_y)
        elif index + 1 < len(points) and (y == next_y) != (next_y == points[index + 1][1]):
            corner = QPointF(next_x, next_y)
            path.lineTo(_towards(corner, QPointF(x, y)))
            path.quadTo(corner, _towards(corner, QPointF(*points[index + 1])))
        else:
            path.lineTo(next_x, next_y)
    return path


def _towards(corner: QPointF, other: QPointF) -> QPointF:
    way = other - corner
    return corner + way * min(0.5, _CORNER / max(way.manhattanLength(), 1))
