"""Takes the paths that the user opens in the file manager while this window is there."""

from __future__ import annotations

import os
from collections.abc import Callable
from concurrent.futures import InvalidStateError
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtWidgets import QApplication, QMessageBox

from tbdesk.app.handover import ACTIVATION_TOKEN, OfferListener, PathOffer
from tbdesk.model.text import encodable, printable
from tbdesk.workspace.files import SUFFIX

if TYPE_CHECKING:
    from tbdesk.app.window import MainWindow

_MAX_LISTED_PATHS = 8
_MAX_PATH_LENGTH = 200
_GATHER_MILLISECONDS = 50
_FINDER_MILLISECONDS = 300
_Role = QMessageBox.ButtonRole


def _bring_to_front(window: MainWindow) -> None:
    window.setWindowState(window.windowState() & ~Qt.WindowState.WindowMinimized)
    window.raise_()
    window.activateWindow()
    QApplication.alert(window)  # For desktops that do not let a window take the focus.


class WindowOffers(QObject):
    """On Linux and Windows, the file manager starts a new process, which offers its paths to this window."""

    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window = window
        tasks = window.workbench.tasks
        self._listener = OfferListener(lambda offer: tasks.call(partial(self._receive, offer)))
        self._waiting: list[PathOffer] = []
        """Explorer starts a process for each selected folder. They share one question."""
        self.question: QMessageBox | None = None
        window.workbench.closing.connect(lambda: self._in_background(self._listener.close))

    def listen(self) -> None:
        self._in_background(self._listener.start)
        self._window.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.WindowActivate:
            self._in_background(self._listener.mark_as_used)
        return False

    def _in_background(self, work: Callable[[], None]) -> None:
        def fail(error: Exception) -> None:
            if not isinstance(error, OSError):  # With a read-only home folder, each start opens its own window.
                raise error

        self._window.workbench.tasks.run(work, lambda _: None, fail)

    def _receive(self, offer: PathOffer) -> None:
        if offer.is_settled.cancelled():
            return
        offer.seen.set()
        if offer.activation_token:
            os.environ[ACTIVATION_TOKEN] = offer.activation_token  # Qt takes it from there.
        _bring_to_front(self._window)
        self._waiting.append(offer)
        sources = self._window.workspaces.sources
        if self.question or (sources and not set(offer.paths) <= set(sources)):
            self._ask()
        else:
            self._settle(_Role.AcceptRole)

    def _ask(self) -> None:
        if self.question is None:
            self.question = QMessageBox(QMessageBox.Icon.Question, "Open in This Window?", "", parent=self._window)
            self.question.setTextFormat(Qt.TextFormat.PlainText)
            self.question.setDefaultButton(self.question.addButton("&This Window", _Role.AcceptRole))
            self.question.addButton("&New Window", _Role.ActionRole)
            self.question.addButton(QMessageBox.StandardButton.Cancel)
            self.question.finished.connect(self._take_answer)
        self.question.setText(_question_about([path for offer in self._waiting for path in offer.paths]))
        self.question.open()

    def _take_answer(self) -> None:
        if question := self.question:
            self.question = None
            question.deleteLater()
            self._settle(question.buttonRole(question.clickedButton()))

    def _settle(self, answer: QMessageBox.ButtonRole) -> None:
        offers, self._waiting = self._waiting, []
        for offer in offers:
            with suppress(InvalidStateError):  # Its process has ended.
                offer.is_settled.set_result(answer != _Role.ActionRole)
        if answer == _Role.AcceptRole:
            self._window.open([path for offer in offers for path in offer.paths])


def _question_about(paths: list[str]) -> str:
    lines = [printable(encodable(path[-_MAX_PATH_LENGTH:])) for path in paths[:_MAX_LISTED_PATHS]]
    if len(paths) > _MAX_LISTED_PATHS:
        lines.append(f"and {len(paths) - _MAX_LISTED_PATHS:,} more")
    if any(path.lower().endswith(SUFFIX) for path in paths):
        effect = "In this window, the workspace replaces what is open."
    else:
        effect = "In this window, the logs are added to those that are open."
    return "\n".join(["Where do you want to open this?", "", *lines, "", effect])


class FinderFiles(QObject):
    """On macOS, the running app gets an event for each path opened in the Finder or dropped on the Dock icon."""

    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window = window
        self._paths: list[str] = []
        # Paths that were chosen together are opened together, so that a workspace among them applies to the logs.
        self._timer = QTimer(self, singleShot=True, interval=_GATHER_MILLISECONDS)
        self._timer.timeout.connect(self._open)

    def add(self, path: str) -> None:
        self._paths.append(path)
        self._timer.start()

    def reopen_last_unless_given_paths(self) -> None:
        """The paths that the app was started for arrive only once its event loop runs."""

        def reopen() -> None:
            if not (self._paths or self._window.workspaces.sources):
                self._window.workspaces.reopen_last()

        QTimer.singleShot(_FINDER_MILLISECONDS, self, reopen)

    def _open(self) -> None:
        paths, self._paths = self._paths, []
        _bring_to_front(self._window)
        self._window.open(paths)
