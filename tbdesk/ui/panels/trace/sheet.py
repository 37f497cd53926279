"""A whole trace as a saved picture: its verdict, a timeline as high as its rows need, and its other charts."""

from collections.abc import Callable

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QFontMetricsF, QPainter

from tbdesk.analysis.traces.trace import Trace
from tbdesk.figures.board import Board
from tbdesk.figures.traces.charts import verdict_text
from tbdesk.figures.traces.timeline import TITLE
from tbdesk.model.pausing import finish
from tbdesk.ui.charts.board_sheet import board_contents, saved_chart
from tbdesk.ui.charts.pens import Ink
from tbdesk.ui.charts.plot import chart_font, paint_plot
from tbdesk.ui.charts.saving import Contents, SavedChart
from tbdesk.ui.panels.profile.sheet import Sentence
from tbdesk.workspace.charts import ChartView

_ROW, _AROUND, _TALLEST = 16, 90, 1600


class _Timeline:
    """A header, since the charts of a sheet are all equally high."""

    def __init__(self, chart: SavedChart) -> None:
        self._figure, self._view = chart.make(), chart.view

    def height(self, width: float) -> float:
        whole = self._figure.y.extent or (0, 0)
        low, high = (end if own is None else own for own, end in zip(self._view.y, whole, strict=True))
        return min(max(high - low, 4) * _ROW + _AROUND, _TALLEST)

    def paint(self, painter: QPainter, area: QRectF, ink: Ink) -> None:
        painter.setFont(font := chart_font(ink.medium, 14, bold=True))
        painter.setPen(QColor(ink.theme.text))
        left = area.center().x() - QFontMetricsF(font).horizontalAdvance(TITLE) / 2
        painter.drawText(QPointF(left, area.top() + 24), TITLE)
        finish(paint_plot(painter, area.adjusted(10, 31, -14, -8), self._figure, self._view, ink))


def trace_contents(trace: Trace, board: Board, view_of: Callable[[str], ChartView]) -> Contents:
    others = board_contents(board, board.charts.keys() - {TITLE}, view_of)
    timeline = _Timeline(saved_chart(board.charts[TITLE], view_of(TITLE)))
    return others._replace(headers=[Sentence(". ".join(verdict_text(trace))), timeline])
