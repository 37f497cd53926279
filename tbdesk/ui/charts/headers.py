"""The text, table and timeline above the charts of a saved picture. Any thread may use these."""

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPen

from tbdesk.model.pausing import finish
from tbdesk.model.text import printable
from tbdesk.ui.charts.pens import PaintStyle, PaintTarget
from tbdesk.ui.charts.plot import chart_font, fitted, paint_plot
from tbdesk.ui.charts.saving import SavedChart

_WRAPPED = Qt.AlignmentFlag.AlignHCenter | Qt.TextFlag.TextWordWrap
_MARGIN = 16
_GAP = 14
_LINE_HEIGHT = 17
_MAX_CELL_WIDTH = 300
_TIMELINE_ROW_HEIGHT = 16
_TIMELINE_PADDING = 90
_MAX_TIMELINE_HEIGHT = 1600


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

    def _zoom(self, width: float) -> float:
        return min(1, (width - 2 * _MARGIN) / sum(self._widths))

    def height(self, width: float) -> float:
        return len(self._rows) * _LINE_HEIGHT * self._zoom(width) + 22

    def paint(self, painter: QPainter, area: QRectF, paint_style: PaintStyle) -> None:
        zoom, width = self._zoom(area.width()), sum(self._widths)
        painter.save()
        painter.translate(area.center().x() - width * zoom / 2, area.top() + 12)
        painter.scale(zoom, zoom)
        painter.setFont(self._font)
        painter.setPen(QPen(QColor(paint_style.theme.muted), 0.8))
        rules = [line * _LINE_HEIGHT + 1 for line in (self._heading_rows, len(self._rows))]
        painter.drawLines([QLineF(0, y, width, y) for y in rules])
        painter.setPen(QColor(paint_style.theme.text))
        for line, row in enumerate(self._rows, 1):
            right = 0.0
            for column, text in enumerate(row):
                right += self._widths[column]
                left = right - self._metrics.horizontalAdvance(text) if column else 0
                painter.drawText(QPointF(left, line * _LINE_HEIGHT - 4), text)
        painter.restore()


class TimelineHeader:
    """A timeline is saved as a header, because the charts of a sheet all have the same height."""

    def __init__(self, chart: SavedChart) -> None:
        self._figure, self._view = chart.make(), chart.view

    def height(self, width: float) -> float:
        extent = self._figure.y.extent or (0, 0)
        low, high = (end if limit is None else limit for limit, end in zip(self._view.y, extent, strict=True))
        return min(max(high - low, 4) * _TIMELINE_ROW_HEIGHT + _TIMELINE_PADDING, _MAX_TIMELINE_HEIGHT)

    def paint(self, painter: QPainter, area: QRectF, paint_style: PaintStyle) -> None:
        font = chart_font(paint_style.target, 14, bold=True)
        painter.setFont(font)
        painter.setPen(QColor(paint_style.theme.text))
        left = area.center().x() - QFontMetricsF(font).horizontalAdvance(self._figure.title) / 2
        painter.drawText(QPointF(left, area.top() + 24), self._figure.title)
        finish(paint_plot(painter, area.adjusted(10, 31, -14, -8), self._figure, self._view, paint_style))
