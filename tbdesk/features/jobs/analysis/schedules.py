"""The jobs of several policies, filtered, sorted and matched with each other. Safe on any thread."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.features.jobs.analysis import statistics
from tbdesk.features.jobs.analysis.dates import time_range
from tbdesk.features.jobs.analysis.policies import Policy
from tbdesk.features.jobs.model import JobLog
from tbdesk.features.jobs.options import JobOptions
from tbdesk.model.caching import cached_per_object
from tbdesk.series.reduction import Floats, Indices


class Schedule(NamedTuple):
    """One policy's shown jobs, in the order shown. Times are positions on the time axis."""

    policy: Policy
    log: JobLog
    rows: Indices
    """Each job's row in the log."""
    identities: NDArray[np.int64]
    """A number that identifies a job across policies: the job's No, or else a negative number."""
    submit: Floats
    start: Floats
    end: Floats
    is_open: NDArray[np.bool_]
    origin: float
    now: float
    """The time at which the log ends."""
    figures: statistics.JobFigures
    span: tuple[float, float]
    """The part of the log's time that is in the range of dates."""

    def index_of(self, identity: int) -> int | None:
        matches = np.flatnonzero(self.identities == identity)
        return int(matches[0]) if len(matches) else None

    @property
    def waited_until(self) -> Floats:
        """The end of each job's wait. It is infinite for a job that is still waiting."""
        return np.where(np.isnan(self.start), np.where(self.is_open, np.inf, self.end), self.start)

    @property
    def ran_until(self) -> Floats:
        return np.where(self.is_open, np.inf, self.end)


def make_schedule(
    policy: Policy, rows: Indices, identities: NDArray[np.int64], options: JobOptions, shows_dates: bool
) -> Schedule:
    log = policy.log
    assert log is not None
    first, last = statistics.time_span(log)
    origin = -log.utc_offset if shows_dates else first
    low, high = time_range(log, options.since, options.until)
    first = max(low, min(first, float(np.fmin.reduce(np.fmin(log.start, log.end), initial=np.inf))))
    span = first - origin, max(first, min(last, high)) - origin
    submit, start, end = (column[rows] - origin for column in (log.submit, log.start, log.end))
    figures = statistics.job_figures(log, rows)
    is_open = statistics.is_open(log)[rows]
    return Schedule(
        policy, log, rows, identities[rows], submit, start, end, is_open, origin, last - origin, figures, span
    )


@cached_per_object
def _has_unique_numbers(log: JobLog) -> bool:
    return not np.isnan(log.numbers).any() and bool(np.diff(np.sort(log.numbers)).all())


def match_jobs(logs: Sequence[JobLog]) -> list[NDArray[np.int64]]:
    """Returns the identities of each log's jobs.

    Jobs are matched by No if every job has a unique one. Otherwise they are matched by name: the nth job with a name
    in one log matches the nth job with that name in another.
    """
    if all(log.is_salus or _has_unique_numbers(log) for log in logs) or len(logs) == 1:
        return [
            log.numbers.astype(np.int64) if log.is_salus or _has_unique_numbers(log) else -1 - np.arange(len(log))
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
