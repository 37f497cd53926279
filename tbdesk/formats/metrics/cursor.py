"""Reads one table of metrics in turns, and gives the runs that have changed."""

from tbdesk.formats.interface import GetAnswers, ReadTask, Update
from tbdesk.formats.metrics import json_file
from tbdesk.formats.metrics.format import TRAINER_STATE, has_usual_name
from tbdesk.formats.metrics.line_file import LineFile, read_table_head
from tbdesk.formats.metrics.reading import TableReading
from tbdesk.formats.metrics.recognition import find_start, is_json
from tbdesk.formats.metrics.start import TableStart, document_start
from tbdesk.model.pausing import Pausable
from tbdesk.model.problem import Note, Problem
from tbdesk.model.run import HParams, RunPart
from tbdesk.storage.listing import Status


class MetricsCursor:
    def __init__(self, path: str, name: str, get_answers: GetAnswers) -> None:
        self._path, self._get_answers = path, get_answers
        self._is_trainer = name == TRAINER_STATE
        # Tables with the usual names are launches of one run. Any other adds the tags that the run lacks.
        self._format = "metrics" if has_usual_name(name) else f"metrics in {name}"
        self._status: Status | None = None
        """The state of the file that has been read, or that `_work` is reading."""
        self._work: Pausable[None] | None = None
        self._reading: TableReading | None = None
        self._lines: LineFile | None = None
        self._is_sample_full = False
        self._hparams: HParams = {}
        self._file_problems: list[str] = []
        self._shown_runs = {""}
        self._latest: Update | None = None
        """The result of the last turn that caught up."""

    def read(self, task: ReadTask) -> Update:
        (file,) = task.files
        if self._reading and not self._reading.follows(self._get_answers()):
            self._status = self._work = self._reading = None
        if self._work is None and (file.status != self._status or self._reading is None):
            self._work = self._catch_up(self._status, file.status)
            self._status = file.status
        try:
            for _ in self._work or ():
                if task.should_pause():
                    return self._unfinished()
        except BaseException:
            self._status = self._work = self._reading = None
            raise
        self._work = None
        update = self._update(is_finished=True)
        self._latest = update._replace(changed={}, removed=())
        return update._replace(caught_up=file.status == self._status, position=self._status.size if self._status else 0)

    def _unfinished(self) -> Update:
        """Points show while a file first loads. If it is read again, the old ones stay until the new are complete."""
        update = self._latest or self._update(is_finished=False)
        return update._replace(caught_up=False, position=self._lines.source.position if self._lines else 0)

    def _catch_up(self, before: Status | None, status: Status) -> Pausable[None]:
        has_grown = before is not None and before.size < status.size
        waits_for_line_end = False
        if self._reading and self._lines and has_grown:
            if self._lines.can_continue() and self._start_still_fits(self._reading):
                yield from self._read_lines(self._reading, self._lines, status)
                return
            waits_for_line_end = self._lines.waits_for_line_end
        elif self._lines and before is None:
            waits_for_line_end = self._lines.waits_for_line_end
        self._reading = self._lines = None
        self._file_problems = []
        if self._is_trainer:
            yield from self._read_document(status)
            return
        head, self._is_sample_full = read_table_head(self._path, self._get_answers)
        if start := find_start(head):
            self._reading = self._new_reading(start)
            self._lines = LineFile(self._path, self._reading, waits_for_line_end)
            yield from self._read_lines(self._reading, self._lines, status)
        elif is_json(head):
            yield from self._read_document(status)
        elif "\n" in head.text.strip():
            self._file_problems.append("it no longer has a header with rows of numbers below it")

    def _new_reading(self, start: TableStart) -> TableReading:
        return TableReading(self._path, start, self._get_answers(), self._read_start, self._is_trainer)

    def _read_start(self) -> TableStart | None:
        return find_start(read_table_head(self._path, self._get_answers)[0])

    def _start_still_fits(self, reading: TableReading) -> bool:
        if self._is_sample_full:
            return True
        head, self._is_sample_full = read_table_head(self._path, self._get_answers)
        start = find_start(head._replace(text=head.text[: head.text.rfind("\n") + 1]))
        return start is not None and reading.still_fits(start)

    def _read_lines(self, reading: TableReading, lines: LineFile, status: Status) -> Pausable[None]:
        yield from lines.catch_up(status.size)
        self._file_problems = [lines.source.fault] if lines.source.fault else []
        reading.drop_sample()

    def _read_document(self, status: Status) -> Pausable[None]:
        table, self._hparams = yield from json_file.read_document(
            self._path, status.size, self._is_trainer, self._file_problems
        )
        if table:
            self._reading = self._new_reading(document_start(table))
            yield from json_file.add_rows(table, self._reading)
            self._reading.drop_sample()

    def _update(self, is_finished: bool) -> Update:
        reading = self._reading
        runs = reading.table.runs if reading else None
        changed: dict[str, RunPart | None] = {}
        if reading and runs and runs.by_name:
            counts_epochs = reading.table.plan.counts_epochs
            for name in runs.changed:
                *earlier, last = (part._replace(counts_epochs=counts_epochs) for part in runs.by_name[name].segments())
                segments = (*earlier, last._replace(hparams={**self._hparams, **last.hparams}))
                changed[name] = RunPart(self._format, segments, is_whole_history=self._is_trainer)
            runs.changed = set()
            current = set(runs.by_name)
        else:
            changed[""], current = None, {""}
        removed, self._shown_runs = tuple(self._shown_runs - current), current
        problems = [*reading.table.report.problems(), *sorted(runs.problems)] if reading and runs else []
        notes = reading.notes() if reading and is_finished else []
        if is_finished and self._lines and self._lines.holds_back_a_line:
            notes.append("its last line is still being written, and will be read when it ends")
        return Update(
            changed,
            removed,
            tuple(Problem(self._path, message) for message in problems + self._file_problems),
            notes=tuple(Note(self._path, message) for message in notes),
            preview=reading.preview() if reading and is_finished and not self._is_trainer else None,
        )
