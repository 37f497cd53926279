"""Logs and shows unexpected errors. The window keeps running."""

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
    def __init__(self, parent: QWidget, report: error_log.ErrorReport) -> None:
        super().__init__(parent)
        self.setWindowTitle("Unexpected Error")
        if report.log:
            log_note = f"The details are also in {printable(encodable(report.log))}."
        else:
            log_note = "The details could not be logged."
        heading = widgets.label("An internal error occurred in tbdesk", "heading")
        advice = widgets.label(
            f"Your logs are unchanged, and you can keep working. {log_note} Nothing has been sent anywhere."
        )
        advice.setWordWrap(True)
        advice.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.details = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.details.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.details.setProperty("role", "card")
        self.details.setAccessibleName("Details")
        self.add(report)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        self.copy = buttons.addButton("&Copy Details", QDialogButtonBox.ButtonRole.ActionRole)
        self.copy.clicked.connect(lambda: QApplication.clipboard().setText(self.details.toPlainText()))
        buttons.rejected.connect(self.reject)
        self.setLayout(widgets.column(heading, advice, self.details, buttons, margins=(16, 16, 16, 16), spacing=10))
        self.resize(720, 420)

    def add(self, report: error_log.ErrorReport) -> None:
        self.details.appendPlainText(encodable(report.details[-20_000:]))


class ErrorReporter(QObject):
    """Reports each error only once. An error in a paint event would otherwise open a new dialog on every repaint."""

    _reported = Signal(object)

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self._seen_origins: set[tuple[object, ...]] = set()
        self.dialog: ErrorDialog | None = None
        self._reported.connect(self._show, Qt.ConnectionType.QueuedConnection)

    def install(self) -> None:
        sys.excepthook = self._report
        threading.excepthook = lambda details: self._report(details.exc_type, details.exc_value, details.exc_traceback)

    def _report(self, kind: type[BaseException], error: BaseException | None, trace: TracebackType | None) -> None:
        """Runs on any thread."""
        if error is None:
            return
        error = error.with_traceback(trace)
        origin = error_log.origin_of(error)
        if origin in self._seen_origins:
            return
        self._seen_origins.add(origin)
        report = error_log.record(error)
        print(f"tbdesk: unexpected error: {printable(report.summary)}", file=sys.stderr, flush=True)
        self._reported.emit(report)

    def _show(self, report: error_log.ErrorReport) -> None:
        if self.dialog and self.dialog.isVisible():
            self.dialog.add(report)
        else:
            self.dialog = ErrorDialog(self._window, report)
            self.dialog.open()
