"""Work that writes files, kept off the GUI thread."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QObject, Qt, Signal, Slot

T = TypeVar("T")


class Tasks(QObject):
    """Runs one task at a time, in order."""

    _call = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._thread = ThreadPoolExecutor(1, "tbdesk-task")
        self._is_finished = False
        self._call.connect(self._run_here, Qt.ConnectionType.QueuedConnection)

    def run(self, work: Callable[[], T], done: Callable[[T], object], failed: Callable[[Exception], object]) -> None:
        """`done` or `failed` is called on the GUI thread."""

        def attempt() -> None:
            try:
                result = work()
            except Exception as error:
                self.call(partial(failed, error))
            else:
                self.call(lambda: done(result))

        if not self._is_finished:  # A timer may still fire while the window closes.
            self._thread.submit(attempt)

    def call(self, function: Callable[[], object]) -> None:
        """Any thread may call this, to have `function` run on the GUI thread."""
        self._call.emit(function)

    def finish(self) -> None:
        """Wait, so that a picture saved just before quitting is not lost."""
        self._is_finished = True
        self._thread.shutdown()

    @Slot(object)
    def _run_here(self, function: Callable[[], object]) -> None:
        function()
