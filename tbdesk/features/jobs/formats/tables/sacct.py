"""Slurm's accounting export: a table of jobs that also has rows for their steps and earlier attempts."""

from itertools import compress

import numpy as np

from tbdesk.features.jobs.formats.tables.recognition import JobTable
from tbdesk.features.jobs.formats.tables.table import JobTableParser
from tbdesk.features.jobs.model import JobLog
from tbdesk.formats.lines.parser import Columns, Lines
from tbdesk.formats.lines.splitting import split
from tbdesk.model.answers import ColumnRole, UnreadFile

_LONG_STATES = ("CANCELLED", "COMPLETED", "OUT_OF_MEMORY", "NODE_FAIL", "PREEMPTED", "SUSPENDED", "BOOT_FAIL")
_STEP_NAMES = ("batch", "extern", "interactive")


class SacctParser(JobTableParser):
    def __init__(self, table: JobTable) -> None:
        super().__init__(table)
        self._jobs: dict[str, int] = {}
        self._id_column = next((self.keys.index(key) for key in ("jobid", "jobidraw") if key in self.keys), None)
        self._owner_column = next((self.keys.index(key) for key in ("user", "partition") if key in self.keys), None)

    @staticmethod
    def state_of(cell: str) -> str:
        word = cell.upper().partition(" ")[0]
        if not word.endswith("+"):
            return word
        return next((state for state in _LONG_STATES if state.startswith(word[:-1])), word)

    def parse(self, lines: Lines) -> Columns:
        cells = split(lines, self.table.layout)

        def texts(index: int | None, default: str) -> list[str]:
            return [default] * len(cells.numbers) if index is None else cells.column(index).texts_at(slice(None))

        # If the id is missing or truncated, only the name shows that a row is a step, and attempts cannot be matched.
        ids = texts(self._id_column, "+")
        is_job = ["." not in job_id for job_id in ids]
        if "jobname" in self.keys and any(job_id.endswith("+") for job_id in ids):
            names = texts(self.keys.index("jobname"), "")
            is_job = [
                "." not in job_id and not (job_id.endswith("+") and name in _STEP_NAMES)
                for job_id, name in zip(ids, names, strict=True)
            ]
        if self._id_column is None:
            is_job = [job and bool(owner) for job, owner in zip(is_job, texts(self._owner_column, "?"), strict=True)]
        if "cluster" in self.keys:  # Each cluster numbers its jobs separately.
            ids = [
                f"{cluster} {job_id}" if job_id else ""
                for cluster, job_id in zip(texts(self.keys.index("cluster"), ""), ids, strict=True)
            ]
        cells = cells.only(np.array(is_job, np.bool_))
        rows = zip(compress(ids, is_job), cells.numbers.tolist(), strict=True)
        keys = (f"line {line}" if job_id.endswith("+") or not job_id else job_id for job_id, line in rows)
        jobs = np.array([self._jobs.setdefault(key, len(self._jobs)) for key in keys], np.intp)
        has_owner = np.array(list(map(bool, texts(self._owner_column, "?"))), np.bool_)
        return self.columns(lines, cells, {"job": jobs, "has_owner": has_owner})

    def build(self, columns: Columns, problems: list[str]) -> JobLog | UnreadFile:
        # A job's last row counts. Steps have no owner, which identifies them if a spreadsheet turned 42.0 into 42.
        rows = np.arange(len(columns["job"]))
        ranked = np.lexsort((np.where(columns["has_owner"], rows, -1), columns["job"]))
        last = ranked[np.diff(columns["job"][ranked], append=-1) != 0]
        columns = {name: column[last] for name, column in columns.items()}
        if self.infers_start:
            columns["start"] = columns["end"] - columns["duration"]
        ended = columns["end"] if ColumnRole.END in self.roles else columns["start"] + columns["duration"]
        columns["start"][self.is_state(columns, ("CANCELLED",)) & (columns["start"] == ended)] = np.nan
        return super().build(columns, problems)
