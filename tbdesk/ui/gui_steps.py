"""Keeps the window answering while data arrives, which is when it has most to do and the least of the interpreter."""

import math
import time
from collections.abc import Callable

from PySide6.QtCore import QObject, Qt, QTimer

_BEAT_MILLISECONDS = 8


class GuiStepQueue(QObject):
    """Runs dear steps in order, one to a pass of the event loop. Qt would run all that are due in the same pass."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._steps: list[Callable[[], object]] = []
        self._timer = QTimer(self, singleShot=True, interval=1)
        self._timer.timeout.connect(self._run_next)

    @property
    def idle(self) -> bool:
        return not self._steps

    def take(self, step: Callable[[], object]) -> None:
        """One that is already waiting keeps its place."""
        if step not in self._steps:
            self._steps.append(step)
        if not self._timer.isActive():
            self._timer.start()

    def _run_next(self) -> None:
        step = self._steps.pop(0)
        if self._steps:  # Now, as the step may raise, or open a dialog with a loop of its own.
            self._timer.start()
        step()


class GuiBackpressure(QObject):
    """Tells other threads that the GUI thread is behind. Each of Qt's many calls into Python would wait for them."""

    def __init__(self, parent: QObject, late_seconds: float = 0.018, blocked_seconds: float = 0.3) -> None:
        super().__init__(parent)
        self.late_seconds = late_seconds
        """The GUI thread counts as behind once the timer has not ticked for this long."""
        self.blocked_seconds = blocked_seconds
        """After this long without a tick, the GUI thread counts as blocked, and other threads stop waiting."""
        self._beaten_at = math.inf
        self._timer = QTimer(self, interval=_BEAT_MILLISECONDS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._beat)

    def set_beating(self, is_beating: bool) -> None:
        if is_beating != self._timer.isActive():
            self._timer.start() if is_beating else self._timer.stop()
            self._beaten_at = time.monotonic() if is_beating else math.inf

    def wait_for_gui(self) -> None:
        """For other threads: wait until the window has caught up, but not for one that is blocked."""
        while self.late_seconds < time.monotonic() - self._beaten_at < self.blocked_seconds:
            time.sleep(_BEAT_MILLISECONDS / 2000)

    def _beat(self) -> None:
        self._beaten_at = time.monotonic()
