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
from tbdesk.model.pacing import giving_way
from tbdesk.model.snapshot import Snapshot
from tbdesk.ui.gui_steps import GuiBackpressure, GuiStepQueue

_PUBLISH_SECONDS = 0.25
# Snapshots of many runs are slow. Wait several times as long as one took before the next, or loading is quadratic.
_MANY_RUNS = 200
_PAUSE_FACTOR = 4
# Each snapshot of a load makes the charts be drawn again, which slows the load. So they come less and less often.
_MIN_REDRAW_PAUSE_SECONDS = 0.7
_MAX_REDRAW_PAUSE_SECONDS = 2.0


class Loader(QThread):
    """Owns a session. Give commands to `session` from the GUI thread; snapshots come back through `loaded`."""

    loaded = Signal(object)
    _published = Signal(object)

    def __init__(
        self,
        readers: Sequence[Reader],
        prepare: Callable[[Snapshot], object],
        get_answers: GetAnswers,
        steps: GuiStepQueue,
        parent: QObject | None = None,
        uses_cache: bool = True,
    ) -> None:
        """`prepare` gets each snapshot on this thread before the window does, unless runs have only grown."""
        super().__init__(parent)
        self._prepare = prepare
        self._steps = steps
        self._backpressure = GuiBackpressure(self)
        self.session = Session(
            readers,
            following=True,
            get_answers=get_answers,
            wait_for_gui=self._backpressure.wait_for_gui,
            uses_cache=uses_cache,
        )
        self._has_undelivered = False
        self._delivered_datasets: int | None = None
        """The size of the snapshot that the window is taking in, if any."""
        self._first_data_at: float | None = None
        """When the window got the first data of the load that is going on."""
        self._snapshot_started_at = self._paused_until = 0.0
        self._published.connect(self._receive, Qt.ConnectionType.QueuedConnection)

    def stop(self) -> None:
        """Returns quickly, because the loader's thread never waits for a file."""
        self._backpressure.stop()
        self.requestInterruption()
        self.session.wake()
        self.wait()

    def run(self) -> None:
        """Runs on the loader's thread."""
        while not self.isInterruptionRequested():
            try:
                with giving_way(self._backpressure.wait_for_gui):
                    self._serve()
            except Exception as error:  # The thread must survive, or nothing would load again.
                sys.excepthook(type(error), error, error.__traceback__)
                time.sleep(0.1)
        self.session.shut_down()

    def _serve(self) -> None:
        next_publication = 0.0
        release_at = math.inf
        previous_bytes = 0
        outline: object = None
        while not self.isInterruptionRequested():
            self.session.advance(0.02 if self.session.changed else 1.0)
            now = time.monotonic()
            # A busy window gets the latest snapshot when it is ready, not a backlog.
            is_due = now >= max(next_publication, self._paused_until)
            if self.session.changed and not self._has_undelivered and (is_due or not self.session.busy):
                self._backpressure.wait_for_gui()
                self._snapshot_started_at = now = time.monotonic()
                snapshot = self.session.snapshot()
                is_new, outline = snapshot.outline != outline, snapshot.outline
                if is_new:
                    with suppress(Exception):  # The window must get the snapshot, and then meets the same error.
                        self._prepare(snapshot)
                if snapshot.bytes_found < previous_bytes:
                    release_at = now + 0.5  # By then the window has released the data of the closed source.
                previous_bytes = snapshot.bytes_found
                # The first data is worth showing at once.
                next_publication = now + (_PUBLISH_SECONDS if _has_first_data(snapshot) else _PUBLISH_SECONDS / 5)
                self._has_undelivered = True
                self._published.emit(snapshot)
                del snapshot
            if now >= release_at:
                release_at = math.inf
                release_memory()

    @Slot(object)
    def _receive(self, snapshot: Snapshot) -> None:
        self._steps.enqueue(partial(self._deliver, snapshot))

    def _deliver(self, snapshot: Snapshot) -> None:
        self._delivered_datasets = sum(len(source.datasets) for source in snapshot.sources)
        if not (snapshot.loading and snapshot.bytes_read):
            self._first_data_at = None
        elif self._first_data_at is None:
            self._first_data_at = time.monotonic()
        self.loaded.emit(snapshot)

    def allow_next(self) -> None:
        """Call this when the window has taken in the snapshot from `loaded`."""
        if self._delivered_datasets is None:
            return
        now = time.monotonic()
        has_many_runs = self._delivered_datasets > _MANY_RUNS
        pause = _PAUSE_FACTOR * (now - self._snapshot_started_at) if has_many_runs else 0.0
        if self._first_data_at is not None:
            redraw_pause = (_MIN_REDRAW_PAUSE_SECONDS if has_many_runs else 0) + now - self._first_data_at
            pause = max(pause, min(redraw_pause, _MAX_REDRAW_PAUSE_SECONDS))
        self._paused_until = now + pause
        self._delivered_datasets = None
        self._has_undelivered = False


def _has_first_data(snapshot: Snapshot) -> bool:
    """A file that is only listed, such as a trace, counts as read before the runs beside it have a point."""
    return any(run.points for run in snapshot.runs) if snapshot.runs else snapshot.bytes_read > 0
