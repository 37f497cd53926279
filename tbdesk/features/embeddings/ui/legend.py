"""The legend or colour bar to the right of the points. Any thread may use it."""

import math

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QLinearGradient, QPainter

from tbdesk.charts.numbers import value_text
from tbdesk.features.embeddings.analysis.colouring import ColourScale, PointColours
from tbdesk.ui.charts.pens import PaintStyle, PaintTarget
from tbdesk.ui.charts.text import chart_font, fitted

_INDENT = 18
_GAP = 12
_MAX_BAR_HEIGHT = 200
_MIN_WHOLE_TICK = 1000


def _ticks(scale: ColourScale) -> list[str]:
    """From the top of the bar to its bottom."""
    middle = math.sqrt(scale.low) * math.sqrt(scale.high) if scale.is_log else scale.low / 2 + scale.high / 2
    if abs(middle) >= _MIN_WHOLE_TICK:  # It would otherwise get an exponent, between ends that have none.
        middle = round(middle)
    return [value_text(value, 4) for value in (scale.high, middle, scale.low)]


def _title(colours: PointColours) -> str:
    return f"{colours.column} (log scale)" if colours.scale and colours.scale.is_log else colours.column


def legend_width(colours: PointColours, target: PaintTarget, room: float) -> float:
    if not colours.column:
        return 0
    metrics = QFontMetricsF(chart_font(target, bold=True))
    texts = [label for label, _ in colours.entries] + (_ticks(colours.scale) if colours.scale else [])
    widths = [_INDENT + metrics.horizontalAdvance(text[:80]) for text in texts]
    return math.ceil(min(_GAP + max([metrics.horizontalAdvance(_title(colours)[:80]), *widths]), room / 4))


def paint_legend(painter: QPainter, area: QRectF, colours: PointColours, paint_style: PaintStyle) -> None:
    area = area.adjusted(_GAP, 0, 0, 0)
    painter.setFont(chart_font(paint_style.target, bold=True))
    metrics = QFontMetricsF(painter.font())
    line = metrics.height() + 3

    def write(text: str, indent: float, middle: float) -> None:
        painter.setPen(QColor(paint_style.theme.text))
        place = QPointF(area.left() + indent, middle + metrics.capHeight() / 2)
        painter.drawText(place, fitted(text, QFontMetricsF(painter.font()), area.width() - indent))

    write(_title(colours), 0, area.top() + line / 2)
    painter.setFont(chart_font(paint_style.target))
    top = area.top() + line
    if scale := colours.scale:
        bar = QRectF(area.left(), top + line / 2, 11, max(line, min(_MAX_BAR_HEIGHT, area.height() - 3 * line)))
        gradient = QLinearGradient(bar.bottomLeft(), bar.topLeft())
        for index, slot in enumerate(scale.slots):
            gradient.setColorAt(index / (len(scale.slots) - 1), paint_style.colour(slot))
        painter.fillRect(bar, gradient)
        for index, text in enumerate(_ticks(scale)):
            write(text, _INDENT, bar.top() + index * bar.height() / 2)
        top = bar.bottom() + line / 2
    rows = max(1, int((area.bottom() - top) / line))
    entries = colours.entries if len(colours.entries) <= rows else colours.entries[: rows - 1]
    for row, (label, slot) in enumerate(entries):
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(paint_style.colour(slot))
        painter.drawEllipse(QPointF(area.left() + 5.5, top + (row + 0.5) * line), 4.5, 4.5)
        write(label, _INDENT, top + (row + 0.5) * line)
    if len(entries) < len(colours.entries):
        write(f"{len(colours.entries) - len(entries)} more", _INDENT, top + (len(entries) + 0.5) * line)
