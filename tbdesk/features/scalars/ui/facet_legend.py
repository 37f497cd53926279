"""The one legend above the facets of the Scalars panel."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF
from PySide6.QtGui import QFontMetricsF, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from tbdesk.features.scalars.facet_charts import MethodEntry
from tbdesk.model.text import printable
from tbdesk.ui.charts.legend_rows import LegendEntry, LegendRows
from tbdesk.ui.charts.pens import PaintStyle, PaintTarget
from tbdesk.ui.charts.text import chart_font, fitted
from tbdesk.ui.context import PanelContext

_MAX_ROWS = 3
_SAMPLE_LENGTH = 22
_MAX_SPOKEN_ENTRIES = 50


class FacetLegend(QWidget):
    def __init__(self, context: PanelContext) -> None:
        super().__init__()
        self._context = context
        self.entries: list[LegendEntry] = []
        self._font = chart_font(PaintTarget.SCREEN, 13)
        self.setAccessibleName("Legend")
        context.theme_changed.connect(self.update)
        self._lay_out()

    def show_methods(self, methods: Sequence[MethodEntry]) -> None:
        entries = [LegendEntry(label, slot, length=_SAMPLE_LENGTH) for _, label, slot in methods]
        if entries != self.entries:
            self.entries = entries
            self.setAccessibleDescription(printable(", ".join(entry.label for entry in entries[:_MAX_SPOKEN_ENTRIES])))
            self._lay_out()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._lay_out()

    def _lay_out(self) -> None:
        metrics, width = QFontMetricsF(self._font), self.width() - 10
        self._rows = LegendRows(
            self.entries, metrics, (width, _MAX_ROWS), lambda text: fitted(text, metrics, width / 2)
        )
        self.setFixedHeight(round(self._rows.height) + 2)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(self._font)
            paint_style = PaintStyle(self._context.theme, PaintTarget.SCREEN, self.devicePixelRatioF())
            self._rows.paint(painter, QPointF(0, 2), paint_style)
