"""Runs drawing jobs on the GUI thread in slices, so that a slow chart cannot stall the window."""

import math
import time
from collections.abc import Callable
from enum import IntEnum

from PySide6.QtCore import QObject, QTimer

from tbdesk.model.pausing import Pausable
from tbdesk.ui.worker_name import WORKER_NAME

_SLICE_SECONDS = 0.014
_MIN_SLICE_SECONDS = 0.001
_PAUSE_MILLISECONDS = 25


class PaintPriority(IntEnum):
    URGENT = 0
    NORMAL = 1
    LOW = 2
    """For new data. During a load, pauses between the slices let the loading threads have the GIL."""


class PaintScheduler(QObject):
    def __init__(self, parent: QObject, is_loading: Callable[[], bool]) -> None:
        super().__init__(parent)
        self.setObjectName(WORKER_NAME)
        self._is_loading = is_loading
        self._jobs: dict[QObject, tuple[PaintPriority, Pausable[None]]] = {}
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._work)
        self._due_at = 0.0

    @property
    def idle(self) -> bool:
        return not self._jobs

    def is_working_for(self, owner: QObject) -> bool:
        return owner in self._jobs

    def start(self, owner: QObject, job: Pausable[None], priority: PaintPriority) -> None:
        """Replaces any unfinished job of `owner`."""
        self.cancel(owner)
        self._jobs = dict(sorted([*self._jobs.items(), (owner, (priority, job))], key=lambda item: item[1][0]))
        self._continue_after(0)

    def cancel(self, owner: QObject) -> None:
        self._jobs.pop(owner, None)  # Dropping a generator closes it.

    def _continue_after(self, milliseconds: int) -> None:
        if not self._timer.isActive():
            self._due_at = math.inf
        self._due_at = min(self._due_at, time.perf_counter() + milliseconds / 1000)
        self._timer.start(milliseconds)

    def _work(self) -> None:
        # Other work that has delayed this slice counts as a part of it, or the two would add up to a stall.
        deadline = max(self._due_at + _SLICE_SECONDS, time.perf_counter() + _MIN_SLICE_SECONDS)
        try:
            while self._jobs and time.perf_counter() < deadline:
                owner, entry = next(iter(self._jobs.items()))
                # A job yields None while it has more to do. One that raises counts as finished on the next pass.
                is_finished = next(entry[1], True)
                if is_finished and self._jobs.get(owner) is entry:
                    del self._jobs[owner]
        finally:
            if self._jobs:
                priority, _ = next(iter(self._jobs.values()))
                pauses = priority is PaintPriority.LOW and self._is_loading()
                self._continue_after(_PAUSE_MILLISECONDS if pauses else 0)
