"""A view for an ArrayModel."""

from functools import partial

from PySide6.QtCore import QModelIndex, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractItemView, QTableView

from tbdesk.ui import widgets
from tbdesk.ui.models.arrays import ArrayModel
from tbdesk.ui.models.rows import Role
from tbdesk.ui.sort_menu import add_sort_actions

_SAMPLED_ROWS = 24
_PADDING = 26


class ArrayTable(QTableView):
    chosen = Signal(int)
    """Emitted when the user moves to a row. Qt's signals do not serve, as removing rows also emits them."""
    entered_row = Signal(QModelIndex)
    """Emitted for Enter or Space on a row. On some desktops, Qt also emits `activated` for a click."""

    def __init__(self, name: str, model: ArrayModel) -> None:
        super().__init__()
        widgets.style_list(self, name)
        self._model = model
        self.empty_message = ""
        """The text to show while the table has no rows."""
        self.setProperty("card", True)
        self.setModel(model)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 7)
        self.horizontalHeader().setStretchLastSection(True)
        self.pressed.connect(lambda index: self.chosen.emit(index.row()))

    def fit_columns(self, widest: int = 190, extra: int = 0) -> None:
        """Fits the widths to an even sample of the rows. `extra` is space in each heading for a sort arrow."""
        model, measure = self._model, self.fontMetrics().horizontalAdvance
        for column, (title, _) in enumerate(model.headers):
            texts = (
                model.cell(row, column, Role.DisplayRole)
                for row in (*range(0, model.size, 1 + model.size // _SAMPLED_ROWS), model.size - 1)
                if row >= 0
            )
            width = max([measure(title) + 6 + extra, *(measure(text or "") for text in texts)])
            self.setColumnWidth(column, min(width + _PADDING, widest))

    def show_row(self, row: int | None, scroll: bool = True) -> None:
        """Selects the row without emitting `chosen`."""
        self.setAutoScroll(False)
        scroll_x = self.horizontalScrollBar().value()
        index = QModelIndex() if row is None else self._model.index(row, max(0, self.currentIndex().column()))
        self.setCurrentIndex(index)
        if (
            scroll
            and row is not None
            and not 0 <= self.rowViewportPosition(row) < self.viewport().height() - self.rowHeight(row)
        ):
            self.scrollTo(index, QAbstractItemView.ScrollHint.PositionAtCenter)
        self.horizontalScrollBar().setValue(scroll_x)
        self.setAutoScroll(True)
        self.viewport().update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        row = self.currentIndex().row()
        top = self.rowViewportPosition(row)
        if row >= 0 and event.size().height() - self.rowHeight(row) < top < event.oldSize().height():
            self.show_row(row)  # The current row was in view, so keep it in view.

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self._model.size:
            with QPainter(self.viewport()) as painter:
                painter.setPen(self.palette().placeholderText().color())
                painter.drawText(
                    self.viewport().rect(), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self.empty_message
                )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        before = self.currentIndex()
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space) and before.isValid():
            self.entered_row.emit(before)
            return
        super().keyPressEvent(event)
        if self.currentIndex().row() != before.row():
            self.chosen.emit(self.currentIndex().row())

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self.horizontalHeader().sectionsClickable():
            widgets.popup_menu(self, event.globalPos(), partial(add_sort_actions, self))
        else:
            event.ignore()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """Ignores drags, which would move the selection without emitting `chosen`."""
