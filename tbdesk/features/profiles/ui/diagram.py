"""Paints the op tree, both on screen and in saved pictures. Safe on any thread."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPainterPath, QPen, QPolygonF

from tbdesk.features.profiles.figures.tree import OpCard
from tbdesk.model.colours import SLOTS_PER_DASH
from tbdesk.model.pausing import Pausable
from tbdesk.ui.charts.pens import PaintStyle, PaintTarget, paint_swatch
from tbdesk.ui.charts.text import chart_font, fitted
from tbdesk.ui.models.rows import LEFT
from tbdesk.workspace.charts import ChartView

_CARD_WIDTH, _CARD_HEIGHT = 112, 84
_COLUMN_GAP, _ROW_GAP = 18, 10
_MARGIN = 2
_BADGE_HEIGHT = 14


class PipelineDiagram:
    def __init__(self, cards: Sequence[OpCard]) -> None:
        self.cards = cards
        right = max((self.rect(card).right() for card in cards), default=1)
        self.size = QSizeF(right + _MARGIN, max((self.rect(card).bottom() for card in cards), default=1) + _MARGIN)

    @staticmethod
    def rect(card: OpCard) -> QRectF:
        return QRectF(
            _MARGIN + card.column * (_CARD_WIDTH + _COLUMN_GAP),
            _BADGE_HEIGHT / 2 + card.row * (_CARD_HEIGHT + _ROW_GAP),
            _CARD_WIDTH,
            _CARD_HEIGHT,
        )

    def paint(self, painter: QPainter, area: QRectF, view: ChartView, paint_style: PaintStyle) -> Pausable[None]:
        """Paints the diagram in the middle of its place in a saved picture."""
        zoom = min(1, area.width() / self.size.width())
        painter.save()
        painter.translate(area.center())
        painter.scale(zoom, zoom)
        painter.translate(-self.size.width() / 2, -self.size.height() / 2)
        self.draw(painter, paint_style)
        painter.restore()
        yield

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
        self, painter: QPainter, card: OpCard, paint_style: PaintStyle, is_highlighted: bool, is_selected: bool
    ) -> None:
        theme, rect = paint_style.theme, self.rect(card)
        if is_selected:
            border = theme.accent
        elif card.is_bottleneck:
            border = theme.danger
        else:
            border = theme.outline
        painter.setPen(QPen(QColor(border), 1.6 if is_selected or card.is_bottleneck else 1))
        painter.setBrush(QColor(theme.selection if is_highlighted else theme.card))
        painter.drawRoundedRect(rect.adjusted(0.5, 0.5, -0.5, -0.5), 6, 6)
        left = rect.left() + 9
        indent = 0 if card.slot is None else 16
        if card.slot is not None:
            paint_swatch(
                painter, QPointF(left + 5, rect.top() + 16), card.slot % SLOTS_PER_DASH, paint_style.colour(card.slot)
            )
        # The cards have a fixed size, so their text does too.
        rows = [(card.title, 12, True, theme.text, indent), *((line, 11, False, theme.muted, 0) for line in card.lines)]
        for row, (text, size, bold, colour, shift) in enumerate(rows):
            font = chart_font(PaintTarget.VECTOR, size, bold)
            painter.setFont(font)
            painter.setPen(QColor(colour))
            title_gap = 2 if row else 0
            text_rect = QRectF(left + shift, rect.top() + 8 + 15 * row + title_gap, _CARD_WIDTH - 14 - shift, 15)
            painter.drawText(text_rect, LEFT, fitted(text, QFontMetricsF(font), text_rect.width()))
        painter.setPen(Qt.PenStyle.NoPen)
        if card.fill is not None:
            for share, shade in ((1, QColor(theme.border)), (min(1, card.fill), QColor(theme.accent))):
                painter.setBrush(shade)
                painter.drawRoundedRect(
                    QRectF(left, rect.bottom() - 12, (_CARD_WIDTH - 18) * max(0, share), 5), 2.5, 2.5
                )
        if card.is_bottleneck:
            badge = QRectF(rect.right() - 76, rect.top() - _BADGE_HEIGHT / 2, 70, _BADGE_HEIGHT)
            painter.setBrush(QColor(theme.danger))
            painter.drawRoundedRect(badge, _BADGE_HEIGHT / 2, _BADGE_HEIGHT / 2)
            painter.setPen(QColor(theme.card))
            painter.setFont(chart_font(PaintTarget.VECTOR, 10, bold=True))
            painter.drawText(badge, Qt.AlignmentFlag.AlignCenter, "bottleneck")
