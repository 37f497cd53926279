"""Keeps the selection up to date with the snapshots and the user's choices. Many runs are listed on another thread."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal

from tbdesk.model.snapshot import Snapshot
from tbdesk.runs.selection import RunSelection
from tbdesk.ui.latest_task import LatestTaskRunner
from tbdesk.ui.runs_task import MAX_RUNS_ON_GUI_THREAD

_MAX_RUNS_TO_TICK_AT_ONCE = 2000  # With more runs, even finding those that are shown may stall the window.


class SelectionUpdater(QObject):
    snapshot_taken = Signal(object)
    """The selection now has the runs of this snapshot."""
    choices_applied = Signal()
    finished = Signal()
    """No work is left, whether it has succeeded or failed."""

    def __init__(self, selection: RunSelection, parent: QObject) -> None:
        super().__init__(parent)
        self._selection = selection
        selection.defers_series = True
        self._waiting: Snapshot | None = None
        self._is_outdated = False
        """The selection was refreshed on the GUI thread after the running work had begun."""
        self._runner = LatestTaskRunner(self)
        self._runner.finished.connect(self._continue)
        self._has_more_work = self._has_new_choices = False

    def take(self, snapshot: Snapshot) -> None:
        if self._runner.idle and _is_small(snapshot) and not self._selection.computes_series:
            try:
                self._selection.is_deferred = False
                self._selection.update(snapshot)
                self.snapshot_taken.emit(snapshot)
            finally:
                self.finished.emit()
        else:
            self._selection.is_deferred = True
            self._waiting = snapshot
            self._request_work()

    def change(self, change: Callable[[RunSelection], object]) -> None:
        selection = self._selection
        listing = selection.listing
        change(selection)
        self._is_outdated = self._is_outdated or selection.listing is not listing
        if selection.is_stale or len(selection.runs) > _MAX_RUNS_TO_TICK_AT_ONCE:
            self._has_new_choices = True
            self._request_work()
        else:
            self.choices_applied.emit()

    def _request_work(self) -> None:
        self._has_more_work = True
        if self._runner.idle:
            self._continue()

    def _continue(self) -> None:
        """Each piece of work starts from the result of the last, so only one runs at a time."""
        if not self._has_more_work:
            self.finished.emit()
            return
        snapshot, self._waiting = self._waiting, None
        started = self._selection.copy()
        adopt = partial(self._adopt, started, snapshot, self._has_new_choices)
        self._has_more_work = self._has_new_choices = self._is_outdated = False
        self._runner.run(partial(_refreshed, started.copy(), snapshot), adopt)

    def _adopt(
        self, started: RunSelection, snapshot: Snapshot | None, has_new_choices: bool, refreshed: RunSelection
    ) -> None:
        if self._is_outdated and snapshot is None:
            return
        self._selection.adopt(started, refreshed)
        if self._selection.is_stale:
            self._has_more_work = self._has_new_choices = True
        self._selection.is_deferred = self._has_more_work or not _is_small(self._selection.catalog.snapshot)
        if snapshot:
            self.snapshot_taken.emit(snapshot)
        if has_new_choices:
            self.choices_applied.emit()


def _is_small(snapshot: Snapshot) -> bool:
    return sum(len(source.datasets) for source in snapshot.sources) <= MAX_RUNS_ON_GUI_THREAD


def _refreshed(selection: RunSelection, snapshot: Snapshot | None) -> RunSelection:
    if snapshot:
        selection.update(snapshot)
    else:
        selection.refresh()
    _ = selection.drawn, selection.shown_groups, selection.held_back, selection.view()  # The results are remembered.
    return selection
