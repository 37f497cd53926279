"""What happens to an error that nothing expected: it is logged and shown, and the window goes on."""

import sys
import threading
from types import TracebackType

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QApplication, QDialog, QDialogButtonBox, QPlainTextEdit, QWidget

from tbdesk.model.text import encodable, printable
from tbdesk.storage import error_log
from tbdesk.ui import widgets


class ErrorDialog(QDialog):
    def __init__(self, parent: QWidget, fault: error_log.ErrorReport) -> None:
        super().__init__(parent)
        self.setWindowTitle("Unexpected Error")
        kept = (
            f"The details are also in {printable(encodable(fault.log))}."
            if fault.log
            else "The details could not be logged."
        )
        heading = widgets.label("tbdesk met an error of its own", "heading")
        advice = widgets.label(
            f"Your logs are untouched, and you can go on working. {kept} Nothing has been sent anywhere."
        )
        advice.setWordWrap(True)
        advice.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.details = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.details.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.details.setProperty("role", "card")
        self.details.setAccessibleName("Details")
        self.add(fault)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        self.copy = buttons.addButton("&Copy Details", QDialogButtonBox.ButtonRole.ActionRole)
        self.copy.clicked.connect(lambda: QApplication.clipboard().setText(self.details.toPlainText()))
        buttons.rejected.connect(self.reject)
        self.setLayout(widgets.column(heading, advice, self.details, buttons, margins=(16, 16, 16, 16), spacing=10))
        self.resize(720, 420)

    def add(self, fault: error_log.ErrorReport) -> None:
        self.details.appendPlainText(encodable(fault.details[-20_000:]))


class ErrorReporter(QObject):
    """Each fault is reported once: one in a paint would otherwise come again with its own dialog."""

    _arrived = Signal(object)

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self._seen: set[tuple[object, ...]] = set()
        self.dialog: ErrorDialog | None = None
        self._arrived.connect(self._show, Qt.ConnectionType.QueuedConnection)

    def install(self) -> None:
        sys.excepthook = self._take
        threading.excepthook = lambda thrown: self._take(thrown.exc_type, thrown.exc_value, thrown.exc_traceback)

    def _take(self, kind: type[BaseException], error: BaseException | None, trace: TracebackType | None) -> None:
        """On any thread."""
        if error is None or (place := error_log.origin_of(error := error.with_traceback(trace))) in self._seen:
            return
        self._seen.add(place)
        fault = error_log.record(error)
        print(f"tbdesk: unexpected error: {printable(fault.summary)}", file=sys.stderr, flush=True)
        self._arrived.emit(fault)

    def _show(self, fault: error_log.ErrorReport) -> None:
        if self.dialog and self.dialog.isVisible():
            self.dialog.add(fault)
        else:
            self.dialog = ErrorDialog(self._window, fault)
            self.dialog.open()
