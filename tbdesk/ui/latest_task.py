"""Runs work that is too slow for the GUI thread, when only the latest result matters."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from tbdesk.ui.tasks import TaskQueue
from tbdesk.ui.worker_name import WORKER_NAME

T = TypeVar("T")


class LatestTaskRunner(QObject):
    slow_changed = Signal(bool)
    """The argument says whether the work has taken long enough to tell the user."""
    finished = Signal()
    """No work is running or waiting any more."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.setObjectName(WORKER_NAME)
        self._tasks = TaskQueue(self)
        self._waiting: Callable[[], None] | None = None
        self._is_stale = False
        self.idle = True
        self._slow_timer = QTimer(self, singleShot=True, interval=200)
        self._slow_timer.timeout.connect(lambda: self.slow_changed.emit(not self.idle))

    def run(self, work: Callable[[], T], done: Callable[[T], object], supersedes: bool = True) -> None:
        """Runs `work` next. If `supersedes` is true, the result of any running work is dropped.

        Pass False while data keeps arriving, so that some results are still delivered.
        """

        def deliver(result: T) -> None:
            try:
                if not self._is_stale:
                    done(result)
            finally:
                self._start_next()

        def fail(error: Exception) -> None:
            self._start_next()
            raise error

        self._waiting = lambda: self._tasks.run(work, deliver, fail)
        if supersedes:
            self._is_stale = True
        if self.idle:
            self._start_next()

    def cancel(self) -> None:
        self._waiting = None
        self._is_stale = True

    def _start_next(self) -> None:
        start, self._waiting = self._waiting, None
        self.idle = start is None
        self._is_stale = False
        if start:
            self._slow_timer.start()
            start()
        else:
            self.slow_changed.emit(False)
            self.finished.emit()
