"""Ranges of dates, and days, weeks and months. A date is always in the log's own time zone."""

import math
from datetime import date
from typing import NamedTuple

import numpy as np

from tbdesk.features.jobs.analysis.statistics import time_span
from tbdesk.features.jobs.model import JobLog
from tbdesk.features.jobs.options import Period
from tbdesk.model.clock import Clock
from tbdesk.series.reduction import Floats

DAY = 86400
MAX_PERIODS = 20_000
_EPOCH = date(1970, 1, 1).toordinal()
_FIRST_MONDAY = 4 * DAY
_LAST_DATE = 2e11
_LENGTHS = {Period.DAY: DAY, Period.WEEK: 7 * DAY, Period.MONTH: 30 * DAY}


class UsageTooLarge(ValueError):
    pass


class Periods(NamedTuple):
    edges: Floats
    """The start of each period and then the end of the last one, as times of the log."""
    labels: list[str]


def has_dates(log: JobLog) -> bool:
    first, last = time_span(log)
    return log.clock is not Clock.RELATIVE and DAY < first <= last < _LAST_DATE


def date_at(log: JobLog, seconds: float) -> date:
    """The log must have dates."""
    return date.fromordinal(_EPOCH + int((seconds + log.utc_offset) // DAY))


def zone_of(log: JobLog) -> str:
    """Returns "" if the log states no time zone."""
    if log.clock is not Clock.UTC:
        return ""
    hours, minutes = divmod(abs(log.utc_offset) // 60, 60)
    return f"UTC{'+' if log.utc_offset > 0 else '-'}{hours:02}:{minutes:02}" if log.utc_offset else "UTC"


def time_range(log: JobLog, since: date | None, until: date | None) -> tuple[float, float]:
    """Returns the start of `since` and the end of `until`, as times of the log. A log without dates has no limits."""
    if not has_dates(log):
        return -math.inf, math.inf
    low = -math.inf if since is None else (since.toordinal() - _EPOCH) * DAY - log.utc_offset
    high = math.inf if until is None else (until.toordinal() + 1 - _EPOCH) * DAY - log.utc_offset
    return low, high


def periods_between(log: JobLog, per: Period, first: float, last: float) -> Periods:
    """Without dates, periods are counted from the log's time 0, and a month has 30 days. Raises UsageTooLarge."""
    length = _LENGTHS[per]
    if (last - first) / length > MAX_PERIODS or max(abs(first), abs(last)) > _LAST_DATE:
        raise UsageTooLarge(
            f"the log covers more than {MAX_PERIODS:,} {per}s; choose a range of dates or a longer period"
        )
    if not has_dates(log):
        numbers = np.arange(first // length, last // length + 2)
        return Periods(numbers * length, [f"{per} {number + 1:.0f}" for number in numbers[:-1].tolist()])
    first, last = first + log.utc_offset, last + log.utc_offset
    if per is Period.MONTH:
        first_month, last_month = np.array([int(first), int(last)], "datetime64[s]").astype("datetime64[M]")
        starts = np.arange(first_month, last_month + 2)
    else:
        numbers = np.arange((first - _FIRST_MONDAY) // length, (last - _FIRST_MONDAY) // length + 2)
        starts = (numbers * length + _FIRST_MONDAY).astype(np.int64).astype("datetime64[s]").astype("datetime64[D]")
    edges = starts.astype("datetime64[s]").astype(np.float64) - log.utc_offset
    return Periods(edges, np.datetime_as_string(starts[:-1]).tolist())
