"""Paints the op tree, for the screen and for files alike. Any thread may use it."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPainterPath, QPen, QPolygonF

from tbdesk.features.profiles.figures.tree import OpCard
from tbdesk.model.colours import SLOTS_PER_DASH
from tbdesk.ui.charts.pens import PaintStyle, PaintTarget, paint_swatch
from tbdesk.ui.charts.plot import chart_font, fitted
from tbdesk.ui.models.rows import LEFT

_WIDTH, _HEIGHT, _ACROSS, _DOWN, _EDGE = 112, 84, 18, 10, 2
_TAG = 14


class PipelineDiagram:
    def __init__(self, cards: Sequence[OpCard]) -> None:
        self.cards = cards
        right = max((self.rect(card).right() for card in cards), default=1)
        self.size = QSizeF(right + _EDGE, max((self.rect(card).bottom() for card in cards), default=1) + _EDGE)

    @staticmethod
    def rect(card: OpCard) -> QRectF:
        return QRectF(
            _EDGE + card.column * (_WIDTH + _ACROSS), _TAG / 2 + card.row * (_HEIGHT + _DOWN), _WIDTH, _HEIGHT
        )

    def height(self, width: float) -> float:
        """As a sheet's header."""
        return self.size.height() * self._zoom(width) + 10

    def paint(self, painter: QPainter, area: QRectF, paint_style: PaintStyle) -> None:
        zoom = self._zoom(area.width())
        painter.save()
        painter.translate(area.center().x() - self.size.width() * zoom / 2, area.top() + 4)
        painter.scale(zoom, zoom)
        self.draw(painter, paint_style)
        painter.restore()

    def _zoom(self, width: float) -> float:
        return min(1, (width - 28) / self.size.width())

    def draw(
        self, painter: QPainter, paint_style: PaintStyle, highlighted: str | None = None, selected: str | None = None
    ) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for card in self.cards:
            if card.feeds is not None:
                self._draw_arrow(
                    painter, self.rect(card), self.rect(self.cards[card.feeds]), QColor(paint_style.theme.faint)
                )
        for card in self.cards:
            self._draw_card(painter, card, paint_style, card.key in (highlighted, selected), card.key == selected)

    @staticmethod
    def _draw_arrow(painter: QPainter, source: QRectF, target: QRectF, colour: QColor) -> None:
        start, end = QPointF(source.right(), source.center().y()), QPointF(target.left(), target.center().y())
        path = QPainterPath(start)
        for corner in (QPointF(start.x() + 6, start.y()), QPointF(start.x() + 6, end.y()), end - QPointF(5, 0)):
            path.lineTo(corner)
        painter.strokePath(path, QPen(colour, 1.4))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour)
        painter.drawPolygon(QPolygonF([end, end + QPointF(-6, -3.5), end + QPointF(-6, 3.5)]))

    def _draw_card(
        self, painter: QPainter, card: OpCard, paint_style: PaintStyle, is_lit: bool, is_selected: bool
    ) -> None:
        theme, rect = paint_style.theme, self.rect(card)
        border = theme.accent if is_selected else theme.danger if card.is_slow else theme.outline
        painter.setPen(QPen(QColor(border), 1.6 if is_selected or card.is_slow else 1))
        painter.setBrush(QColor(theme.selection if is_lit else theme.card))
        painter.drawRoundedRect(rect.adjusted(0.5, 0.5, -0.5, -0.5), 6, 6)
        left, indent = rect.left() + 9, 0 if card.slot is None else 16
        if card.slot is not None:
            paint_swatch(
                painter, QPointF(left + 5, rect.top() + 16), card.slot % SLOTS_PER_DASH, paint_style.colour(card.slot)
            )
        # The cards have a fixed size, so their text does too.
        rows = [(card.title, 12, True, theme.text, indent), *((line, 11, False, theme.muted, 0) for line in card.lines)]
        for row, (text, size, bold, colour, shift) in enumerate(rows):
            painter.setFont(font := chart_font(PaintTarget.VECTOR, size, bold))
            painter.setPen(QColor(colour))
            place = QRectF(left + shift, rect.top() + 8 + 15 * row + 2 * bool(row), _WIDTH - 14 - shift, 15)
            painter.drawText(place, LEFT, fitted(text, QFontMetricsF(font), place.width()))
        painter.setPen(Qt.PenStyle.NoPen)
        if card.fill is not None:
            for share, shade in ((1, QColor(theme.border)), (min(1, card.fill), QColor(theme.accent))):
                painter.setBrush(shade)
                painter.drawRoundedRect(QRectF(left, rect.bottom() - 12, (_WIDTH - 18) * max(0, share), 5), 2.5, 2.5)
        if card.is_slow:
            tag = QRectF(rect.right() - 76, rect.top() - _TAG / 2, 70, _TAG)
            painter.setBrush(QColor(theme.danger))
            painter.drawRoundedRect(tag, _TAG / 2, _TAG / 2)
            painter.setPen(QColor(theme.card))
            painter.setFont(chart_font(PaintTarget.VECTOR, 10, bold=True))
            painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, "bottleneck")
