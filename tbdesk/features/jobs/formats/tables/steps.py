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


class StepRows(NamedTuple):
    ids: list[str]
    """An id ends in + if it is cut or missing."""
    by_id: Mask
    by_other_columns: Mask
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

    def find(self, cells: Cells) -> StepRows:
        count = len(cells.numbers)
        ids = cells.column(self.id_columns[0]).texts_at(slice(None)) if self.id_columns else ["+"] * count
        for index in self.id_columns[1:]:  # JobIDRaw is shorter than JobID, so it is less often cut.
            pairs = zip(ids, cells.column(index).texts_at(slice(None)), strict=True)
            ids = [raw if job_id.endswith("+") and "." not in job_id else job_id for job_id, raw in pairs]
        by_id = np.array(["." in job_id for job_id in ids], np.bool_)
        all_ids = "\n".join([*ids, ""])
        if "[" in all_ids:
            for row in [row for row, job_id in enumerate(ids) if "[" in job_id]:
                by_id[row] = "." in without_task_list(ids[row])
        has_owner = np.ones(count, np.bool_)
        if self._owner_column is not None:
            has_owner = cells_where(cells.column(self._owner_column), bool)
        none = np.zeros(count, np.bool_)
        if "+\n" not in all_ids:
            return StepRows(ids, by_id, none, none, has_owner)
        is_unclear = np.array([job_id.endswith("+") for job_id in ids], np.bool_) & ~by_id
        starts_at_once = self._starts_when_submitted(cells)
        if self.id_columns:
            is_unclear &= starts_at_once
        if self._owner_column is not None:
            return StepRows(ids, by_id, is_unclear & ~has_owner, none, has_owner)
        by_name = none
        if "jobname" in self._keys:
            by_name = is_unclear & cells_where(cells.column(self._keys.index("jobname")), _STEP_NAMES.__contains__)
        return StepRows(ids, by_id, by_name, is_unclear & starts_at_once & ~by_name, has_owner)

    def _starts_when_submitted(self, cells: Cells) -> Mask:
        """sacct prints a step's start as its submit time."""
        if "submit" not in self._keys or "start" not in self._keys:
            return np.ones(len(cells.numbers), np.bool_)
        submits, starts = (cells.column(self._keys.index(key)).texts_at(slice(None)) for key in ("submit", "start"))
        return np.array([submit == start for submit, start in zip(submits, starts, strict=True)], np.bool_)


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
