"""The Standard Workload Format: 18 numbers for each job, with -1 for unknown."""

import re

import numpy as np

from tbdesk.features.jobs.formats.tables.recognition import SWF_FIELDS
from tbdesk.features.jobs.formats.tables.requests import cpus_of, time_limits_of
from tbdesk.features.jobs.model import JobLog, LogColumn, NumberColumn
from tbdesk.formats.lines.columns import Floats
from tbdesk.formats.lines.decimals import number_rows
from tbdesk.formats.lines.layout import folded
from tbdesk.formats.lines.parser import Columns, Head, Lines
from tbdesk.model.categories import CategoryColumn
from tbdesk.model.clock import Clock
from tbdesk.model.text import counted

_FIELDS = {"number": 0, "submit": 1, "wait": 2, "run": 3, "status": 10, "user": 11, "program": 13}
_OTHER_FIELDS = {
    "Processors": 4,
    "CPU time": 5,
    "Memory used": 6,
    "Processors req": 7,
    "Requested time": 8,
    "Memory req": 9,
    "Group": 12,
    "Queue": 14,
    "Partition": 15,
    "Preceding job": 16,
    "Think time": 17,
}
_LABELLED = ("Group", "Queue", "Partition")
_STATES = {0: "FAILED", 1: "COMPLETED", 2: "PARTIAL", 3: "PARTIAL, COMPLETED", 4: "PARTIAL, FAILED", 5: "CANCELLED"}


class SwfParser:
    def __init__(self, head: Head) -> None:
        self._path = head.path
        start = re.search(r"^; *UnixStartTime: *([0-9]{1,11})\b", head.text, re.MULTILINE | re.IGNORECASE)
        self._origin = float(start[1]) if start else 0.0
        size = re.search(r"^; *MaxProcs: *([1-9][0-9]{0,7})\b", head.text, re.MULTILINE | re.IGNORECASE)
        self._processors = float(size[1]) if size else None

    def parse(self, lines: Lines) -> Columns:
        cells, counts, other_lines = number_rows(lines, SWF_FIELDS)
        for index in np.flatnonzero((counts != SWF_FIELDS) & (counts != 0)).tolist():
            if not other_lines.get(index, "").lstrip(' \t"').startswith((";", "```")):
                lines.skip(lines.first + index, f"is not {SWF_FIELDS} numbers")
        rows = cells[counts == SWF_FIELDS]
        fields = _FIELDS | _OTHER_FIELDS
        return {name: np.where(rows[:, field] < 0, np.nan, rows[:, field] + 0.0) for name, field in fields.items()}

    def build(self, columns: Columns, problems: list[str]) -> JobLog:
        # A job that was swapped out has a line for each part, besides the line for the whole job.
        is_part = np.isin(columns["status"], (2, 3, 4))
        dropped = 0
        if is_part.any():
            keep = ~(is_part & np.isin(columns["number"], columns["number"][~is_part]))
            columns = {name: column[keep] for name, column in columns.items()}
            dropped = int(np.count_nonzero(~keep))
        parts = counted(dropped, "line for a part of a job", "lines for parts of jobs")
        submit = columns["submit"] + self._origin
        start = submit + columns["wait"]
        is_numbered = (columns["number"] % 1 == 0) & (columns["number"] < 1e15)
        end = start + columns["run"]
        others = _other_columns(columns)
        return JobLog(
            self._path,
            Clock.UTC if self._origin else Clock.RELATIVE,
            np.where(is_numbered, np.array(None), "?"),
            np.where(is_numbered, columns["number"], np.nan),
            submit,
            start,
            end,
            user=_labels(columns["user"], {}),
            state=_labels(columns["status"], _STATES),
            model=_labels(columns["program"], {}),
            details=(f"left out {parts}, as each of those jobs also has a line for the whole",) if dropped else (),
            columns=others,
            cpus=cpus_of(others, "."),
            time_limits=time_limits_of(others, ".", start, end)[0],
            cpu_capacity=self._processors,
        )


def _other_columns(columns: Columns) -> dict[str, LogColumn]:
    others = {}
    for title in _OTHER_FIELDS:
        if not np.isnan(values := columns[title]).all():
            labels = _labels(values, {}) if title in _LABELLED else None
            others[folded(title)] = LogColumn(title, labels or NumberColumn(values))
    return others


def _labels(values: Floats, names: dict[int, str]) -> CategoryColumn | None:
    if not len(distinct := np.unique(values[~np.isnan(values)])):
        return None
    codes = np.where(np.isnan(values), 0, distinct.searchsorted(values) + 1).astype(np.int32)
    return CategoryColumn(codes, ("", *(names.get(value, f"{value:.15g}") for value in distinct.tolist())))
