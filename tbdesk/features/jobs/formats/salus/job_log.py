"""The job log: a line whenever a job is queued, started or finished."""

import numpy as np

from tbdesk.features.jobs.formats.salus.grammar import EVENT
from tbdesk.features.jobs.model import JobLog
from tbdesk.formats.lines.cells import CellColumn
from tbdesk.formats.lines.columns import CategoryEncoder, TimeReader
from tbdesk.formats.lines.parser import Columns, Lines
from tbdesk.model.categories import CategoryColumn
from tbdesk.model.clock import Clock

_KINDS = {"queued": 0, "started": 1, "finished": 2}


class JobLogParser:
    def __init__(self, path: str) -> None:
        self._path = path
        self._jobs: dict[str, int] = {}
        self._models = CategoryEncoder()
        self._times = TimeReader(["2000-01-01 00:00:00"], ".", None)

    def parse(self, lines: Lines) -> Columns:
        rows: list[tuple[int, str, str, str]] = []
        for number, line in enumerate(lines.text.split("\n"), lines.first):
            if (match := EVENT.match(line)) and not (number == lines.cut and self._is_cut(match[2], match[3], rows)):
                rows.append((number, match[1], match[2], match[3]))
            elif line.strip(" \t,;`"):
                lines.skip(number, "is not a Queued, Started or Finished line")
        times, flaws = self._times.read(CellColumn.of([row[1] for row in rows]))
        for index in flaws:
            lines.skip(rows[index][0], "has an impossible date")
        names = [row[3] for row in rows]
        jobs = self._jobs
        columns: Columns = {
            "time": times,
            "kind": np.array([_KINDS[row[2].lower()] for row in rows], np.int8),
            "job": np.array([jobs.setdefault(name, len(jobs)) for name in names], np.intp),
            "number": np.array([float(name.rpartition(".")[2]) for name in names]),
            "model": self._models.codes(CellColumn.of([name.partition(".")[0] for name in names])),
        }
        return {name: column[~np.isnan(times)] for name, column in columns.items()}

    def _is_cut(self, kind: str, name: str, rows: list[tuple[int, str, str, str]]) -> bool:
        """A last line that lost digits of its job number names a job that was never queued, or reuses a number."""
        earlier_names = [*self._jobs, *(row[3] for row in rows)]
        if name in earlier_names:
            return False
        return kind.lower() != "queued" or any(other.endswith(name[name.rindex(".") :]) for other in earlier_names)

    def build(self, columns: Columns, problems: list[str]) -> JobLog:
        jobs, firsts, rows = np.unique(columns["job"], return_index=True, return_inverse=True)
        times = np.full((3, len(jobs)), np.nan)
        # If an event repeats, the first one counts.
        _, first_events = np.unique(rows * 3 + columns["kind"], return_index=True)
        times[columns["kind"][first_events], rows[first_events]] = columns["time"][first_events]
        states = np.where(np.isnan(times[2]), np.where(np.isnan(times[1]), 1, 2), 3).astype(np.int32)
        return JobLog(
            self._path,
            Clock.LOCAL,
            np.array(list(self._jobs), object)[jobs],
            columns["number"][firsts],
            times[0],
            times[1],
            times[2],
            state=CategoryColumn(states, ("", "QUEUED", "RUNNING", "FINISHED")),
            model=self._models.labels(columns["model"][firsts]),
            is_salus=True,
        )
