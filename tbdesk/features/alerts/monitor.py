"""Follows runs from snapshot to snapshot, and keeps their alerts. The window and `tbdesk watch` both use it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from tbdesk.expressions.syntax import BadExpression
from tbdesk.features.alerts.built_in import BuiltInChecks
from tbdesk.features.alerts.conditions import ConditionCheck
from tbdesk.features.alerts.model import Alert, AlertKind
from tbdesk.features.alerts.scanning import MAX_EPISODES
from tbdesk.model.pacing import paced
from tbdesk.model.problem import reason
from tbdesk.model.run import Run
from tbdesk.model.snapshot import Snapshot
from tbdesk.runs.catalog import RunCatalog
from tbdesk.runs.rhythm import rhythm_of
from tbdesk.runs.status import Judgement, RunStatus, forget, judge, note_absence, observe

_LATE_SECONDS = 30.0
_CATCH_UP_SECONDS = 45.0  # The loader looks at every file at least this often.


class AlertReport(NamedTuple):
    alerts: list[Alert]
    """All of them, the oldest first."""
    added: list[Alert]
    """Those that the last report did not have."""
    statuses: dict[str, RunStatus]
    """By run key."""
    warnings: list[str]
    """What could not be checked, or was left out."""


NO_REPORT = AlertReport([], [], {}, [])


class _WatchedRun:
    def __init__(self) -> None:
        self.run: Run | None = None
        self.with_formulas: Run | None = None
        self.judgement: Judgement | None = None
        self.built_in = BuiltInChecks()
        self.conditions: dict[str, ConditionCheck] = {}
        self.stalls: list[Alert] = []
        self.alerts: dict[tuple[object, ...], Alert] = {}
        self.warning = ""


class Monitor:
    """Only one thread at a time may use it. `check` reads points, so that must not be the GUI thread."""

    def __init__(self) -> None:
        self.next_check = math.inf
        """Unless runs or conditions change, there is nothing to check before this time."""
        self._watched: dict[str, _WatchedRun] = {}
        self._opened_sources: set[str] = set()
        self._known_launches: set[str] = set()
        self._stalls_held_until = -math.inf
        self._report = NO_REPORT

    def note_absence(self, now: float) -> None:
        """Call this when the logs were not followed for a while. They get time to catch up before any run stalls."""
        self._stalls_held_until = now + _CATCH_UP_SECONDS
        note_absence(self._watched)

    def check(self, snapshot: Snapshot, catalog: RunCatalog, conditions: Sequence[str], now: float) -> AlertReport:
        """The conditions use the runs of `catalog`, which may have formulas. Sources that are loading wait."""
        if now > self.next_check + _LATE_SECONDS:  # The computer was asleep.
            self.note_absence(now)
        sources = [source for source in snapshot.sources if not (source.loading or source.cancelled)]
        earlier, self._watched = self._watched, {}
        added: list[Alert] = []
        has_changed = False
        for source in sources:
            for run in paced([dataset for dataset in source.datasets if isinstance(dataset, Run)]):
                is_known = run.key in earlier
                watched = self._watched[run.key] = earlier.pop(run.key) if is_known else _WatchedRun()
                if self._is_due(watched, run, catalog, conditions, now):
                    has_appeared = source.path in self._opened_sources and self._known_launches.isdisjoint(run.members)
                    added += self._check_run(watched, run, catalog, conditions, now, is_known or has_appeared)
                    has_changed = True
        if has_changed or earlier:
            forget(earlier)
            self._known_launches = {key for one in self._watched.values() if one.run for key in one.run.members}
            self._report = self.whole_report()
        self._opened_sources = {source.path for source in sources}
        deadlines = (one.judgement.until for one in self._watched.values() if one.judgement)
        self.next_check = max(min(deadlines, default=math.inf), self._stalls_held_until, now)
        return self._report._replace(added=sorted(added, key=_in_time_order))

    def check_once(self, run: Run, catalog: RunCatalog, conditions: Sequence[str], now: float) -> None:
        """Adds a run to `whole_report`, without following it. Another monitor may be following the same run."""
        watched = self._watched[run.key] = _WatchedRun()
        watched.run = run  # So it does not count as having just grown.
        self._check_run(watched, run, catalog, conditions, now, is_live=False)

    def _is_due(
        self, watched: _WatchedRun, run: Run, catalog: RunCatalog, conditions: Sequence[str], now: float
    ) -> bool:
        if watched.run is not run or watched.judgement is None or watched.conditions.keys() != set(conditions):
            return True
        if conditions and watched.with_formulas is not catalog.by_key.get(run.key):
            return True
        return now >= max(watched.judgement.until, self._stalls_held_until)

    def _check_run(
        self, watched: _WatchedRun, run: Run, catalog: RunCatalog, conditions: Sequence[str], now: float, is_live: bool
    ) -> list[Alert]:
        """Returns the alerts that were added. They are new if `is_live`, unless their condition was just added."""
        has_grown, watched.run = watched.run is not run, run
        # A condition or a formula that the user has just written finds what was there before.
        is_edited = not has_grown and watched.with_formulas is not catalog.by_key.get(run.key)
        old_conditions = {
            text for text in conditions if watched.judgement and (is_edited or text not in watched.conditions)
        }
        if has_grown:
            observe(run, now)
        status = self._judge(watched, run, now)
        watched.with_formulas = catalog.by_key.get(run.key)
        watched.conditions = {text: watched.conditions.get(text) or ConditionCheck(text) for text in conditions}
        watched.warning = ""
        try:
            watched.built_in.update(run)
            if conditions and watched.with_formulas:
                constants = {"status": status.value, "name": run.label, **catalog.configs[run.key].hparams}
                for text, check in watched.conditions.items():
                    try:
                        check.update(watched.with_formulas, constants)
                    except BadExpression as error:
                        watched.warning = f"“{text}” cannot be checked: {error}"
        except OSError as error:
            watched.warning = f"{run.name} could not be checked: {reason(error)}"
        checks: list[BuiltInChecks | ConditionCheck] = [watched.built_in, *watched.conditions.values()]
        if not watched.warning and any(check.has_left_out for check in checks):
            watched.warning = (
                f"{run.name} has more than {MAX_EPISODES} alerts of one kind; the first and the latest are listed"
            )
        earlier, watched.alerts = watched.alerts, {}
        for alert in (*(alert for check in checks for alert in check.alerts), *watched.stalls):
            known = earlier.get(alert.identity)
            is_new = known.is_new if known else is_live and alert.detail not in old_conditions
            watched.alerts[alert.identity] = alert._replace(run=run.name, is_new=is_new)
        return [alert for identity, alert in watched.alerts.items() if identity not in earlier]

    def _judge(self, watched: _WatchedRun, run: Run, now: float) -> RunStatus:
        before, judgement = watched.judgement, judge(run, now)
        was_running = before is not None and before.status is RunStatus.RUNNING
        if before and was_running and judgement.status is RunStatus.STALLED and now < self._stalls_held_until:
            judgement = before._replace(until=self._stalls_held_until)
        watched.judgement = judgement
        has_stalled = judgement.status is RunStatus.STALLED and not (before and before.status is RunStatus.STALLED)
        has_failed = judgement.status is RunStatus.FAILED and was_running
        if (has_stalled or has_failed) and (rhythm := rhythm_of(run)):
            wall_time = run.last_time if math.isfinite(run.last_time) else math.nan
            place = rhythm.tag, rhythm.step, rhythm.value, wall_time
            watched.stalls = [
                *watched.stalls[1 - MAX_EPISODES :],
                Alert(AlertKind.STALLED, run.key, run.name, *place, judgement.reason),
            ]
        return judgement.status

    def whole_report(self) -> AlertReport:
        watched = self._watched
        return AlertReport(
            sorted((alert for one in paced(watched.values()) for alert in one.alerts.values()), key=_in_time_order),
            [],
            {key: one.judgement.status for key, one in watched.items() if one.judgement},
            list(dict.fromkeys(one.warning for one in watched.values() if one.warning)),
        )


def _in_time_order(alert: Alert) -> tuple[bool, float, int]:
    return alert.is_new, alert.wall_time if math.isfinite(alert.wall_time) else math.inf, alert.step
