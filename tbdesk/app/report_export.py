"""File > Export Report: the dialogs, and the work in the background."""

import os
import threading
import time
from functools import partial

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QProgressDialog, QWidget

from tbdesk.app.workbench import Workbench
from tbdesk.console.messages import CommandError
from tbdesk.features.registry import FEATURES
from tbdesk.model.problem import reason
from tbdesk.model.snapshot import Snapshot
from tbdesk.model.text import printable
from tbdesk.storage.output import safe_name
from tbdesk.ui import message_boxes, widgets
from tbdesk.ui.charts.exports import choose_file
from tbdesk.ui.escape import close_on_escape
from tbdesk.workspace.view import View

_TITLE = "Export Report"
_PROGRESS_SECONDS = 0.1
_STEPS = 1000


class _ExportCancelled(Exception):
    pass


class ReportExport(QObject):
    def __init__(self, window: QWidget, workbench: Workbench) -> None:
        super().__init__(window)
        self._window, self._workbench = window, workbench
        self._folder = ""
        self._cancelled = threading.Event()
        self._next_progress = 0.0
        self.dialog: QProgressDialog | None = None
        """It exists while a report is being written."""

    @property
    def is_possible(self) -> bool:
        return self.dialog is None and any(source.datasets for source in self._workbench.snapshot.sources)

    def ask(self) -> None:
        name = safe_name(f"{self._workbench.snapshot.sources[0].label}-report")
        if path := choose_file(self._window, _TITLE, self._folder, name, {"Web page (*.html)": ".html"}):
            self.start(path)

    def start(self, path: str) -> None:
        """The report shows the logs and the view as they are now. The user can go on working meanwhile."""
        self._folder = os.path.dirname(path)
        self._cancelled.clear()
        self.dialog = dialog = QProgressDialog(self._window, autoClose=False, autoReset=False)
        dialog.setWindowTitle(_TITLE)
        label = widgets.label(f"Writing {printable(os.path.basename(path))}…")
        label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        dialog.setLabel(label)
        dialog.setRange(0, _STEPS)
        dialog.setMinimumWidth(340)
        dialog.setMinimumDuration(400)
        dialog.setValue(0)
        dialog.canceled.connect(self._cancelled.set)
        dialog.rejected.connect(self._cancelled.set)
        close_on_escape(dialog)
        work = partial(self._write, self._workbench.snapshot, self._workbench.views.view, path)
        self._workbench.tasks.run(work, partial(self._succeed, path), partial(self._fail, path))

    def _write(self, snapshot: Snapshot, view: View, path: str) -> list[str]:
        """Runs on the task thread, which also does the slow imports."""
        from tbdesk.report.building import write_view_report

        return write_view_report(FEATURES, snapshot, view, path, self._report).omissions

    def _report(self, done: int, total: int) -> None:
        """Runs on the task thread."""
        if self._cancelled.is_set():
            raise _ExportCancelled
        if time.monotonic() >= self._next_progress:
            self._next_progress = time.monotonic() + _PROGRESS_SECONDS
            self._workbench.tasks.call(partial(self._show_progress, _STEPS * done // total))

    def _show_progress(self, value: int) -> None:
        if self.dialog and not self._cancelled.is_set():
            self.dialog.setValue(value)

    def _close_dialog(self) -> None:
        if self.dialog:
            self.dialog.reset()
            self.dialog.hide()
            self.dialog.deleteLater()
        self.dialog = None

    def _succeed(self, path: str, omissions: list[str]) -> None:
        self._close_dialog()
        ending = ". Its last part says what is left out." if omissions else ""
        self._workbench.announced.emit(f"Saved {path}{ending}")

    def _fail(self, path: str, error: Exception) -> None:
        self._close_dialog()
        if isinstance(error, _ExportCancelled):
            self._workbench.announced.emit("The report was not saved")
        elif isinstance(error, OSError | MemoryError | CommandError):
            message_boxes.show_message(self._window, "Not Saved", f"{path} could not be saved: {reason(error)}.")
        else:
            raise error
