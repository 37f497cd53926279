"""Groups jobs by the value of any field. Safe on any thread."""

import numpy as np

from tbdesk.charts.numbers import stamp_text
from tbdesk.features.jobs.analysis.columns import clock_of, numbers_of, texts_of
from tbdesk.features.jobs.analysis.dates import zone_of
from tbdesk.features.jobs.model import JobLog
from tbdesk.features.jobs.options import JobField
from tbdesk.model.categories import CategoryColumn
from tbdesk.model.clock import Clock


def labels_of(log: JobLog, field: str) -> CategoryColumn | None:
    """Returns None if the log lacks the field."""
    if field == JobField.JOB:
        numbers = {"": 0}
        codes = np.fromiter((numbers.setdefault(name, len(numbers)) for name in log.names()), np.int32, len(log))
        return CategoryColumn(codes, tuple(numbers))
    if (values := numbers_of(log, field)) is None:
        return texts_of(log, field)
    is_known = ~np.isnan(values)
    distinct, indices = np.unique(values[is_known], return_inverse=True)
    codes = np.zeros(len(log), np.int32)
    codes[is_known] = indices + 1
    return CategoryColumn(codes, ("", *(number_label(log, field, float(value)) for value in distinct)))


def number_label(log: JobLog, field: str, value: float) -> str:
    """A number has no separators, as it may be an id. A time is in the log's own time zone."""
    if (clock := clock_of(log, field)) is None:
        return f"{value + 0.0:.15g}"
    if clock is Clock.UTC and log.utc_offset:
        return f"{stamp_text(value + log.utc_offset, Clock.LOCAL)} {zone_of(log)}"
    return stamp_text(value, clock)
