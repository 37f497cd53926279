"""Keeps the window responsive while it is busy, and competes with other threads for the interpreter."""

import math
import time
from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer

from tbdesk.ui.gui_calls import gui_calls
from tbdesk.ui.worker_name import WORKER_NAME

_SECONDS_BETWEEN_QUESTIONS = 0.006
_WAIT_SECONDS = 0.002


class GuiStepQueue(QObject):
    """Runs slow steps in order, one per pass of the event loop. Qt would run all due steps in the same pass."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.setObjectName(WORKER_NAME)
        self._steps: list[Callable[[], object]] = []
        self._timer = QTimer(self, singleShot=True, interval=1)
        self._timer.timeout.connect(self._run_next)

    @property
    def idle(self) -> bool:
        return not self._steps

    def enqueue(self, step: Callable[[], object]) -> None:
        """Adds the step to the queue. A step that is already queued keeps its place."""
        if step not in self._steps:
            self._steps.append(step)
        if not self._timer.isActive():
            self._timer.start()

    def _run_next(self) -> None:
        step = self._steps.pop(0)
        if self._steps:  # Start the timer first, as the step may raise, or open a dialog with its own event loop.
            self._timer.start()
        step()


class GuiBackpressure(QObject):
    """Pauses other threads while the GUI thread is behind.

    They delay each of Qt's many calls into Python. Worse, a thread that releases the GIL very often, as in a loop of
    `os.stat` or of small NumPy calls, takes it back before the GUI thread wakes, and Python never makes it give way.
    """

    def __init__(self, parent: QObject, late_seconds: float = 0.004, blocked_seconds: float = 0.3) -> None:
        super().__init__(parent)
        self.late_seconds = late_seconds
        """The GUI thread counts as behind once it has not answered a signal for this long."""
        self.blocked_seconds = blocked_seconds
        """After this long without an answer, the GUI thread counts as blocked, and other threads stop waiting."""
        self._asked_at = math.inf
        self._next_question_at = 0.0
        self._gui_calls = gui_calls()

    def stop(self) -> None:
        """From now on, no thread waits."""
        self.blocked_seconds = 0

    def wait_for_gui(self) -> None:
        """Other threads call this to wait until the GUI thread has caught up, or counts as blocked."""
        now = time.monotonic()
        if now >= self._next_question_at:
            self._asked_at, self._next_question_at = now, math.inf
            self._gui_calls.request(self, self._answer)
        while self.late_seconds < time.monotonic() - self._asked_at < self.blocked_seconds:
            time.sleep(_WAIT_SECONDS)

    def _answer(self) -> None:
        self._asked_at, self._next_question_at = math.inf, time.monotonic() + _SECONDS_BETWEEN_QUESTIONS
