"""Work that writes files, kept off the GUI thread."""

import threading
import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QObject

from tbdesk.loading.workers import WorkerPool
from tbdesk.model.pacing import giving_way
from tbdesk.ui.gui_calls import gui_calls
from tbdesk.ui.gui_steps import GuiBackpressure

T = TypeVar("T")
_MIN_PROCESSOR_SECONDS = 0.01  # If the process uses less than this during a timeout, the task counts as hung.


class TaskQueue(QObject):
    """Runs one task at a time, in order."""

    def __init__(self, parent: QObject, timeout_seconds: float = 3.0) -> None:
        super().__init__(parent)
        self.timeout_seconds = timeout_seconds
        """How long `finish` waits for a task that uses no processor time."""
        self._thread = WorkerPool("tbdesk-task", 1)
        self._finishing = threading.Event()
        self._backpressure = GuiBackpressure(self)
        self._gui_calls = gui_calls()

    def run(self, work: Callable[[], T], done: Callable[[T], object], failed: Callable[[Exception], object]) -> None:
        """Call this on the GUI thread, where `done` or `failed` is called too."""

        def attempt() -> None:
            try:
                with giving_way(self._backpressure.wait_for_gui):
                    result = work()
            except Exception as error:
                self.call(partial(failed, error))
            else:
                self.call(partial(done, result))

        if not self._finishing.is_set():  # A timer may still fire while the window closes.
            self._thread.submit(attempt, "")

    def pause(self, seconds: float) -> None:
        """The tasks that are added from now on wait this long, or until `finish` is called."""

        def wait() -> None:
            self._finishing.wait(seconds)

        self._thread.submit(wait, "")

    def call(self, function: Callable[[], object]) -> None:
        """Any thread may call this, to have `function` run on the GUI thread."""
        self._gui_calls.request(self, function)

    def finish(self) -> None:
        """Waits for all tasks, so that a picture saved just before quitting is not lost. Gives up if a task hangs."""
        if self._finishing.is_set():
            return
        self._finishing.set()
        self._backpressure.stop()
        all_done = threading.Event()
        self._thread.submit(all_done.set, "")
        processor_seconds = time.process_time()
        while not all_done.wait(self.timeout_seconds):
            before, processor_seconds = processor_seconds, time.process_time()
            if processor_seconds - before <= _MIN_PROCESSOR_SECONDS:
                break
