"""Runs drawing jobs on the GUI thread in slices, so that no chart is heavy enough to stall the window."""

import time

from PySide6.QtCore import QObject, QTimer

from tbdesk.figures.jobs import Job

_SLICE_SECONDS = 0.014


class Scheduler(QObject):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._jobs: dict[QObject, Job[None]] = {}
        self._timer = QTimer(self, interval=0)
        self._timer.timeout.connect(self._work)

    @property
    def idle(self) -> bool:
        return not self._jobs

    def is_working_for(self, owner: QObject) -> bool:
        return owner in self._jobs

    def start(self, owner: QObject, job: Job[None], urgent: bool = False) -> None:
        """Takes the place of `owner`'s unfinished job."""
        self.cancel(owner)
        self._jobs = {owner: job, **self._jobs} if urgent else {**self._jobs, owner: job}
        self._timer.start()

    def cancel(self, owner: QObject) -> None:
        self._jobs.pop(owner, None)  # Dropping a generator closes it.

    def _work(self) -> None:
        deadline = time.perf_counter() + _SLICE_SECONDS
        while self._jobs and time.perf_counter() < deadline:
            owner, job = next(iter(self._jobs.items()))
            paused = False
            try:
                paused = next(job, False) is None
            finally:
                if not paused and self._jobs.get(owner) is job:
                    del self._jobs[owner]
        if not self._jobs:
            self._timer.stop()
