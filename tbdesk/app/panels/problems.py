"""The Problems panel."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QApplication, QPlainTextEdit, QStyledItemDelegate, QStyleOptionViewItem

from tbdesk.app.panels.problems_model import ProblemsModel
from tbdesk.app.workbench import Workbench
from tbdesk.model.previews import FilePreview
from tbdesk.model.text import encodable, printable
from tbdesk.ui import widgets
from tbdesk.ui.panels.panel import Panel, PanelAction, PanelActions

_PROBLEMS_HINT = "Everything else was read. Files that could not be opened are tried again."
_NOTES_HINT = "Nothing is damaged. These notes say what was assumed or left out."


class _SentenceDelegate(QStyledItemDelegate):
    """A sentence is easier to read with its end left out. The paths beside it lose their middle."""

    def initStyleOption(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> None:
        super().initStyleOption(option, index)
        option.textElideMode = Qt.TextElideMode.ElideRight


class ProblemsPanel(Panel):
    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench.context)
        self.workbench = workbench
        self.setProperty("role", "panel")
        self.model = ProblemsModel(self)
        self.table = widgets.list_view("Problems")
        self.table.setModel(self.model)
        self.table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.table.setItemDelegateForColumn(1, _SentenceDelegate(self))
        self.table.horizontalHeader().setStretchLastSection(True)
        self.hint = widgets.label(role="muted")
        self.hint.setMinimumWidth(100)
        self.retry = widgets.button("Retry Now", workbench.session.refresh)
        self.preview = widgets.button("Preview…", self._show_preview, tip="See how this file is read, and change that")
        bar = widgets.row(
            self.hint, None, self.preview, self.retry, widgets.button("Copy", self._copy), margins=(12, 10, 12, 10)
        )
        self.detail = QPlainTextEdit(readOnly=True)
        self.detail.setAccessibleName("Problem details")
        self.detail.setProperty("role", "card")
        self.detail.setFixedHeight(5 * self.fontMetrics().height())
        below = widgets.row(self.detail, margins=(12, 8, 12, 8))
        self.setLayout(widgets.column(bar, self.table, below, margins=(0, 1, 0, 0)))
        self.table.selectionModel().currentRowChanged.connect(self._show_detail)
        self.table.doubleClicked.connect(self._show_preview)
        self.main_widget = self.table
        workbench.data_changed.connect(self._show_data)
        self._show_data()

    def panel_actions(self) -> PanelActions:
        return {PanelAction.COPY: self._copy}

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.table.setColumnWidth(0, self.width() * 3 // 10)

    def _show_data(self) -> None:
        snapshot = self.workbench.snapshot
        self.model.show_rows((*snapshot.problems, *snapshot.notes))
        self.hint.setText(_PROBLEMS_HINT if snapshot.problems else _NOTES_HINT)
        self.retry.setVisible(bool(snapshot.problems))
        self._show_detail()

    def _show_detail(self) -> None:
        row = max(0, self.table.currentIndex().row())
        text = printable(encodable(str(self.model.rows[row])[:5000])) if row < len(self.model.rows) else ""
        if text != self.detail.toPlainText():
            self.detail.setPlainText(text)
        self.preview.setVisible(self._current_preview() is not None)

    def _current_preview(self) -> FilePreview | None:
        row = max(0, self.table.currentIndex().row())
        path = self.model.rows[row].path if row < len(self.model.rows) else ""
        return next((preview for preview in self.workbench.snapshot.previews if preview.path == path), None)

    def _show_preview(self) -> None:
        if preview := self._current_preview():
            self.workbench.preview_requested.emit(preview)

    def _copy(self) -> None:
        selected = [self.model.rows[index.row()] for index in self.table.selectionModel().selectedRows()]
        QApplication.clipboard().setText(encodable("\n".join(map(str, selected or self.model.rows))))
        self.workbench.announced.emit("Copied")
