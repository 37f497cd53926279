"""A job's fields: their text in the table and the tooltip, and the order of the jobs."""

import math
from collections.abc import Sequence

import numpy as np

from tbdesk.charts.numbers import brief_duration, value_text
from tbdesk.features.jobs.analysis.columns import clock_of, fields_of, numbers_of, sort_values, texts_of
from tbdesk.features.jobs.analysis.groups import number_label
from tbdesk.features.jobs.analysis.selection import condition_error, selected_rows
from tbdesk.features.jobs.model import JobLog
from tbdesk.features.jobs.options import JobField, JobOptions
from tbdesk.series.reduction import Indices


def job_key(identity: int) -> str:
    """Returns the key that highlights this job in every chart and list."""
    return f"job {identity}"


def identity_of(key: str | None) -> int | None:
    word, _, number = (key or "").partition(" ")
    return int(number) if word == "job" and number.removeprefix("-").isdecimal() else None


def is_numeric(log: JobLog, field: str) -> bool:
    return field != JobField.JOB and texts_of(log, field) is None and clock_of(log, field) is None


def short_name(log: JobLog, row: int) -> str:
    """A Salus job is shown by its number and model, because its full name differs between policies."""
    return f"{log.numbers[row]:.0f} {log.model.at(row)}" if log.is_salus and log.model else log.name(row)


def field_text(log: JobLog, row: int, field: str) -> str:
    """This is quick, however long the log is."""
    if field == JobField.JOB:
        return short_name(log, row)
    if labels := texts_of(log, field):
        return labels.at(row)
    if field in (JobField.QUEUING, JobField.JCT):
        end = log.start[row] if field == JobField.QUEUING else log.end[row]
        seconds = float(end - log.submit[row])
        return "" if math.isnan(seconds) or math.isnan(log.start[row]) else brief_duration(seconds)
    numbers = numbers_of(log, field)
    if numbers is None or math.isnan(value := float(numbers[row])):
        return ""
    return value_text(value) if field == JobField.GPUS else number_label(log, field, value)


def order_of(log: JobLog, options: JobOptions) -> str:
    if options.order in fields_of(log):
        return options.order
    return JobField.JOB if log.is_salus else JobField.SUBMIT


def shown_rows(log: JobLog, options: JobOptions) -> Indices:
    """Returns the sorted rows that are selected. Unknown values come last in both directions."""
    rows = selected_rows(log, options)
    values = sort_values(log, order_of(log, options))[rows]
    return rows[np.argsort(-values if options.descending else values, kind="stable")]


def no_job_message(logs: Sequence[JobLog], options: JobOptions, otherwise: str) -> str:
    has_range = bool(options.since or options.until)
    if not any(map(len, logs)) or not (options.filter.strip() or has_range):
        return otherwise
    if not options.filter.strip():
        return "No job is in this range of dates."
    if error := condition_error(logs[0], options.filter):
        return f"No job matches the filter. It is not a valid condition: {error}."
    return "No job in this range of dates matches the filter." if has_range else "No job matches the filter."
