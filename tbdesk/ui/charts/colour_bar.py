"""Paints the bar that explains a chart's colours, to the right of its plot. Any thread may call this."""

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QLinearGradient, QPainter, QPen

from tbdesk.charts.figure import ColourBar
from tbdesk.charts.scale import Frame
from tbdesk.model.text import printable
from tbdesk.ui.charts.pens import PaintStyle, PaintTarget

_GAP = 10
_WIDTH = 10
_TICK = 3
_MAX_LABEL_LENGTH = 400


def colour_bar_width(bar: ColourBar | None, metrics: QFontMetricsF) -> float:
    if bar is None:
        return 0
    widest = max((metrics.horizontalAdvance(text) for _, text in bar.ticks), default=0)
    return _GAP + _WIDTH + 2 * _TICK + widest + metrics.height()


def paint_colour_bar(painter: QPainter, frame: Frame, bar: ColourBar, paint_style: PaintStyle) -> None:
    plot = frame.box
    metrics, height = QFontMetricsF(painter.font()), plot.bottom - plot.top
    bottom, top = map(frame.y.pixel, bar.span)
    area = QRectF(plot.right + _GAP, top, _WIDTH, bottom - top)
    gradient = QLinearGradient(area.bottomLeft(), area.topLeft())
    for index, slot in enumerate(bar.slots):
        gradient.setColorAt(index / (len(bar.slots) - 1), paint_style.colour(slot))
    painter.save()
    painter.fillRect(area, gradient)
    theme = paint_style.theme
    painter.setPen(QPen(QColor(theme.muted if paint_style.target is PaintTarget.SCREEN else theme.text), 0.8))
    last_y = float("inf")
    for fraction, text in bar.ticks:
        y = bottom - fraction * area.height()
        if last_y - y >= 0.9 * metrics.height():
            last_y = y
            painter.drawLine(QLineF(area.right(), y, area.right() + _TICK, y))
            painter.drawText(QPointF(area.right() + 2 * _TICK, y + metrics.capHeight() / 2), text)
    label = metrics.elidedText(printable(bar.label[:_MAX_LABEL_LENGTH]), Qt.TextElideMode.ElideMiddle, height)
    middle = min(max(area.center().y(), plot.top + metrics.horizontalAdvance(label) / 2), plot.bottom)
    painter.translate(plot.right + colour_bar_width(bar, metrics), middle + metrics.horizontalAdvance(label) / 2)
    painter.rotate(-90)
    painter.drawText(QPointF(), label)
    painter.restore()
