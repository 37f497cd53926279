"""The hours that went to jobs that did not succeed, and the time that jobs asked for but did not use."""

from typing import NamedTuple

import numpy as np

from tbdesk.features.jobs.analysis.usage import HOUR, RunTimes, percentiles_by, sums_by
from tbdesk.features.jobs.model import JobLog
from tbdesk.features.jobs.options import Measure
from tbdesk.series.reduction import Floats, Indices

OUTCOMES = {
    "failed": ("FAILED", "OUT_OF_MEMORY", "NODE_FAIL", "BOOT_FAIL", "PARTIAL, FAILED"),
    "cancelled": ("CANCELLED", "CANCELED", "KILLED"),
    "timed out": ("TIMEOUT", "DEADLINE"),
    "preempted": ("PREEMPTED",),
}


class Losses(NamedTuple):
    """The arrays have a row for each group, and a column for each of OUTCOMES."""

    jobs: Indices
    hours: dict[Measure, Floats]


class TimeAsked(NamedTuple):
    """The arrays have an entry for each group. They cover the finished jobs that have a time limit."""

    jobs: Indices
    used_hours: Floats
    asked_hours: Floats
    median_fractions: Floats
    median_fraction: float
    """The median over all these jobs of the time used, divided by the time asked for."""


def losses(log: JobLog, runs: RunTimes, groups: Indices, count: int) -> Losses | None:
    """`groups` has a number below `count` for each of `runs`. Returns None if the log has no states."""
    if log.state is None:
        return None
    numbers = {state: number for number, states in enumerate(OUTCOMES.values()) for state in states}
    outcomes = np.array([numbers.get(name, -1) for name in log.state.names])[log.state.codes[runs.rows]]
    is_lost = outcomes >= 0
    cells, size = (groups * len(OUTCOMES) + outcomes)[is_lost], count * len(OUTCOMES)
    hours = {measure: sums_by(cells, runs.hours(measure)[is_lost], size).reshape(count, -1) for measure in runs.sizes}
    return Losses(np.bincount(cells, minlength=size).reshape(count, -1), hours)


def time_asked(log: JobLog, rows: Indices, groups: Indices, count: int) -> TimeAsked | None:
    """Jobs count whole, also if they reach beyond the range of dates. Returns None if no job counts."""
    if log.time_limits is None:
        return None
    used, asked = log.end[rows] - log.start[rows], log.time_limits[rows]
    counts = (used >= 0) & (asked > 0)
    if not counts.any():
        return None
    used, asked, groups = used[counts], asked[counts], groups[counts]
    (medians,) = percentiles_by(groups, used / asked, count, 0.5)
    used_hours, asked_hours = (sums_by(groups, seconds, count) / HOUR for seconds in (used, asked))
    jobs = np.bincount(groups, minlength=count)
    return TimeAsked(jobs, used_hours, asked_hours, medians, float(np.median(used / asked)))
