"""Tells the rows of jobs from the rows of their steps, also where sacct has cut the ids or printed none."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.features.jobs.formats.tables.arrays import without_task_list
from tbdesk.formats.lines.cells import CellColumn, Cells
from tbdesk.formats.lines.parser import Columns

Mask = NDArray[np.bool_]
_STEP_NAMES = ("batch", "extern", "interactive", "interacti+")
_OWNER_COLUMNS = ("user", "partition", "uid", "group")  # sacct leaves these empty for a step.


class UnclearSteps(NamedTuple):
    ids: list[str]
    """An id ends in + if it is cut or missing."""
    is_step: Mask
    possible: Mask
    """Only the job above such a row can show whether it is a step."""
    has_owner: Mask


class StepFinder:
    def __init__(self, keys: Sequence[str], sample: Sequence[Sequence[str]]) -> None:
        self._keys = keys
        self.id_columns = [keys.index(key) for key in ("jobid", "jobidraw") if key in keys]
        owners = (keys.index(key) for key in _OWNER_COLUMNS if key in keys)
        # A column that was emptied for privacy says nothing about steps.
        self._owner_column = next((index for index in owners if any(row[index] for row in sample)), None)

    def has_step_id(self, cells: Cells) -> Mask:
        is_step = np.zeros(len(cells.numbers), np.bool_)
        for index in self.id_columns:
            has_dot = _has_character(cells, index, b".")
            if has_dot.any():
                rows = np.flatnonzero(has_dot & _has_character(cells, index, b"["))
                has_dot[rows] = ["." in without_task_list(job_id) for job_id in cells.column(index).texts_at(rows)]
            is_step |= has_dot
        return is_step

    def find_unclear(self, cells: Cells) -> UnclearSteps:
        """Takes the rows that do not have the id of a step."""
        count = len(cells.numbers)
        ids = cells.column(self.id_columns[0]).texts_at(slice(None)) if self.id_columns else ["+"] * count
        has_owner = np.ones(count, np.bool_)
        if self._owner_column is not None:
            has_owner = cells_where(cells.column(self._owner_column), bool)
        none = np.zeros(count, np.bool_)
        if "+\n" not in "\n".join([*ids, ""]):
            return UnclearSteps(ids, none, none, has_owner)
        for index in self.id_columns[1:]:  # JobIDRaw is shorter than JobID, so it is less often cut.
            pairs = zip(ids, cells.column(index).texts_at(slice(None)), strict=True)
            ids = [raw if job_id.endswith("+") and "[" not in job_id else job_id for job_id, raw in pairs]
        is_unclear = np.array([job_id.endswith("+") for job_id in ids], np.bool_)
        if self.id_columns:
            is_unclear &= self._starts_when_submitted(cells)
        if self._owner_column is not None:
            return UnclearSteps(ids, is_unclear & ~has_owner, none, has_owner)
        is_step = none
        if "jobname" in self._keys:
            is_step = is_unclear & cells_where(cells.column(self._keys.index("jobname")), _STEP_NAMES.__contains__)
        return UnclearSteps(ids, is_step, is_unclear & ~is_step & self._starts_when_submitted(cells), has_owner)

    def _starts_when_submitted(self, cells: Cells) -> Mask:
        """sacct prints a step's start as its submit time."""
        if "submit" not in self._keys or "start" not in self._keys:
            return np.ones(len(cells.numbers), np.bool_)
        submits, starts = (cells.column(self._keys.index(key)).texts_at(slice(None)) for key in ("submit", "start"))
        return np.array([submit == start for submit, start in zip(submits, starts, strict=True)], np.bool_)


def _has_character(cells: Cells, column: int, character: bytes) -> Mask:
    """This searches the bytes, as making a text of every cell takes several times as long."""
    if character not in cells.data:
        return np.zeros(len(cells.numbers), np.bool_)
    places = np.flatnonzero(np.frombuffer(cells.data, np.uint8) == ord(character))
    before_start, before_end = places.searchsorted(cells.bounds[:, column].T)
    has_character: Mask = before_end > before_start
    return has_character


def cells_where(column: CellColumn, test: Callable[[str], bool]) -> Mask:
    texts, indices = column.distinct()
    return np.array([test(text) for text in texts], np.bool_)[indices]


def steps_of_the_job_above(columns: Columns, possible: Mask) -> Mask:
    """A step follows its job, begins with its id, and starts while the job runs.

    The next task of the same array may do all that too, but it has the job's own name and submit time.
    """
    is_step = np.zeros(len(possible), np.bool_)
    submit, start, end, title = (columns[name] for name in ("submit", "start", "end", "title"))
    job = 0
    for row in np.flatnonzero(possible).tolist():
        if row == 0:
            continue
        if not is_step[row - 1]:
            job = row - 1
        job_id = columns["name"][job] or f"{columns['number'][job]:.0f}"
        has_same_id = job_id.startswith(str(columns["name"][row]).removesuffix("+"))
        is_during_job = start[job] <= start[row] and not start[row] > end[job]  # A running job's end is NaN.
        is_next_task = title[row] == title[job] and submit[row] == submit[job]
        is_step[row] = has_same_id and is_during_job and not is_next_task
    return is_step
