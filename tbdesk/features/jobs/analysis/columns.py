"""A job's fields: those of JobField, and the log's other columns by their keys. Safe on any thread."""

import math
from collections.abc import Iterable
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tbdesk.features.jobs.analysis import statistics
from tbdesk.features.jobs.model import JobLog, NumberColumn
from tbdesk.features.jobs.options import JobField
from tbdesk.formats.lines import spelling
from tbdesk.formats.lines.layout import folded
from tbdesk.model.caching import cached_per_object
from tbdesk.model.categories import CategoryColumn
from tbdesk.model.clock import Clock
from tbdesk.model.text import natural_key
from tbdesk.series.reduction import Floats

_TITLES: dict[str, str] = {field: field.title() for field in JobField} | {JobField.JCT: "JCT", JobField.GPUS: "GPUs"}
_OTHER_NAMES = {
    "nodes": ("nnodes", "allocnodes", "nodenum", "nodesreq", "reqnodes"),
    "cpus": ("alloccpus", "ncpus", "cpunum", "processors", "processorsreq", "reqcpus"),
    "timelimit": ("timelimitraw", "wallclockreq", "requestedtime"),
    "jobname": (JobField.NAME,),
    "jobid": (JobField.JOB,),
    "id": (JobField.JOB,),
}
_MAX_SORT_KEY_LENGTH = 96
_BATCH_SIZE = 5000  # Bounds how long another thread waits for the GIL.


def fields_of(log: JobLog) -> list[str]:
    """Returns the fields that this log has. This is quick, however long the log is."""
    optional = {
        JobField.GPUS: log.gpus,
        JobField.USER: log.user,
        JobField.STATE: log.state,
        JobField.MODEL: log.model,
        JobField.NAME: log.title,
    }
    return [*(field for field in JobField if field not in optional or optional[field] is not None), *log.columns]


def title_of(log: JobLog, field: str) -> str:
    return log.columns[field].title if field in log.columns else _TITLES.get(field, field)


def noun_of(log: JobLog, field: str) -> str:
    """Returns the field's name inside a sentence, as in "by user"."""
    title = title_of(log, field)
    return title.lower() if title.istitle() else title


def find_field(log: JobLog, name: str) -> str | None:
    """Takes a field, or a column's name in the log, ignoring case, spaces and underscores."""
    fields, key = fields_of(log), folded(name)
    candidates: list[str] = [field for field, column in log.columns.items() if column.title == name]
    candidates += [name, key, *_OTHER_NAMES.get(key, ())]
    for role, column_name in log.preview.roles.items() if log.preview else ():
        if folded(column_name) == key:
            candidates += _OTHER_NAMES.get(role, (role,))
    return next((str(field) for field in candidates if field in fields), None)


def unknown_field_message(log: JobLog, name: str) -> str:
    names = ", ".join(noun_of(log, field)[:40] for field in fields_of(log)[:60])
    return f"there is no column “{name[:60]}”; the columns are {names}"


def texts_of(log: JobLog, field: str) -> CategoryColumn | None:
    """Returns None unless the log has this field as texts. The job's id does not count."""
    if field in log.columns:
        cells = log.columns[field].cells
        return cells if isinstance(cells, CategoryColumn) else None
    return {"user": log.user, "state": log.state, "model": log.model, "name": log.title}.get(field)


def numbers_of(log: JobLog, field: str) -> Floats | None:
    """Returns None unless the log has this field as numbers or times."""
    if field in log.columns:
        cells = log.columns[field].cells
        return cells.values if isinstance(cells, NumberColumn) else None
    if field in (JobField.QUEUING, JobField.JCT):
        return statistics.queuing(log) if field == JobField.QUEUING else statistics.jct(log)
    return {"submit": log.submit, "start": log.start, "end": log.end, "gpus": log.gpus}.get(field)


def clock_of(log: JobLog, field: str) -> Clock | None:
    """Returns None unless the field is a time."""
    if field in log.columns:
        cells = log.columns[field].cells
        return cells.clock if isinstance(cells, NumberColumn) else None
    return log.clock if field in (JobField.SUBMIT, JobField.START, JobField.END) else None


def is_time(log: JobLog, field: str) -> bool:
    """Returns whether the field is a time or a duration, by which jobs cannot be grouped or coloured."""
    return field in (JobField.QUEUING, JobField.JCT) or clock_of(log, field) is not None


def owner_fields(log: JobLog) -> list[str]:
    """Returns the fields of this log that say whose job it is."""
    return [field for field in (JobField.USER, "account") if field in fields_of(log)]


def sort_values(log: JobLog, field: str) -> Floats:
    """Returns a number for each job, which is NaN where the field is unknown."""
    if labels := texts_of(log, field):
        return _label_ranks(labels)
    numbers = numbers_of(log, field)
    return name_ranks(log) if numbers is None else numbers


def _label_ranks(labels: CategoryColumn) -> Floats:
    names = labels.names[1:]
    ranks = _natural_ranks(names, len(names))
    if any(":" in name for name in names[:5]):
        durations = np.array(list(map(_seconds, names)))
        if not np.isnan(durations).any():  # In natural order, 1-00:00:00 would come before 02:00:00.
            ranks = durations
    result: Floats = np.r_[np.nan, ranks][labels.codes]
    return result


def _seconds(text: str) -> float:
    try:
        return spelling.number(text, ".")
    except spelling.BadCell:
        return math.inf if text[:1].isalpha() and ":" not in text else math.nan  # Such as UNLIMITED.


@cached_per_object
def name_ranks(log: JobLog) -> Floats:
    return _natural_ranks(log.names(), len(log)) if np.isnan(log.numbers).any() else log.numbers


def _natural_ranks(names: Iterable[str], count: int) -> Floats:
    remaining = iter(names)
    keys: list[NDArray[Any]] = [np.empty(0, "S1")]
    while batch := list(islice(remaining, _BATCH_SIZE)):
        texts = (natural_key.__wrapped__(name[:_MAX_SORT_KEY_LENGTH])[0] for name in batch)
        keys.append(np.array([text.encode()[:_MAX_SORT_KEY_LENGTH] for text in texts]))
    ranks = np.empty(count)
    ranks[np.argsort(np.concatenate(keys), kind="stable")] = np.arange(count)
    return ranks
