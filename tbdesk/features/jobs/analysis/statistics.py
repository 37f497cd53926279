"""Queuing, completion times and occupancy."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.features.jobs.model import JobLog
from tbdesk.model.caching import cached_per_object
from tbdesk.series.reduction import Floats, Indices

_ENDED = {"COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "OUT_OF_MEMORY", "NODE_FAIL", "PREEMPTED", "DEADLINE"}
_ENDED |= {"BOOT_FAIL", "SUCCEEDED", "TERMINATED", "KILLED", "PASS", "CANCELED"}


class DurationStatistics(NamedTuple):
    mean: float
    median: float
    p95: float


class JobFigures(NamedTuple):
    jobs: int
    finished: int
    queuing: DurationStatistics | None
    jct: DurationStatistics | None
    makespan: float | None


def queuing(log: JobLog) -> Floats:
    return log.start - log.submit


def jct(log: JobLog) -> Floats:
    """Returns the job completion times. A job that was cancelled while waiting has an end, but no completion time."""
    return np.where(np.isnan(log.start), np.nan, log.end - log.submit)


def without_nans(values: Floats) -> Floats:
    return values[~np.isnan(values)]


@cached_per_object
def time_span(log: JobLog) -> tuple[float, float]:
    """Returns the time of the first submission, and the latest time in the log."""
    columns = log.submit, log.start, log.end
    last = max(float(np.fmax.reduce(times, initial=-np.inf)) for times in columns)
    if last == -np.inf:
        return 0.0, 0.0
    firsts = [float(np.fmin.reduce(times, initial=np.inf)) for times in columns]
    return (firsts[0] if firsts[0] < np.inf else min(firsts)), last


def job_figures(log: JobLog, rows: Indices | None = None) -> JobFigures:
    part = slice(None) if rows is None else rows
    ends = without_nans(np.where(np.isnan(log.start), np.nan, log.end)[part])
    submits = without_nans(log.submit[part])
    makespan = float(ends.max() - submits.min()) if len(ends) and len(submits) else None
    return JobFigures(
        len(log.submit[part]), len(ends), _statistics(queuing(log)[part]), _statistics(jct(log)[part]), makespan
    )


def _statistics(values: Floats) -> DurationStatistics | None:
    values = without_nans(values)
    return DurationStatistics(float(values.mean()), *np.percentile(values, [50, 95]).tolist()) if len(values) else None


def is_open(log: JobLog) -> NDArray[np.bool_]:
    """Marks the jobs that still wait or run when the log ends. A job that ended at an unknown time is not open."""
    if log.state is None:
        return np.isnan(log.end)
    has_ended = np.array([name in _ENDED for name in log.state.names])
    result: NDArray[np.bool_] = np.isnan(log.end) & ~has_ended[log.state.codes]
    return result


def occupancy(begins: Floats, ends: Floats, weights: Floats | None, span: tuple[float, float]) -> tuple[Floats, Floats]:
    """Returns the times at which the total weight of the active intervals changes, and the total from each time on.

    An interval with an infinite end stays active. An interval with a NaN is skipped. Only `span` is covered.
    """
    weights = np.ones(len(begins)) if weights is None else np.nan_to_num(weights)
    begins = np.maximum(begins, span[0])
    is_valid = (ends > begins) & (begins <= span[1])
    has_end = is_valid & (ends <= span[1])
    times = np.concatenate([span, begins[is_valid], ends[has_end]])
    order = np.argsort(times)
    levels = np.cumsum(np.concatenate([(0, 0), weights[is_valid], -weights[has_end]])[order])
    times = times[order]
    is_last_at_time = np.diff(times, append=np.inf) > 0
    return times[is_last_at_time], np.round(
        levels[is_last_at_time], 6
    ) + 0.0  # Fractions of a GPU do not cancel out exactly.


def ratios(figures: JobFigures, baseline: JobFigures) -> list[float | None]:
    """Returns the ratios of mean queuing time, mean JCT and makespan to those of the baseline."""
    pairs = zip(_compared_values(figures), _compared_values(baseline), strict=True)
    return [value / base if value is not None and base else None for value, base in pairs]


def _compared_values(figures: JobFigures) -> tuple[float | None, ...]:
    mean_queuing = figures.queuing.mean if figures.queuing else None
    mean_jct = figures.jct.mean if figures.jct else None
    return mean_queuing, mean_jct, figures.makespan
