"""A profile as a saved picture: its verdict, perhaps its tree, and charts."""

from collections.abc import Callable

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter

from tbdesk.figures.board import Charts
from tbdesk.figures.profile.building import Subject
from tbdesk.figures.profile.tree import op_cards
from tbdesk.model.text import printable
from tbdesk.ui.charts.board_sheet import saved_chart
from tbdesk.ui.charts.pens import Ink, Medium
from tbdesk.ui.charts.plot import chart_font
from tbdesk.ui.charts.saving import Contents, Header
from tbdesk.ui.panels.profile.diagram import Diagram
from tbdesk.workspace.charts import ChartView

_WRAPPED = Qt.AlignmentFlag.AlignHCenter | Qt.TextFlag.TextWordWrap
_MARGIN = 16


class Sentence:
    def __init__(self, text: str) -> None:
        self._text, self._font = printable(text), chart_font(Medium.VECTOR, 13)

    def height(self, width: float) -> float:
        return (
            QFontMetricsF(self._font)
            .boundingRect(QRectF(0, 0, width - 2 * _MARGIN - 8, 1e4), _WRAPPED, self._text)
            .height()
            + 18
        )

    def paint(self, painter: QPainter, area: QRectF, ink: Ink) -> None:
        painter.setFont(self._font)
        painter.setPen(QColor(ink.theme.text))
        painter.drawText(area.adjusted(_MARGIN, 12, -_MARGIN, 0), _WRAPPED, self._text)


def profile_contents(
    subject: Subject, charts: Charts, view_of: Callable[[str], ChartView], with_tree: bool
) -> Contents:
    diagnosis, cards = subject.diagnosis, op_cards(subject.diagnosis) if with_tree else []
    headers: list[Header] = [Sentence(f"Device {diagnosis.device.id}. {diagnosis.verdict.sentence}")]
    saved = [saved_chart(make, view_of(title)) for title, make in charts.items()]
    return Contents(saved, headers + [Diagram(cards)] * bool(cards))
