"""Reads `sacct --json`. Its jobs become rows for the parser of `sacct --parsable2`, so both give the same log."""

import codecs
from collections.abc import Callable
from dataclasses import replace

from tbdesk.features.jobs.formats.sacct_json.rows import NAMES, SEPARATOR, row_of
from tbdesk.features.jobs.formats.sacct_json.scanning import MAX_SKIPPED, JobScanner
from tbdesk.features.jobs.formats.tables.recognition import JobTable, usual_roles
from tbdesk.features.jobs.formats.tables.sacct import SacctParser
from tbdesk.features.jobs.model import JobLog
from tbdesk.formats.lines.collected import CollectedColumns
from tbdesk.formats.lines.faults import MAX_LISTED
from tbdesk.formats.lines.layout import TableLayout
from tbdesk.formats.lines.parser import Lines
from tbdesk.formats.lines.source import TextSource
from tbdesk.formats.single_file import FileReading
from tbdesk.model.answers import TablePreview
from tbdesk.model.problem import Problem
from tbdesk.storage import volumes
from tbdesk.storage.listing import Status

_ROWS_PER_BATCH = 500
# The parser learns from a sample how times are written, and which columns have numbers. Here that is known.
_SAMPLE_JOB = {
    "job_id": 1,
    "allocation_nodes": 1,
    "priority": 1,
    "required": {"CPUs": 1},
    "time": dict.fromkeys(("submission", "eligible", "start", "end"), 10**9),
}


class SacctJsonFile:
    """The file is written all at once, so all of it is read again whenever it changes."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._status: Status | None = None
        self._pass: _Pass | None = None
        self._latest = FileReading(None, (), 0, caught_up=False)

    def read(self, status: Status, should_pause: Callable[[], bool]) -> FileReading:
        if status != self._status:
            self._pass = _Pass(self._path)
        if current := self._pass:
            self._status = None  # After an error, the next call starts over.
            with volumes.open_file(self._path) as file:
                while (piece := current.source.read(file, status.size)) is not None:
                    current.take(piece)
                    if should_pause():
                        self._status = status
                        return self._latest._replace(position=current.source.position, caught_up=False)
            log, messages = current.finish()
            self._latest = FileReading(log, tuple(Problem(self._path, text) for text in messages), status.size, True)
            self._status, self._pass = status, None
        return self._latest


class _Pass:
    """One reading of the file, from its start to its end."""

    def __init__(self, path: str) -> None:
        self.source = TextSource()
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._scanner = JobScanner()
        layout = TableLayout(NAMES, 0, SEPARATOR, has_quotes=False)
        preview = TablePreview(path, NAMES, (), {}, {})
        self._parser = SacctParser(JobTable(layout, usual_roles(NAMES), True, [row_of(_SAMPLE_JOB)], preview, None, ""))
        self._columns = CollectedColumns()
        self._rows: list[list[str]] = []
        self._count = 0
        self._messages: list[str] = []
        self._unlisted = 0

    def take(self, piece: bytes, is_last: bool = False) -> None:
        self._rows += map(row_of, self._scanner.jobs_in(self._decoder.decode(piece, is_last), is_last))
        self._report([f"line {line:,} {cause}" for line, cause in self._scanner.faults])
        self._scanner.faults.clear()
        if len(self._rows) >= _ROWS_PER_BATCH or is_last:
            lines = Lines("".join(SEPARATOR.join(row) + "\n" for row in self._rows).encode(), self._count + 1)
            self._columns.append(self._parser.parse(lines))
            self._report([f"job {self._rows[line - lines.first][0]} {cause}" for line, cause in sorted(lines.faults)])
            self._count += len(self._rows)
            self._rows = []

    def finish(self) -> tuple[JobLog, list[str]]:
        self.take(b"", is_last=True)
        if self._unlisted:
            self._messages.append(f"{self._unlisted:,} more jobs have problems")
        if self._scanner.has_given_up:
            self._messages.append(f"{MAX_SKIPPED:,} jobs could not be read, so the rest of the file was skipped")
        if self.source.fault:
            self._messages.append(self.source.fault)
        elif not self._scanner.has_list:
            self._messages.append("it has no list of jobs, and may be cut off")
        log = self._parser.build(self._columns.followed_by(self._parser.parse(Lines(b"", 1))), self._messages)
        assert isinstance(log, JobLog)  # The dates are never ambiguous.
        return replace(log, preview=None), self._messages

    def _report(self, messages: list[str]) -> None:
        room = MAX_LISTED - len(self._messages)
        self._messages += messages[:room]
        self._unlisted += len(messages[room:])
