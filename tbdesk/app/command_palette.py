"""The search box that finds commands, panels, charts and runs."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QKeyEvent, QPalette
from PySide6.QtWidgets import QApplication, QDialog, QHeaderView, QWidget

from tbdesk.model.text import printable
from tbdesk.ui import widgets
from tbdesk.ui.models.rows import LEFT, RIGHT, Role, RowsModel
from tbdesk.ui.panels.panel import PaletteEntry

_MAX_LISTED = 200
_LIST_KEYS = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)


class _PaletteModel(RowsModel[PaletteEntry]):
    HEADERS = (("", LEFT), ("", RIGHT))

    def key(self, row: PaletteEntry) -> int:
        return id(row)

    def cell(self, row: PaletteEntry, column: int, role: int) -> Any:
        if role == Role.ForegroundRole and column:
            return QApplication.palette().color(QPalette.ColorRole.PlaceholderText)
        if role == Role.DisplayRole:
            text = row.kind if column else row.text
            return printable(text[:300])
        return None


class CommandPalette(QDialog):
    def __init__(self, parent: QWidget, entries: Sequence[PaletteEntry]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Find Anything")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(min(580, parent.width()), min(420, parent.height()))
        self._parent = parent
        self._entries = [(entry.text.casefold(), entry) for entry in entries]
        self.box = widgets.filter_box("Type a command, a tag or a run")
        self.box.setToolTip("")
        self.model = _PaletteModel(self)
        self.list = widgets.list_view("Matches")
        self.list.setModel(self.model)
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.setSelectionMode(self.list.SelectionMode.SingleSelection)
        self.list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        header = self.list.horizontalHeader()
        header.hide()
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.list.setColumnWidth(1, self.fontMetrics().horizontalAdvance("Ctrl+Alt+Shift+W") + 32)
        self.no_matches = widgets.label("Nothing matches.", "muted")
        self.setLayout(widgets.column(self.box, self.no_matches, self.list, margins=(10, 10, 10, 10), spacing=8))
        self.box.textChanged.connect(self._search)
        self.box.returnPressed.connect(self._run)
        self.box.installEventFilter(self)
        self.list.clicked.connect(self._run)
        self._search("")

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress and event.key() in _LIST_KEYS:
            QApplication.sendEvent(self.list, event)
            return True
        return False

    def _search(self, text: str) -> None:
        """Lists the entries that contain every word. Entries that equal the text, or begin with it, come first."""
        words, whole = text.casefold().split(), text.casefold().strip()
        matches = [pair for pair in self._entries if all(word in pair[0] for word in words)]
        matches.sort(key=lambda pair: (pair[0] != whole, not pair[0].startswith(whole)))
        self.model.show_rows([entry for _, entry in matches[:_MAX_LISTED]])
        self.list.selectRow(0)
        self.no_matches.setVisible(not matches)

    def _run(self) -> None:
        row = self.list.currentIndex().row()
        if 0 <= row < len(self.model.rows):
            entry = self.model.rows[row]
            self.accept()
            if entry.first:
                QTimer.singleShot(0, self._parent, entry.first)
            QTimer.singleShot(0, self._parent, entry.run)
