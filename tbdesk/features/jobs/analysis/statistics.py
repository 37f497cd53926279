"""Queuing, completion times and occupancy."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.features.jobs.model import JobLog
from tbdesk.series.reduction import Floats, Indices

_ENDED = {"COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "OUT_OF_MEMORY", "NODE_FAIL", "PREEMPTED", "DEADLINE"}
_ENDED |= {"BOOT_FAIL", "SUCCEEDED", "TERMINATED", "KILLED", "PASS"}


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
    """A job that was cancelled while it waited has an end, but has not finished."""
    return np.where(np.isnan(log.start), np.nan, log.end - log.submit)


def known(values: Floats) -> Floats:
    return values[~np.isnan(values)]


def time_span(log: JobLog) -> tuple[float, float]:
    """The first submission, and the last time of any kind."""
    if not len(times := known(np.concatenate([log.submit, log.start, log.end]))):
        return 0.0, 0.0
    submits = known(log.submit)
    return float((submits if len(submits) else times).min()), float(times.max())


def job_figures(log: JobLog, rows: Indices | None = None) -> JobFigures:
    part = slice(None) if rows is None else rows
    ends, submits = known(np.where(np.isnan(log.start), np.nan, log.end)[part]), known(log.submit[part])
    makespan = float(ends.max() - submits.min()) if len(ends) and len(submits) else None
    return JobFigures(len(log.submit[part]), len(ends), _spread(queuing(log)[part]), _spread(jct(log)[part]), makespan)


def _spread(values: Floats) -> DurationStatistics | None:
    values = known(values)
    return DurationStatistics(float(values.mean()), *np.percentile(values, [50, 95]).tolist()) if len(values) else None


def is_open(log: JobLog) -> NDArray[np.bool_]:
    """Still waiting or running when the log ends. A job that has ended at an unknown time is not."""
    if log.state is None:
        return np.isnan(log.end)
    has_ended = np.array([name in _ENDED for name in log.state.names])
    result: NDArray[np.bool_] = np.isnan(log.end) & ~has_ended[log.state.codes]
    return result


def occupancy(begins: Floats, ends: Floats, weights: Floats | None, span: tuple[float, float]) -> tuple[Floats, Floats]:
    """The times at which the sum of the weights of the spans under way changes, and the sum from then on.

    An end that is infinite never comes; a span with a NaN is left out.
    """
    weights = np.ones(len(begins)) if weights is None else np.nan_to_num(weights)
    real = ends > begins
    closing = real & np.isfinite(ends)
    times = np.concatenate([span, begins[real], ends[closing]])
    order = np.argsort(times)
    levels = np.cumsum(np.concatenate([(0, 0), weights[real], -weights[closing]])[order])
    last = np.diff(times := times[order], append=np.inf) > 0
    return times[last], np.round(levels[last], 6) + 0.0  # Shares of a GPU do not add up to zero exactly.


def ratios(figures: JobFigures, baseline: JobFigures) -> list[float | None]:
    """Of mean queuing, mean JCT and makespan."""
    own, others = (
        (one.queuing and one.queuing.mean, one.jct and one.jct.mean, one.makespan) for one in (figures, baseline)
    )
    return [value / base if value is not None and base else None for value, base in zip(own, others, strict=True)]
