"""A job's fields: their text in the table and the tooltip, and sorting and filtering by them."""

import math

import numpy as np

from tbdesk.charts.numbers import brief_duration, stamp_text, value_text
from tbdesk.expressions.filtering import matcher
from tbdesk.features.jobs.analysis import statistics
from tbdesk.features.jobs.analysis.schedules import label_ranks, name_ranks
from tbdesk.features.jobs.model import JobLog
from tbdesk.features.jobs.options import JobField, JobOptions
from tbdesk.model.categories import CategoryColumn
from tbdesk.series.reduction import Floats, Indices

TITLES = {field: field.title() for field in JobField} | {JobField.JCT: "JCT", JobField.GPUS: "GPUs"}
NUMERIC = (JobField.QUEUING, JobField.JCT, JobField.GPUS)


def job_key(identity: int) -> str:
    """Returns the key that highlights this job in every chart and list."""
    return f"job {identity}"


def identity_of(key: str | None) -> int | None:
    word, _, number = (key or "").partition(" ")
    return int(number) if word == "job" and number.removeprefix("-").isdecimal() else None


def labels_of(log: JobLog, field: str) -> CategoryColumn | None:
    return {"user": log.user, "state": log.state, "model": log.model, "name": log.title}.get(field)


def fields_of(log: JobLog) -> list[JobField]:
    """Returns the fields that this log has."""
    optional = {
        JobField.GPUS: log.gpus,
        JobField.USER: log.user,
        JobField.STATE: log.state,
        JobField.MODEL: log.model,
        JobField.NAME: log.title,
    }
    return [field for field in JobField if field not in optional or optional[field] is not None]


def short_name(log: JobLog, row: int) -> str:
    """A Salus job is shown by its number and model, because its full name differs between policies."""
    return f"{log.numbers[row]:.0f} {log.model.at(row)}" if log.is_salus and log.model else log.name(row)


def field_text(log: JobLog, row: int, field: JobField) -> str:
    if field is JobField.JOB:
        return short_name(log, row)
    if labels := labels_of(log, field):
        return labels.at(row)
    submit, start, end = float(log.submit[row]), float(log.start[row]), float(log.end[row])
    value = {
        JobField.QUEUING: start - submit,
        JobField.JCT: math.nan if math.isnan(start) else end - submit,
        JobField.SUBMIT: submit,
        JobField.START: start,
        JobField.END: end,
    }.get(field, math.nan if log.gpus is None else float(log.gpus[row]))
    if math.isnan(value):
        return ""
    if field is JobField.GPUS:
        return value_text(value)
    return brief_duration(value) if field in NUMERIC else stamp_text(value, log.clock)


def order_of(log: JobLog, options: JobOptions) -> JobField:
    if options.order in fields_of(log):
        return options.order
    return JobField.JOB if log.is_salus else JobField.SUBMIT


def _sort_values(log: JobLog, field: JobField) -> Floats:
    if labels := labels_of(log, field):
        return label_ranks(labels)
    computed = {JobField.JOB: name_ranks, JobField.QUEUING: statistics.queuing, JobField.JCT: statistics.jct}
    if field in computed:
        return computed[field](log)
    column = {JobField.START: log.start, JobField.END: log.end, JobField.GPUS: log.gpus}.get(field)
    return log.submit if column is None else column


def shown_rows(log: JobLog, options: JobOptions) -> Indices:
    """Returns the sorted rows that match the filter. Unknown values come last in both directions."""
    rows = np.arange(len(log))
    if options.filter.strip():
        matches = matcher(options.filter)
        is_match = np.fromiter(map(matches, log.names()), np.bool_, len(log))
        for labels in filter(None, (log.user, log.state, log.model, log.title)):
            is_match |= np.array([bool(name) and matches(name) for name in labels.names])[labels.codes]
        rows = rows[is_match]
    values = _sort_values(log, order_of(log, options))[rows]
    return rows[np.argsort(-values if options.descending else values, kind="stable")]
