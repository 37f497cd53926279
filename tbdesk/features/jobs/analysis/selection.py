"""Which jobs match the filter and the range of dates. Safe on any thread."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tbdesk.expressions.conditions import is_condition, parse_condition
from tbdesk.expressions.filtering import matcher
from tbdesk.expressions.syntax import BadExpression
from tbdesk.features.jobs.analysis import statistics
from tbdesk.features.jobs.analysis.columns import fields_of, find_field, numbers_of, texts_of, unknown_field_message
from tbdesk.features.jobs.analysis.dates import has_dates, time_range
from tbdesk.features.jobs.model import JobLog
from tbdesk.features.jobs.options import JobField, JobOptions
from tbdesk.model.pacing import paced
from tbdesk.series.reduction import Indices

Mask = NDArray[np.bool_]
_SHORT_CONDITION = re.compile(r"(\w+)=\S+")


def selected_rows(log: JobLog, options: JobOptions) -> Indices:
    """A job is in a range of dates if it waited or ran at any time in that range."""
    is_selected = _matches(log, options.filter.strip())
    if options.since or options.until:
        low, high = time_range(log, options.since, options.until)
        first = np.fmin(np.fmin(log.submit, log.start), log.end)
        known_last = np.fmax(np.fmax(log.submit, log.start), log.end)
        last = np.where(statistics.is_open(log), statistics.time_span(log)[1], known_last)
        is_selected &= ~(first >= high) & ~((last <= low) & (first < low))
    return np.flatnonzero(is_selected)


def check_dates(log: JobLog, options: JobOptions) -> None:
    """Raises ValueError if there is a range of dates, but the log has none."""
    if (options.since or options.until) and len(log) and not has_dates(log):
        raise ValueError("this log counts seconds from its start, so it has no dates to choose from")


def condition_error(log: JobLog, text: str) -> str:
    """Returns why a filter that looks like a condition was taken as plain text, or else ""."""
    try:
        if is_condition(text):
            _condition(log, text, [])
    except BadExpression as error:
        return str(error)
    return ""


def _matches(log: JobLog, text: str) -> Mask:
    if not text:
        return np.ones(len(log), np.bool_)
    short = _SHORT_CONDITION.fullmatch(text)
    if is_condition(text) or (short and find_field(log, short[1])):
        try:
            return _meets(log, text)
        except BadExpression:
            pass  # A name may have such signs too.
    matches = matcher(text)
    is_match = np.fromiter(map(matches, paced(log.names(), 1024)), np.bool_, len(log))
    for labels in filter(None, (texts_of(log, field) for field in fields_of(log))):
        is_match |= np.array([bool(name) and matches(name) for name in labels.names])[labels.codes]
    return is_match


def _meets(log: JobLog, text: str) -> Mask:
    """The condition is tested once for each combination of values that its columns have."""
    columns: list[NDArray[Any]] = []
    test = _condition(log, text, columns)
    combinations = np.zeros(len(log), np.intp)
    first_rows = np.empty(0, np.intp)
    for column in columns:
        codes = np.unique(column, return_inverse=True)[1]
        _, first_rows, combinations = np.unique(combinations * len(log) + codes, return_index=True, return_inverse=True)
    result: Mask = np.fromiter(map(test, first_rows), np.bool_, len(first_rows))[combinations]
    return result


def _condition(log: JobLog, text: str, columns: list[NDArray[Any]]) -> Callable[[Any], bool]:
    """Returns a test of a row, and appends the columns that it reads. Raises BadExpression."""

    def lookup(name: object) -> Callable[[Any], Any]:
        if not isinstance(name, str) or (field := find_field(log, name)) is None:
            raise BadExpression(unknown_field_message(log, str(name)))
        if field == JobField.JOB:
            columns.append(np.arange(len(log)))
            return log.name
        if labels := texts_of(log, field):
            columns.append(labels.codes)
            return lambda row: labels.at(row) or None
        numbers = numbers_of(log, field)
        assert numbers is not None
        columns.append(numbers)
        return lambda row: None if np.isnan(numbers[row]) else float(numbers[row])

    return parse_condition(text, lookup)
