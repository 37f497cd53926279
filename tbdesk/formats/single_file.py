"""The base of the readers for which each file is one part of its folder's dataset."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from tbdesk.formats.interface import Claim, ClaimedFile, Cursor, GetAnswers, Reader, ReadTask, Update
from tbdesk.model.problem import Note, Problem
from tbdesk.storage.listing import Status


class FileReading(NamedTuple):
    """All that has been read of one file so far. All but the first field are those of an Update."""

    contents: Any
    """The same object as last time if nothing was added, or None if nothing can be shown yet."""
    problems: tuple[Problem, ...]
    position: int
    caught_up: bool
    doubtful: bool = False
    notes: tuple[Note, ...] = ()


class FileReader(Protocol):
    """Remembers its place in one file, and holds the file open only during `read`."""

    def read(self, status: Status, should_pause: Callable[[], bool]) -> FileReading:
        """Reads what is new. May raise OSError."""


class SingleFileReader(Reader):
    def open_file(self, path: str, name: str, get_answers: GetAnswers) -> FileReader:
        """Takes the real path, and the name under which the file was found."""
        raise NotImplementedError

    def unread_parts(self, files: Sequence[ClaimedFile]) -> Mapping[str, Any]:
        return {"": None}  # The dataset is listed at once, and fills in as it is read.

    def open(self, claim: Claim, get_answers: GetAnswers) -> Cursor:
        return _FileCursor(self, get_answers)


class _FileCursor:
    def __init__(self, reader: SingleFileReader, get_answers: GetAnswers) -> None:
        self._reader = reader
        self._get_answers = get_answers
        self._file_reader: FileReader | None = None
        self._contents: Any = None

    def read(self, task: ReadTask) -> Update:
        (file,) = task.files
        if self._file_reader is None:
            self._file_reader = self._reader.open_file(file.path, file.name, self._get_answers)
        reading = self._file_reader.read(file.status, task.should_pause)
        changed = {}
        if reading.contents is not self._contents:
            self._contents = reading.contents
            changed[""] = reading.contents
        return Update(
            changed, (), reading.problems, reading.caught_up, reading.position, reading.doubtful, reading.notes
        )
