"""Reads the Parquet files of a claim in turns, a row group at a time."""

from collections import Counter, deque

import pyarrow.parquet as pq

from tbdesk.formats.growing import GrowingSegment
from tbdesk.formats.interface import ClaimedFile, ReadTask, Update
from tbdesk.formats.parquet.columns import NotScalars, ScalarColumns, TagPoints
from tbdesk.formats.parquet.partitions import FULL_NAME_KEY, MARKER, run_of
from tbdesk.formats.parquet.row_groups import READ_ERRORS, ParquetChunk, RowGroupPage, ScalarFile
from tbdesk.model.problem import Note, Problem, reason
from tbdesk.model.run import RunPart
from tbdesk.model.text import counted, encodable, natural_key
from tbdesk.storage import headroom, volumes
from tbdesk.storage.errors import Unreachable

MAX_RUNS = 100_000
MAX_TAGS = 100_000
_MAX_DAMAGED_GROUPS = 100
_MAX_ROWS_PER_BYTE = 1000
_ROWS_IN_ANY_FILE = 1 << 20


class _ParquetProgress:
    """How far a file has been read."""

    def __init__(self, file: ScalarFile) -> None:
        self.file = file
        self.next_group = 0
        self.damaged_groups = 0
        self.rows = 0


class _ParquetReading:
    """One reading of all the files. A run's points form one launch, so no point is taken to supersede another."""

    def __init__(self, files: tuple[ClaimedFile, ...], is_dataset: bool) -> None:
        self.files = files
        data_files = [file for file in files if not (is_dataset and file.name == MARKER)]
        self.waiting = deque(sorted(data_files, key=lambda file: natural_key(file.name)))
        self.runs: dict[str, GrowingSegment] = {}
        self.changed: set[str] = set()
        self.problems: dict[Problem, None] = {}
        self.position = 0
        self._is_dataset = is_dataset
        self._size = sum(file.status.size for file in files)
        self._done = 0
        self._current: _ParquetProgress | None = None
        self._tags: set[str] = set()
        self._notes: dict[str, str] = {}
        """The first file that each note applies to. The files of a dataset would all repeat it."""
        self._superseded: Counter[str] = Counter()

    def advance(self, task: ReadTask) -> None:
        while self.waiting:
            file = self.waiting[0]
            try:
                if not self._read_file(file, task):
                    return
            except (Unreachable, MemoryError):
                raise
            except NotScalars as error:
                self._add_problem(file, f"{'the rest is' if self._current else 'is'} not read: {error}")
            except READ_ERRORS as error:
                # The files of a dataset that was just replaced stay listed for a while.
                if not (self._is_dataset and isinstance(error, FileNotFoundError)):
                    self._add_problem(file, f"cannot be read as Parquet: {_cause(error)}")
            self._end_file(file)
            if task.should_pause():
                return

    def notes(self) -> tuple[Note, ...]:
        notes = [Note(path, message) for message, path in self._notes.items()]
        if self._superseded:
            rows = counted(self._superseded.total(), "row")
            others = len(self._superseded) - 1
            where = f", here and in {counted(others, 'more file')}" if others else ""
            notes.append(Note(next(iter(self._superseded)), f"left out {rows} marked as superseded{where}"))
        return tuple(notes)

    def _read_file(self, file: ClaimedFile, task: ReadTask) -> bool:
        """Returns whether the file has been read to its end."""
        with volumes.open_file(file.path) as stream:
            if self._current is None:
                self._current = self._begin_file(file, pq.ParquetFile(stream))
            current = self._current
            parquet = current.file.reader(stream)
            groups = current.file.metadata.num_row_groups
            while current.next_group < groups:
                self._read_group(file, current, parquet, task)
                current.next_group += 1
                self.position = self._done + file.status.size * current.next_group // groups
                if current.next_group < groups and task.should_pause():
                    return False
        return True

    def _begin_file(self, file: ClaimedFile, parquet: pq.ParquetFile) -> _ParquetProgress:
        schema = parquet.schema_arrow
        run = "."
        if self._is_dataset:
            full_name = (schema.metadata or {}).get(FULL_NAME_KEY, b"").decode(errors="replace")
            run = full_name or encodable(run_of(file.name.partition("/")[0]))
        return _ParquetProgress(ScalarFile(file.path, parquet.metadata, ScalarColumns(schema, run)))

    def _read_group(
        self, file: ClaimedFile, current: _ParquetProgress, parquet: pq.ParquetFile, task: ReadTask
    ) -> None:
        page = RowGroupPage(current.file, current.next_group)
        try:
            for batch in current.file.batches(parquet, current.next_group):
                task.report(self.position, self._size + 1)  # Shows that a long row group is not a hang.
                headroom.require()
                for points in current.file.columns.points_in(batch):
                    self._add(file, points, page.add(points))
                current.rows += batch.num_rows
                if current.rows > _ROWS_IN_ANY_FILE + _MAX_ROWS_PER_BYTE * file.status.size:
                    raise NotScalars(f"it has over {_MAX_ROWS_PER_BYTE:,} rows for each of its bytes")
        except (Unreachable, MemoryError):
            raise
        except READ_ERRORS as error:
            place = f"row group {current.next_group + 1:,} of {current.file.metadata.num_row_groups:,}"
            current.damaged_groups += 1
            if current.damaged_groups <= _MAX_DAMAGED_GROUPS:
                self._add_problem(file, f"the rest of {place} is left out: {_cause(error)}")
        finally:
            page.finish()

    def _add(self, file: ClaimedFile, points: TagPoints, chunk: ParquetChunk | None) -> None:
        run = "" if points.run == "." else points.run
        if run not in self.runs and len(self.runs) == MAX_RUNS:
            self._add_problem(file, f"only the first {MAX_RUNS:,} runs were read")
        elif points.tag not in self._tags and len(self._tags) == MAX_TAGS:
            self._add_problem(file, f"only the first {MAX_TAGS:,} tags were read")
        else:
            if run not in self.runs:
                self.runs[run] = GrowingSegment(file.path)
                if run and ("\\" in run or not {"", ".", ".."}.isdisjoint(run.split("/"))):
                    self._notes.setdefault("some runs are renamed, as their names are not plain paths", file.path)
            self._tags.add(points.tag)
            if chunk:
                self.runs[run].append_chunk(points.tag, chunk)
            else:
                self.runs[run].append(points.tag, points.steps, points.times, points.values)
            self.changed.add(run)

    def _end_file(self, file: ClaimedFile) -> None:
        if current := self._current:
            for message in current.file.columns.notes:
                self._notes.setdefault(message, file.path)
            if current.file.columns.superseded:
                self._superseded[file.path] = current.file.columns.superseded
            if rows := current.file.columns.incomplete:
                self._add_problem(file, f"left out {counted(rows, 'row')} without a run, a tag or a step")
            if (more := current.damaged_groups - _MAX_DAMAGED_GROUPS) > 0:
                self._add_problem(file, f"{counted(more, 'more row group')} could not be read")
        self._current = None
        self.waiting.popleft()
        self.position = self._done = self._done + file.status.size

    def _add_problem(self, file: ClaimedFile, message: str) -> None:
        self.problems[Problem(file.path, message)] = None


class ParquetCursor:
    """Parquet files are replaced, never appended to, so after any change all are read again."""

    def __init__(self, is_dataset: bool) -> None:
        self._is_dataset = is_dataset
        self._reading: _ParquetReading | None = None
        self._shown: set[str] = set()
        self._has_finished = False

    def read(self, task: ReadTask) -> Update:
        if self._reading is None or self._reading.files != task.files:
            self._reading = _ParquetReading(task.files, self._is_dataset)
        reading = self._reading
        try:
            reading.advance(task)
        except BaseException:
            self._reading = None  # It may have taken a part of a row group.
            raise
        update = Update(problems=tuple(reading.problems), caught_up=not reading.waiting, position=reading.position)
        if reading.waiting and self._has_finished:
            return update  # The old points stay until the new ones are complete.
        changed = {run: RunPart("parquet", (reading.runs[run].segment(),)) for run in reading.changed}
        removed = tuple(self._shown - reading.runs.keys())
        reading.changed, self._shown = set(), set(reading.runs)
        self._has_finished = not reading.waiting
        return update._replace(changed=changed, removed=removed, notes=reading.notes())


def _cause(error: Exception) -> str:
    return " ".join(reason(error).split()).rstrip(".")
