"""Keeps the window responsive during loading, when it is busiest and competes with workers for the interpreter."""

import math
import time
from collections.abc import Callable

from PySide6.QtCore import QObject, Qt, QTimer

_TICK_MILLISECONDS = 8


class GuiStepQueue(QObject):
    """Runs slow steps in order, one per pass of the event loop. Qt would run all due steps in the same pass."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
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
    """Pauses other threads while the GUI thread is behind, as they delay each of Qt's many calls into Python."""

    def __init__(self, parent: QObject, late_seconds: float = 0.012, blocked_seconds: float = 0.3) -> None:
        super().__init__(parent)
        self.late_seconds = late_seconds
        """The GUI thread counts as behind once the timer has not ticked for this long."""
        self.blocked_seconds = blocked_seconds
        """After this long without a tick, the GUI thread counts as blocked, and other threads stop waiting."""
        self._last_tick = math.inf
        self._timer = QTimer(self, interval=_TICK_MILLISECONDS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)

    def set_enabled(self, is_enabled: bool) -> None:
        """Starts or stops watching the GUI thread. While it is not watched, no thread waits."""
        if is_enabled == self._timer.isActive():
            return
        if is_enabled:
            self._timer.start()
            self._last_tick = time.monotonic()
        else:
            self._timer.stop()
            self._last_tick = math.inf

    def wait_for_gui(self) -> None:
        """Other threads call this to wait until the GUI thread has caught up, or counts as blocked."""
        while self.late_seconds < time.monotonic() - self._last_tick < self.blocked_seconds:
            time.sleep(_TICK_MILLISECONDS / 2000)

    def _tick(self) -> None:
        self._last_tick = time.monotonic()
