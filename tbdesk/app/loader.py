"""The one place where loaded data reaches the GUI thread."""

import math
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from PySide6.QtCore import QObject, Qt, QThread, Signal, Slot

from tbdesk.formats.interface import GetAnswers, Reader
from tbdesk.loading.session import Session, release_memory
from tbdesk.model.snapshot import Snapshot
from tbdesk.ui.gui_steps import GuiBackpressure, GuiStepQueue

_PUBLISH_SECONDS = 0.25
# A snapshot of many runs is dear, so loading gets several times as long before the next. Else it would be quadratic.
_MANY_RUNS, _REST = 200, 4


class Loader(QThread):
    """Owns a session. Give commands to `session` from the GUI thread; snapshots come back through `loaded`."""

    loaded = Signal(object)
    _published = Signal(object)

    def __init__(
        self,
        readers: Sequence[Reader],
        preparers: Sequence[Callable[[Snapshot], object]],
        get_answers: GetAnswers,
        steps: GuiStepQueue,
        parent: QObject | None = None,
    ) -> None:
        """The `preparers` are called with each snapshot, on this thread, before the window gets it."""
        super().__init__(parent)
        self._preparers = preparers
        self._steps, self._backpressure = steps, GuiBackpressure(self)
        self.session = Session(
            readers, following=True, get_answers=get_answers, wait_for_gui=self._backpressure.wait_for_gui
        )
        self._undelivered = False
        self._begun_at = self._rested_at = 0.0
        self._published.connect(self._receive, Qt.ConnectionType.QueuedConnection)

    def stop(self) -> None:
        """Prompt, because this thread never waits for a file."""
        self.requestInterruption()
        self.session.wake()
        self.wait()

    def run(self) -> None:
        """On the loader's thread."""
        while not self.isInterruptionRequested():
            try:
                self._serve()
            except Exception as error:  # Or nothing would ever load again.
                sys.excepthook(type(error), error, error.__traceback__)
                time.sleep(0.1)
        self.session.shut_down()

    def _serve(self) -> None:
        next_publication, release_at = 0.0, math.inf
        size = 0
        while not self.isInterruptionRequested():
            self.session.advance(0.02 if self.session.changed else 1.0)
            now = time.monotonic()
            # A busy window gets the latest snapshot when it is ready, not a backlog.
            is_due = now >= max(next_publication, self._rested_at)
            if self.session.changed and not self._undelivered and (is_due or not self.session.busy):
                self._backpressure.wait_for_gui()
                self._begun_at = now = time.monotonic()
                snapshot = self.session.snapshot()
                for prepare in self._preparers:
                    with suppress(Exception):  # It only saves time; whoever needs the result meets the error again.
                        prepare(snapshot)
                if snapshot.bytes_found < size:
                    release_at = now + 0.5  # By then the window has let go of what was closed.
                size = snapshot.bytes_found
                # The first data is worth showing at once.
                next_publication = now + (_PUBLISH_SECONDS if snapshot.bytes_read else _PUBLISH_SECONDS / 5)
                self._undelivered = True
                self._published.emit(snapshot)
                del snapshot
            if now >= release_at:
                release_at = math.inf
                release_memory()

    @Slot(object)
    def _receive(self, snapshot: Snapshot) -> None:
        self._backpressure.set_beating(snapshot.loading)
        self._steps.take(partial(self._deliver, snapshot))

    def _deliver(self, snapshot: Snapshot) -> None:
        self._undelivered = False
        begun_at = self._begun_at
        self.loaded.emit(snapshot)
        if len(snapshot.runs) > _MANY_RUNS:
            self._rested_at = (now := time.monotonic()) + _REST * (now - begun_at)
