"""The `.tbdesk` file that is open: whether it has unsaved changes, saving them, and asking before they are lost."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from tbdesk.app.workbench import Workbench
from tbdesk.loading.threads import call_with_timeout
from tbdesk.model.problem import reason
from tbdesk.model.text import printable
from tbdesk.storage.locations import is_remote
from tbdesk.storage.stored import StoredFileError
from tbdesk.ui import message_boxes
from tbdesk.ui.charts.exports import choose_file
from tbdesk.workspace.files import SUFFIX, write_changes, write_workspace
from tbdesk.workspace.merging import merged_view
from tbdesk.workspace.options import OptionTypes
from tbdesk.workspace.view import View, Workspace

_FILE_FILTER = f"tbdesk workspace (*{SUFFIX})"
_SAVE_TIMEOUT_SECONDS = 10.0


def has_same_choices(first: Workspace, second: Workspace) -> bool:
    """The docks do not count, and neither does what views ignore: the step cursor and the colour slots."""
    return (first.sources, first.view) == (second.sources, second.view)


class WorkspaceFile(QObject):
    changed = Signal()
    """Emitted when `path` or `is_unsaved` may have changed."""
    saved = Signal()

    def __init__(self, window: QWidget, workbench: Workbench, current: Callable[[], Workspace]) -> None:
        super().__init__(window)
        self._window = window
        self._workbench = workbench
        self._current = current
        self.path = ""
        self._stored = Workspace()
        """What this window last read from the file or saved in it."""
        self._unchanged = Workspace()
        """The same, with the changes that the user did not make."""
        self._is_asking = False
        # A view is applied part by part, so it is compared only afterwards.
        self._timer = QTimer(self, singleShot=True, interval=0)
        self._timer.timeout.connect(self.changed)
        workbench.views.changed.connect(self._timer.start)

    @property
    def name(self) -> str:
        return printable(os.path.basename(self.path))

    @property
    def is_unsaved(self) -> bool:
        return bool(self.path) and not has_same_choices(self._unchanged, self._current())

    def set_file(self, path: str, stored: Workspace) -> None:
        """An empty path means that no file is open."""
        self.path = path
        self._stored = self._unchanged = stored
        self._timer.start()

    def ignore_change(self, before: View, after: View) -> None:
        """The user did not make this change, so it does not need to be saved."""
        if self.path:
            self._unchanged = replace(self._unchanged, view=merged_view(before, after, self._unchanged.view))

    def ignore_all_changes(self) -> None:
        self._unchanged = self._current()

    def choose(self, title: str) -> str:
        return QFileDialog.getOpenFileName(self._window, title, os.path.dirname(self.path), _FILE_FILTER)[0]

    def save(self) -> bool:
        """Returns whether the workspace was saved."""
        if not self.path:
            return self.save_as()
        return self._save(self.path, partial(write_changes, self._stored))

    def save_as(self) -> bool:
        like = self.path.removesuffix(SUFFIX) or self._current().sources[0]
        folder, name = os.path.split(like)
        if is_remote(like):
            folder = ""
        path = choose_file(self._window, "Save Workspace", folder, name, {_FILE_FILTER: SUFFIX})
        return bool(path) and self._save(os.path.abspath(path), write_workspace)

    def may_close(self) -> bool:
        """Asks about any unsaved changes. Returns False if the user cancels, or if they could not be saved."""
        if not self.is_unsaved:
            return True
        if self._is_asking:  # A request from outside, such as to quit, may arrive while the question is open.
            return False
        self._is_asking = True
        try:
            answer = message_boxes.ask_to_save(self._window, f"Save your changes to {self.name}?")
        finally:
            self._is_asking = False
        if answer == QMessageBox.StandardButton.Save:
            return self.save()
        return answer == QMessageBox.StandardButton.Discard

    def _save(self, path: str, write: Callable[[Workspace, str, OptionTypes], None]) -> bool:
        """Waits for the result, since what the user does next may discard the changes."""
        current = self._current()
        try:
            call_with_timeout(_SAVE_TIMEOUT_SECONDS, partial(write, current, path, self._workbench.option_types))
        except StoredFileError as error:
            message = f"{error}. The file was not changed. Use File › Save Workspace As to keep your changes."
        except TimeoutError as error:
            message = f"{path} could not be saved: {str(error) or 'its disk or mount is not responding'}."
        except OSError as error:
            message = f"{path} could not be saved: {reason(error)}."
        else:
            self.set_file(path, current)
            self.saved.emit()
            self._workbench.announced.emit(f"Saved {path}")
            return True
        message_boxes.show_message(self._window, "Not Saved", message)
        return False
