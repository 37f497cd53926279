"""The text and the table above the charts of a saved picture. Any thread may use these."""

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPen

from tbdesk.model.text import printable
from tbdesk.ui.charts.pens import PaintStyle, PaintTarget
from tbdesk.ui.charts.text import chart_font, fitted

_WRAPPED = Qt.AlignmentFlag.AlignHCenter | Qt.TextFlag.TextWordWrap
_MARGIN = 16
_GAP = 14
_LINE_HEIGHT = 17
_MAX_CELL_WIDTH = 300
_MIN_ZOOM = 0.86
_BLOCK_GAP = 10


class TextHeader:
    def __init__(self, text: str) -> None:
        self._text, self._font = printable(text), chart_font(PaintTarget.VECTOR, 13)

    def height(self, width: float) -> float:
        return (
            QFontMetricsF(self._font)
            .boundingRect(QRectF(0, 0, width - 2 * _MARGIN - 8, 1e4), _WRAPPED, self._text)
            .height()
            + 18
        )

    def paint(self, painter: QPainter, area: QRectF, paint_style: PaintStyle) -> None:
        painter.setFont(self._font)
        painter.setPen(QColor(paint_style.theme.text))
        painter.drawText(area.adjusted(_MARGIN, 12, -_MARGIN, 0), _WRAPPED, self._text)


class TableHeader:
    def __init__(self, rows: list[list[str]]) -> None:
        self._font = chart_font(PaintTarget.VECTOR, 11)
        self._metrics = QFontMetricsF(self._font)
        heading = list(zip(*(cell.split("\n") for cell in rows[0]), strict=True))
        self._heading_rows = len(heading)
        self._rows = [[fitted(cell, self._metrics, _MAX_CELL_WIDTH) for cell in row] for row in (*heading, *rows[1:])]
        self._widths = [
            max(map(self._metrics.horizontalAdvance, column)) + _GAP for column in zip(*self._rows, strict=True)
        ]

    def _blocks(self, width: float) -> list[list[int]]:
        """A table that would shrink too much continues below itself. Each block starts with the first column."""
        blocks = [[0]]
        for column in range(1, len(self._widths)):
            if len(blocks[-1]) > 1 and self._width_of([*blocks[-1], column]) * _MIN_ZOOM > width - 2 * _MARGIN:
                blocks.append([0])
            blocks[-1].append(column)
        return blocks

    def _width_of(self, block: list[int]) -> float:
        return sum(self._widths[column] for column in block)

    def _zoom(self, width: float) -> float:
        return min(1, (width - 2 * _MARGIN) / max(map(self._width_of, self._blocks(width))))

    def height(self, width: float) -> float:
        block_height = len(self._rows) * _LINE_HEIGHT + _BLOCK_GAP
        return (len(self._blocks(width)) * block_height - _BLOCK_GAP) * self._zoom(width) + 22

    def paint(self, painter: QPainter, area: QRectF, paint_style: PaintStyle) -> None:
        zoom, blocks = self._zoom(area.width()), self._blocks(area.width())
        painter.save()
        painter.translate(area.center().x() - max(map(self._width_of, blocks)) * zoom / 2, area.top() + 12)
        painter.scale(zoom, zoom)
        painter.setFont(self._font)
        for block in blocks:
            self._paint_block(painter, block, paint_style)
            painter.translate(0, len(self._rows) * _LINE_HEIGHT + _BLOCK_GAP)
        painter.restore()

    def _paint_block(self, painter: QPainter, block: list[int], paint_style: PaintStyle) -> None:
        painter.setPen(QPen(QColor(paint_style.theme.muted), 0.8))
        rules = [line * _LINE_HEIGHT + 1 for line in (self._heading_rows, len(self._rows))]
        painter.drawLines([QLineF(0, y, self._width_of(block), y) for y in rules])
        painter.setPen(QColor(paint_style.theme.text))
        for line, row in enumerate(self._rows, 1):
            right = 0.0
            for column in block:
                right += self._widths[column]
                left = right - self._metrics.horizontalAdvance(row[column]) if column else 0
                painter.drawText(QPointF(left, line * _LINE_HEIGHT - 4), row[column])
