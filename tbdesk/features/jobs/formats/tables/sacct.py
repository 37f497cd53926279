"""Slurm's accounting export: a table of jobs that also has rows for their steps and earlier attempts."""

from dataclasses import replace
from itertools import compress

import numpy as np

from tbdesk.features.jobs.formats.tables.arrays import arrays_note
from tbdesk.features.jobs.formats.tables.line_breaks import RowJoiner
from tbdesk.features.jobs.formats.tables.recognition import JobTable
from tbdesk.features.jobs.formats.tables.steps import StepFinder, cells_where, steps_of_the_job_above
from tbdesk.features.jobs.formats.tables.table import JobTableParser
from tbdesk.features.jobs.model import JobLog
from tbdesk.formats.lines.parser import Columns, Lines
from tbdesk.formats.lines.splitting import split
from tbdesk.model.answers import ColumnRole, UnreadFile
from tbdesk.model.text import counted, listed

_LONG_STATES = (
    *("CANCELLED", "COMPLETED", "OUT_OF_MEMORY", "NODE_FAIL"),
    *("PREEMPTED", "SUSPENDED", "BOOT_FAIL", "DEADLINE"),
)
# When a job ends in one of these states while it waits, Slurm sets both its start and its end to that moment.
_ENDED_WHILE_WAITING = ("CANCELLED", "DEADLINE")
_MAX_NAMED_LINES = 5


class SacctParser(JobTableParser):
    def __init__(self, table: JobTable) -> None:
        super().__init__(table)
        self._jobs: dict[str, int] = {}
        self._joiner = RowJoiner(table.layout)
        self._steps = StepFinder(self.keys, table.sample)

    @staticmethod
    def state_of(cell: str) -> str:
        word = cell.upper().partition(" ")[0]
        if not word.endswith("+"):
            return word
        return next((state for state in _LONG_STATES if state.startswith(word[:-1])), word)

    def parse(self, lines: Lines) -> Columns:
        lines, joined_lines = self._joiner.joined_lines(lines)
        cells = split(lines, self.table.layout)
        has_step_id = self._steps.has_step_id(cells)
        cells = cells.only(~has_step_id)
        steps = self._steps.find_unclear(cells)
        is_job = ~steps.is_step
        cells = cells.only(is_job)
        ids = list(compress(steps.ids, is_job.tolist()))
        array_ids = [job_id for job_id in ids if "[" in job_id]
        if "cluster" in self.keys:  # Each cluster numbers its jobs separately.
            clusters = cells.column(self.keys.index("cluster")).texts_at(slice(None))
            ids = [f"{cluster} {job_id}" if job_id else "" for cluster, job_id in zip(clusters, ids, strict=True)]
        # Attempts cannot be matched if the id is cut or missing.
        rows = zip(ids, cells.numbers.tolist(), strict=True)
        keys = (f"line {line}" if job_id.endswith("+") or not job_id else job_id for job_id, line in rows)
        by_row: Columns = {
            "job": np.array([self._jobs.setdefault(key, len(self._jobs)) for key in keys], np.intp),
            "has_owner": steps.has_owner[is_job],
            "may_be_step": steps.possible[is_job],
            "has_no_nodes": np.zeros(len(ids), np.bool_),
        }
        if "nodelist" in self.keys:
            by_row["has_no_nodes"] = cells_where(cells.column(self.keys.index("nodelist")), _is_none_assigned)
        # These last columns are only for the notes, and do not have a value for each row.
        return self.columns(lines, cells, by_row) | {
            "joined_lines": np.array(joined_lines, np.intp),
            "array_ids": np.array(array_ids, object),
            "steps_by_id": np.array([np.count_nonzero(has_step_id)]),
            "assumed_steps": np.array([np.count_nonzero(steps.is_step)]),
        }

    def build(self, columns: Columns, problems: list[str]) -> JobLog | UnreadFile:
        columns = dict(columns)
        joined_lines, array_ids = (columns.pop(name).tolist() for name in ("joined_lines", "array_ids"))
        steps_by_id, assumed_steps = (int(columns.pop(name).sum()) for name in ("steps_by_id", "assumed_steps"))
        if self._steps.id_columns and ColumnRole.ID in self.roles and columns["may_be_step"].any():
            is_step = steps_of_the_job_above(columns, columns["may_be_step"])
            columns = {name: column[~is_step] for name, column in columns.items()}
            assumed_steps += int(np.count_nonzero(is_step))
        # A job's last row counts. Steps have no owner, which identifies them if a spreadsheet turned 42.0 into 42.
        rows = np.arange(len(columns["job"]))
        ranked = np.lexsort((np.where(columns["has_owner"], rows, -1), columns["job"]))
        last = ranked[np.diff(columns["job"][ranked], append=-1) != 0]
        columns = {name: column[last] for name, column in columns.items()}
        if self.infers_start:
            columns["start"] = columns["end"] - columns["duration"]
        never_started = self._clear_false_starts(columns)
        log = super().build(columns, problems)
        if isinstance(log, UnreadFile):
            return log
        steps_note = self._unclear_steps_note(assumed_steps, int(np.count_nonzero(columns["may_be_step"])))
        warnings = (log.note, steps_note, arrays_note(list(dict.fromkeys(array_ids))))
        details = _details(steps_by_id, len(rows) - len(last), never_started, joined_lines)
        return replace(log, note=". ".join(filter(None, warnings)), details=(*details, *log.details))

    def _clear_false_starts(self, columns: Columns) -> int:
        """Removes the start of each job that ended while it waited, and returns the number of such jobs."""
        ended = columns["end"] if ColumnRole.END in self.roles else columns["start"] + columns["duration"]
        may_not_have_run = self.is_state(columns, _ENDED_WHILE_WAITING) | columns["has_no_nodes"]
        never_started = may_not_have_run & (columns["start"] == ended)
        columns["start"][never_started] = np.nan
        return int(np.count_nonzero(never_started))

    def _unclear_steps_note(self, left_out: int, kept: int) -> str:
        sentences = []
        if left_out:
            rows = counted(left_out, "row looks like a job step and was", "rows look like job steps and were")
            sentences.append(f"{rows} left out")
        if kept:
            sentences.append(counted(kept, "job may be only a step of a job", "jobs may be only steps of jobs"))
        if sentences and self._steps.id_columns:
            sentences.append("The ids are cut off; export with --parsable2 to be sure")
        elif sentences:
            sentences.append("There are no ids; export JobID too to be sure")
        return ". ".join(sentences)


def _is_none_assigned(nodes: str) -> bool:
    return nodes.startswith("None ")  # The whole text is "None assigned", but it may be cut.


def _details(steps: int, repeats: int, never_started: int, joined_lines: list[int]) -> list[str]:
    notes = []
    if steps:
        notes.append(f"left out {counted(steps, 'row')} of job steps, as a step is a part of a job")
    if repeats:
        notes.append(f"left out {counted(repeats, 'row')} with a repeated job id; the last row of each job is used")
    if never_started:
        notes.append(
            f"assumed that {counted(never_started, 'job')} with Start = End never started, "
            "as Slurm records a job like that if it is cancelled, is refused or misses its deadline while it waits"
        )
    if joined_lines:
        numbers = listed([str(number) for number in joined_lines], _MAX_NAMED_LINES)
        place = f"line {numbers}" if len(joined_lines) == 1 else f"lines {numbers}"
        notes.append(f"joined the lines of {counted(len(joined_lines), 'row')} with line breaks in a text, at {place}")
    return notes
