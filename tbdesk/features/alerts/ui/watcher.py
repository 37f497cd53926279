"""Keeps the window's alerts up to date. The checks run on another thread, and only when something may have changed."""

import math
from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer, Signal

from tbdesk.features.alerts.model import Alert
from tbdesk.features.alerts.monitor import NO_REPORT, AlertReport, Monitor
from tbdesk.features.alerts.options import MAX_CONDITIONS
from tbdesk.runs.catalog import RunCatalog
from tbdesk.runs.selection import RunSelection
from tbdesk.runs.status import RunStatus, current_time, set_paused
from tbdesk.ui.context import PanelContext
from tbdesk.ui.latest_task import LatestTaskRunner

# With this many runs or points, checks wait a moment, so that the charts come first.
_MANY_RUNS = 100
_MANY_POINTS = 1_000_000
_DELAY_MILLISECONDS = 2000
_CLOCK_MILLISECONDS = 2000


class AlertWatcher(QObject):
    changed = Signal()
    raised = Signal(list)
    """Carries the alerts that have just happened."""

    def __init__(self, context: PanelContext, parent: QObject, clock: Callable[[], float] = current_time) -> None:
        super().__init__(parent)
        self.report = NO_REPORT
        self._context, self._clock = context, clock
        self._monitor = Monitor()
        self._next_check = math.inf
        self._was_away = False
        self._checked: RunCatalog | None = None
        self._runner = LatestTaskRunner(self)
        self._delay = QTimer(self, singleShot=True, interval=_DELAY_MILLISECONDS)
        self._delay.timeout.connect(self._check)
        self._ticks = QTimer(self, interval=_CLOCK_MILLISECONDS)
        self._ticks.timeout.connect(self._check_if_due)
        self._ticks.start()
        context.data_changed.connect(self._request)
        context.selection_changed.connect(self._request_for_formulas)
        context.options.changed.connect(self._check)
        context.following_changed.connect(self._follow)
        self.destroyed.connect(lambda: set_paused(False))
        self._request()

    @property
    def is_waiting(self) -> bool:
        """Some runs have not been checked at all yet."""
        return len(self.report.statuses) < len(self._context.selection.all_runs)

    def _request(self) -> None:
        catalog = self._context.selection.catalog
        if len(catalog.all_runs) < _MANY_RUNS and catalog.points < _MANY_POINTS:
            self._check()
        elif not self._delay.isActive():
            self._delay.start()

    def _request_for_formulas(self) -> None:
        if self._context.selection.catalog is not self._checked:
            self._request()

    def _check_if_due(self) -> None:
        if self._context.is_following and self._runner.idle and self._clock() >= self._next_check:
            self._check()

    def _follow(self) -> None:
        set_paused(not self._context.is_following)
        self._was_away = True

    def _check(self) -> None:
        self._checked = catalog = self._context.selection.catalog
        conditions = self._context.options.get().conditions[:MAX_CONDITIONS]
        snapshot, now, was_away = self._context.snapshot, self._clock(), self._was_away
        self._was_away = not self._context.is_following

        def check() -> tuple[AlertReport, float]:
            if was_away:
                self._monitor.note_absence(now)
            return self._monitor.check(snapshot, catalog, conditions, now), self._monitor.next_check

        self._runner.run(check, lambda result: self._show(*result), supersedes=False)

    def _show(self, report: AlertReport, next_check: float) -> None:
        earlier, self.report, self._next_check = self.report, report, next_check
        changes = report.statuses.items() - earlier.statuses.items()
        # The table has left a status blank if finding it meant reading the log.
        if any(key in earlier.statuses or status in (RunStatus.RUNNING, RunStatus.STALLED) for key, status in changes):
            self._context.select(RunSelection.note_new_statuses)
        self.changed.emit()
        new: list[Alert] = [alert for alert in report.added if alert.is_new]
        if new:
            self.raised.emit(new)
