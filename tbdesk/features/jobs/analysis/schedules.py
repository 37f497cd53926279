"""The jobs of several policies, filtered, sorted and matched with each other. Any thread may call this."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.features.jobs.analysis import statistics
from tbdesk.features.jobs.analysis.policies import Policy
from tbdesk.features.jobs.model import JobLog
from tbdesk.model.caching import once_for_each
from tbdesk.model.categories import CategoryColumn
from tbdesk.model.text import natural_key
from tbdesk.series.reduction import Floats, Indices

_SORTED_LENGTH = 96
_AT_ONCE = 20_000  # Bounds how long another thread waits for the GIL.


class Schedule(NamedTuple):
    """One policy's shown jobs, in the order shown. Times are seconds from its first submission."""

    policy: Policy
    log: JobLog
    rows: Indices
    """Each job's place in the log."""
    identities: NDArray[np.int64]
    """The same for the same job under another policy: its No, or else a negative number."""
    submit: Floats
    start: Floats
    end: Floats
    is_open: NDArray[np.bool_]
    origin: float
    now: float
    """When the log ends."""
    figures: statistics.JobFigures

    def place_of(self, identity: int) -> int | None:
        return next(iter(np.flatnonzero(self.identities == identity).tolist()), None)

    @property
    def waited_until(self) -> Floats:
        """Infinite for a job that still waits."""
        return np.where(np.isnan(self.start), np.where(self.is_open, np.inf, self.end), self.start)

    @property
    def ran_until(self) -> Floats:
        return np.where(self.is_open, np.inf, self.end)


def schedule(policy: Policy, rows: Indices, identities: NDArray[np.int64]) -> Schedule:
    log = policy.log
    assert log is not None
    origin, last = statistics.time_span(log)
    submit, start, end = (column[rows] - origin for column in (log.submit, log.start, log.end))
    figures, is_open = statistics.job_figures(log, rows), statistics.is_open(log)[rows]
    return Schedule(policy, log, rows, identities[rows], submit, start, end, is_open, origin, last - origin, figures)


@once_for_each
def _is_numbered(log: JobLog) -> bool:
    return not np.isnan(log.numbers).any() and bool(np.diff(np.sort(log.numbers)).all())


def match_jobs(logs: Sequence[JobLog]) -> list[NDArray[np.int64]]:
    """By No where each job has its own; else by name, the nth of a name with the nth."""
    if all(log.is_salus or _is_numbered(log) for log in logs) or len(logs) == 1:
        return [
            log.numbers.astype(np.int64) if log.is_salus or _is_numbered(log) else -1 - np.arange(len(log))
            for log in logs
        ]
    numbers: dict[tuple[str, int], int] = {}

    def by_name(log: JobLog) -> NDArray[np.int64]:
        if log.is_salus:
            return log.numbers.astype(np.int64)
        seen: Counter[str] = Counter()
        identities = np.empty(len(log), np.int64)
        for row, name in enumerate(log.names()):
            identities[row] = numbers.setdefault((name, seen[name]), -1 - len(numbers))
            seen[name] += 1
        return identities

    return list(map(by_name, logs))


def label_ranks(labels: CategoryColumn) -> Floats:
    """Each job's place in the natural order of the labels; NaN for none."""
    ranks = np.full(len(labels.names), np.nan)
    ranks[sorted(range(1, len(ranks)), key=lambda code: natural_key(labels.names[code]))] = np.arange(len(ranks) - 1)
    return ranks[labels.codes]


@once_for_each
def name_ranks(log: JobLog) -> Floats:
    if not np.isnan(log.numbers).any():
        return log.numbers
    names = log.names()
    keys: list[NDArray[Any]] = [
        np.array(
            [
                natural_key.__wrapped__(name[:_SORTED_LENGTH])[0].encode()[:_SORTED_LENGTH]
                for name in islice(names, _AT_ONCE)
            ]
        )
        for _ in range(0, len(log), _AT_ONCE)
    ]
    ranks = np.empty(len(log))
    ranks[np.argsort(np.concatenate(keys), kind="stable")] = np.arange(len(log))
    return ranks
