"""Paints a run's row: its tick box, colour, name and badges."""

from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPen
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from tbdesk.charts import palette
from tbdesk.features.runs.ui.badges import badges_of, paint_badges, width_of_badges
from tbdesk.features.runs.ui.model import RunsModel
from tbdesk.model.math_text import MathText, formatted
from tbdesk.model.run import Run
from tbdesk.runs.table import POINTS
from tbdesk.ui.charts.pens import paint_swatch
from tbdesk.ui.charts.text import draw_centred, fitted, text_width
from tbdesk.ui.context import PanelContext
from tbdesk.ui.models.rows import Index
from tbdesk.ui.theme import icon

BOX_WIDTH = 32
"""A click within this many pixels of the left edge ticks or unticks the run."""
NAME_LEFT = 58


class RunCells(QStyledItemDelegate):
    def __init__(self, context: PanelContext, model: RunsModel, parent: QWidget) -> None:
        super().__init__(parent)
        self._context, self._model = context, model

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        run = self._model.rows[index.row()]
        theme = self._context.theme
        rect = option.rect
        ticked = self._context.selection.is_ticked(run.key)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if (
            option.state & QStyle.StateFlag.State_Selected
            or self._context.selection.line_key(run.key) == self._context.linked.highlighted
        ):
            painter.fillRect(rect, QColor(theme.selection))
        if option.state & QStyle.StateFlag.State_HasFocus:
            painter.fillRect(QRect(0, rect.top(), 2, rect.height()), QColor(theme.accent))
        if index.column():
            painter.setPen(
                QColor(theme.text if ticked and self._model.columns[index.column()].id != POINTS else theme.muted)
            )
            text = painter.fontMetrics().elidedText(index.data() or "", Qt.TextElideMode.ElideMiddle, rect.width() - 20)
            painter.drawText(rect.adjusted(8, 0, -12, 0), self._model.HEADERS[index.column()][1], text)
        else:
            self._paint_box_and_swatch(painter, rect, run, ticked)
            self._paint_name(painter, rect.adjusted(NAME_LEFT, 0, 0, 0), run, index.data(), ticked)
        painter.restore()

    def editorEvent(self, *_: object) -> bool:
        return False  # The panel handles ticking, for all selected rows at once.

    def _paint_box_and_swatch(self, painter: QPainter, rect: QRect, run: Run, ticked: bool) -> None:
        theme = self._context.theme
        middle = rect.top() + rect.height() // 2
        box = QRectF(rect.left() + 12.5, middle - 6.5, 14, 14)
        painter.setPen(QPen(QColor(theme.accent_fill if ticked else theme.faint), 1))
        painter.setBrush(QColor(theme.accent_fill if ticked else theme.card))
        painter.drawRoundedRect(box, 3.5, 3.5)
        if ticked:
            icon("tick").paint(painter, box.toAlignedRect())
        slot = self._context.selection.slot(run.key)
        colour = QColor(palette.colour(slot, theme.dark) if ticked else theme.outline)
        paint_swatch(painter, QPointF(rect.left() + 43, middle + 0.5), slot, colour)

    def _paint_name(self, painter: QPainter, rect: QRect, run: Run, name: str, ticked: bool) -> None:
        theme = self._context.theme
        badges = badges_of(self._context, run)
        name_width = rect.width() - width_of_badges(badges, painter.font())
        metrics, alias = QFontMetricsF(painter.font()), formatted(self._context.selection.aliases.get(run.key, ""))
        name = fitted(alias if isinstance(alias, MathText) else name, metrics, name_width)
        painter.setPen(QColor(theme.text if ticked else theme.muted))
        draw_centred(painter, rect.left(), rect.top() + rect.height() / 2, name)
        paint_badges(painter, badges, rect.left() + text_width(name, metrics), rect.center().y() + 1)
