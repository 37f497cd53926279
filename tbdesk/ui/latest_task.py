"""Computing that is too slow for the GUI thread, and of which only the latest result matters."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from tbdesk.ui.tasks import TaskQueue

T = TypeVar("T")


class LatestTaskRunner(QObject):
    slow_changed = Signal(bool)
    """Whether the work is taking long enough to say so."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._tasks = TaskQueue(self)
        self._waiting: Callable[[], None] | None = None
        self._is_stale = False
        self.idle = True
        self._patience = QTimer(self, singleShot=True, interval=200)
        self._patience.timeout.connect(lambda: self.slow_changed.emit(not self.idle))

    def run(self, work: Callable[[], T], done: Callable[[T], object], supersedes: bool = True) -> None:
        """Unless it `supersedes` it, the result of the work under way is still delivered, as when data keeps coming."""

        def deliver(result: T) -> None:
            try:
                if not self._is_stale:
                    done(result)
            finally:
                self._go_on()

        def fail(error: Exception) -> None:
            self._go_on()
            raise error

        self._waiting = lambda: self._tasks.run(work, deliver, fail)
        self._is_stale |= supersedes
        if self.idle:
            self._go_on()

    def cancel(self) -> None:
        self._waiting, self._is_stale = None, True

    def _go_on(self) -> None:
        start, self._waiting = self._waiting, None
        self.idle, self._is_stale = start is None, False
        if start:
            self._patience.start()
            start()
        else:
            self.slow_changed.emit(False)
