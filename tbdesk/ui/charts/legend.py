"""The legend below a saved picture's charts, where it covers no data. Any thread may use it."""

import math
from collections.abc import Iterable

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QFontMetricsF, QPainter

from tbdesk.figures.figure import Figure
from tbdesk.model.text import natural_key
from tbdesk.ui.charts.pens import Ink, Medium, paint_swatch
from tbdesk.ui.charts.plot import chart_font, fitted

_MOST_ENTRIES = 64
_SWATCH, _SWATCH_ROOM, _SPACING, _ROW, _MARGIN = 26, 32, 18, 17, 14


class Legend:
    def __init__(self, figures: Iterable[Figure]) -> None:
        entries: set[tuple[str, int]] = set()
        self._captions: dict[str, None] = {}
        for figure in figures:
            entries.update((layer.label, layer.slot) for layer in figure.layers if not figure.has_legend)
            self._captions.update(dict.fromkeys(figure.captions))
        ordered = sorted(entries, key=lambda entry: (natural_key(entry[0]), entry[1]))
        self._entries: list[tuple[str, int | None]] = [*ordered]
        if len(ordered) > _MOST_ENTRIES:
            self._entries[_MOST_ENTRIES - 1 :] = [(f"and {len(ordered) - _MOST_ENTRIES + 1:,} more", None)]
        self._font = chart_font(Medium.VECTOR)
        self._metrics = QFontMetricsF(self._font)
        widths = [self._metrics.horizontalAdvance(fitted(label, self._metrics, 2000)) for label, _ in self._entries]
        self._widest = _SWATCH_ROOM + max(widths, default=0) + _SPACING

    def height(self, width: float) -> float:
        return (self._grid(width)[1] + len(self._captions)) * _ROW + 10

    def paint(self, painter: QPainter, area: QRectF, ink: Ink) -> None:
        columns, rows = self._grid(area.width())
        width = min(self._widest, area.width() - 2 * _MARGIN)
        start = area.center().x() - (columns * width - _SPACING) / 2
        painter.setFont(self._font)
        for index, (label, slot) in enumerate(self._entries):
            left, middle = start + index // rows * width, area.top() + (index % rows + 0.5) * _ROW
            if slot is not None:
                paint_swatch(painter, QPointF(left + _SWATCH / 2, middle), slot, ink.colour(slot), _SWATCH)
            painter.setPen(QColor(ink.theme.text))
            text = fitted(label, self._metrics, width - _SWATCH_ROOM - _SPACING + 1)
            painter.drawText(QPointF(left + _SWATCH_ROOM, middle + self._metrics.capHeight() / 2), text)
        painter.setPen(QColor(ink.theme.muted))
        for row, caption in enumerate(self._captions, rows):
            text = fitted(caption, self._metrics, area.width() - 4)
            left = area.center().x() - self._metrics.horizontalAdvance(text) / 2
            painter.drawText(QPointF(left, area.top() + (row + 0.85) * _ROW), text)

    def _grid(self, width: float) -> tuple[int, int]:
        """Columns and rows."""
        rows = math.ceil(len(self._entries) / max(1, int((width - 2 * _MARGIN + _SPACING) / self._widest)))
        return math.ceil(len(self._entries) / max(1, rows)), rows
