"""Finds each job's CPUs and time limit among the other columns of its log."""

import math
from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from tbdesk.features.jobs.formats.tables.resources import cpus_in
from tbdesk.features.jobs.model import LogColumn, NumberColumn
from tbdesk.formats.lines import spelling
from tbdesk.formats.lines.parser import quoted
from tbdesk.series.reduction import Floats

# The first of these columns that has a value for a job counts. Each has the size of its unit, in CPUs.
_CPU_COLUMNS = {
    **dict.fromkeys(("alloccpus", "ncpus", "alloctres", "cpunum", "numcpu", "numcpus", "cpus", "cpusalloc"), 1.0),
    **dict.fromkeys(("processors", "processorsreq", "cpusreq", "reqcpus", "reqtres"), 1.0),
    "cpumilli": 0.001,
    "plancpu": 0.01,
}
_LIMITS_IN_SECONDS = ("wallclockreq", "requestedtime", "timelimits", "timelimitseconds")
_OVERRUN_SECONDS = 120  # A scheduler lets a job run a little beyond its limit.


def cpus_of(columns: Mapping[str, LogColumn], mark: str | None) -> Floats | None:
    cpus = None
    for key, unit in _CPU_COLUMNS.items():
        if key in columns:
            values = _numbers(columns[key], cpus_in if key.endswith("tres") else partial(_number, mark))
            if unit != 1:
                values = values * unit
            if key == "plancpu" and "instnum" in columns:
                values = values * np.nan_to_num(_numbers(columns["instnum"], partial(_number, mark)), nan=1)
            cpus = values if cpus is None else np.where(np.isnan(cpus), values, cpus)
    if cpus is None or not (cpus >= 0).any():
        return None
    return np.where(cpus < 0, np.nan, cpus) if (cpus < 0).any() else cpus


def time_limits_of(
    columns: Mapping[str, LogColumn], mark: str | None, start: Floats, end: Floats
) -> tuple[Floats | None, str]:
    """Returns the limits in seconds, and a note if their unit was guessed."""
    key = next((key for key in ("timelimitraw", "timelimit", *_LIMITS_IN_SECONDS) if key in columns), None)
    if key is None:
        return None, ""
    column = columns[key]
    limits, note = _numbers(column, partial(_number, mark)), ""
    is_plain = isinstance(column.cells, NumberColumn) or not any(":" in name for name in column.cells.names)
    if key == "timelimitraw":
        limits = limits * 60
    elif key == "timelimit" and is_plain and (limits > 0).any():
        has_limit = (limits > 0) & (end >= start)
        are_minutes = 20 * np.sum(has_limit & (end - start > limits + _OVERRUN_SECONDS)) > np.sum(has_limit)
        unit = "minutes, as many jobs ran for more seconds than that" if are_minutes else "seconds"
        note = f"{quoted(column.title)} has no unit, and is read as {unit}"
        if are_minutes:
            limits = limits * 60
    return (np.where(limits > 0, limits, np.nan), note) if (limits > 0).any() else (None, "")


def _number(mark: str | None, text: str) -> float:
    try:
        if text.endswith("K"):  # sacct writes 2048 CPUs as 2K.
            return spelling.number(text[:-1], mark) * 1024
        return spelling.number(text, mark)
    except spelling.BadCell:  # Such as UNLIMITED.
        return math.nan


def _numbers(column: LogColumn, convert: Callable[[str], float]) -> Floats:
    cells = column.cells
    if isinstance(cells, NumberColumn):
        return cells.values
    values: Floats = np.array(list(map(convert, cells.names)))[cells.codes]
    return values
