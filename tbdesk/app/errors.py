"""Logs and shows unexpected errors. The window keeps running."""

from __future__ import annotations

import math
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from types import TracebackType
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QApplication, QDialog, QDialogButtonBox, QPlainTextEdit, QWidget

from tbdesk.app.handler_errors import remove_placeholder
from tbdesk.model.problem import Problem
from tbdesk.model.text import encodable, printable
from tbdesk.plugin.installed import InstalledPlugin, loaded_plugins
from tbdesk.storage import error_log
from tbdesk.ui import widgets

if TYPE_CHECKING:
    from tbdesk.app.window import MainWindow

_QUIET_SECONDS = 30
"""For this long after the dialog is closed, new errors go only to the log and the status bar."""


class ErrorDialog(QDialog):
    def __init__(self, parent: QWidget | None, report: error_log.ErrorReport, outcome: str) -> None:
        super().__init__(parent)
        self.setWindowTitle("Unexpected Error")
        if report.log:
            log_note = f"The details are also in {printable(encodable(report.log))}."
        else:
            log_note = "The details could not be logged."
        heading = widgets.label("An internal error occurred in tbdesk", "heading")
        advice = widgets.label(f"{outcome} {log_note} Nothing has been sent anywhere.")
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


def show_failed_start(error: Exception) -> None:
    """Waits until the dialog is closed. An app that was double-clicked has no terminal to print to."""
    report = _record(error)
    if QApplication.platformName() != "offscreen":
        ErrorDialog(None, report, "The window could not be opened. Your logs and workspaces are unchanged.").exec()


def _record(error: BaseException) -> error_log.ErrorReport:
    """Logs the error and prints one line about it."""
    remove_placeholder(error)
    report = error_log.record(error)
    with suppress(OSError):  # The terminal may have been closed.
        print(f"tbdesk: unexpected error: {printable(report.summary)}", file=sys.stderr, flush=True)
    return report


def _plugin_to_blame(error: BaseException) -> InstalledPlugin | None:
    """Qt calls a plugin's slots and event handlers directly, so their errors can be told only by their traceback."""
    installed = loaded_plugins()
    return next((plugin for plugin in installed.usable if plugin.place_of(error)), None) if installed else None


class ErrorReporter(QObject):
    """Reports each error only once. An error in a paint event would otherwise open a new dialog on every repaint."""

    _reported = Signal(object)
    _plugin_failed = Signal(object)

    def __init__(self, window: MainWindow, clock: Callable[[], float] = time.monotonic) -> None:
        super().__init__(window)
        self._clock = clock
        self._quiet_until = -math.inf
        self._window = window
        self._seen_origins: set[tuple[object, ...]] = set()
        self.dialog: ErrorDialog | None = None
        self._reported.connect(self._show, Qt.ConnectionType.QueuedConnection)
        self._plugin_failed.connect(self._list_problem, Qt.ConnectionType.QueuedConnection)

    def install(self) -> None:
        sys.excepthook = self._report
        threading.excepthook = lambda details: self._report(details.exc_type, details.exc_value, details.exc_traceback)

    def _report(self, kind: type[BaseException], error: BaseException | None, trace: TracebackType | None) -> None:
        """Runs on any thread."""
        if error is None:
            return
        error = error.with_traceback(trace)
        if plugin := _plugin_to_blame(error):
            self._plugin_failed.emit(plugin.problem(f"its code raised an error: {plugin.cause_of(error)}"))
            return
        origin = error_log.origin_of(error)
        if origin in self._seen_origins:
            return
        self._seen_origins.add(origin)
        self._reported.emit(_record(error))

    def _list_problem(self, problem: Problem) -> None:
        """Only the latest is listed, as the message may differ each time."""
        self._window.workbench.report_plugin_problem(problem.path, problem)
        self._window.workbench.plugin_raised.emit(problem)

    def _show(self, report: error_log.ErrorReport) -> None:
        if self.dialog and self.dialog.isVisible():
            self.dialog.add(report)
        elif self._clock() < self._quiet_until:
            self._window.workbench.announced.emit(f"Another internal error occurred: {printable(report.summary[:200])}")
        else:
            outcome = "Your logs are unchanged, your workspace is kept, and you can go on working."
            self.dialog = ErrorDialog(self._window, report, outcome)
            self.dialog.finished.connect(self._start_quiet_time)
            self.dialog.open()
        if self._window.workspaces.sources:  # The user may well end the process now.
            self._window.workspaces.autosave()

    def _start_quiet_time(self) -> None:
        self._quiet_until = self._clock() + _QUIET_SECONDS
