"""A board as a saved picture: its table, and its charts stacked as in the window. Any thread may use it."""

from collections.abc import Callable, Collection

from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPen

from tbdesk.figures.board import Board
from tbdesk.figures.figure import Figure
from tbdesk.model.pausing import Job, finish
from tbdesk.ui.charts.pens import Ink, Medium
from tbdesk.ui.charts.plot import chart_font, fitted
from tbdesk.ui.charts.saving import Contents, SavedChart
from tbdesk.workspace.charts import ChartView

_MARGIN, _GAP, _LINE, _WIDEST_NAME = 16, 14, 17, 300


class _Table:
    def __init__(self, rows: list[list[str]]) -> None:
        self._font = chart_font(Medium.VECTOR, 11)
        self._metrics = QFontMetricsF(self._font)
        heading = list(zip(*(cell.split("\n") for cell in rows[0]), strict=True))
        self._heading = len(heading)
        self._rows = [[fitted(cell, self._metrics, _WIDEST_NAME) for cell in row] for row in (*heading, *rows[1:])]
        self._widths = [
            max(map(self._metrics.horizontalAdvance, column)) + _GAP for column in zip(*self._rows, strict=True)
        ]

    def _zoom(self, width: float) -> float:
        return min(1, (width - 2 * _MARGIN) / sum(self._widths))

    def height(self, width: float) -> float:
        return len(self._rows) * _LINE * self._zoom(width) + 22

    def paint(self, painter: QPainter, area: QRectF, ink: Ink) -> None:
        zoom, width = self._zoom(area.width()), sum(self._widths)
        painter.save()
        painter.translate(area.center().x() - width * zoom / 2, area.top() + 12)
        painter.scale(zoom, zoom)
        painter.setFont(self._font)
        painter.setPen(QPen(QColor(ink.theme.muted), 0.8))
        painter.drawLines([QLineF(0, y := line * _LINE + 1, width, y) for line in (self._heading, len(self._rows))])
        painter.setPen(QColor(ink.theme.text))
        for line, row in enumerate(self._rows, 1):
            right = 0.0
            for column, text in enumerate(row):
                right += self._widths[column]
                painter.drawText(
                    QPointF(right - self._metrics.horizontalAdvance(text) if column else 0, line * _LINE - 4), text
                )
        painter.restore()


def saved_chart(make: Callable[[ChartView], Job[Figure]], view: ChartView) -> SavedChart:
    return SavedChart(lambda: finish(make(view)), view)


def board_contents(board: Board, keys: Collection[str], view_of: Callable[[str], ChartView]) -> Contents:
    """The table goes only with the whole board."""
    charts, rows = [], []
    for section in board.sections:
        own = [saved_chart(make, view_of(title)) for title, make in section.charts.items() if title in keys]
        columns = section.form.columns if section.form else 2
        charts += own
        rows += [len(own[start : start + columns]) for start in range(0, len(own), columns)]
    is_narrow = len(charts) == 1 and any(
        section.form and section.form.columns > 1 and set(keys) & section.charts.keys() for section in board.sections
    )
    return Contents(
        charts,
        [_Table(board.table)] if board.table and len(charts) == len(board.charts) else [],
        () if is_narrow else rows,
    )
