"""Says what was assumed or left out when a table of jobs, a GPU log or a memory snapshot was read."""

from collections.abc import Callable, Collection, Sequence

from tbdesk.features.jobs.model import GpuLog, JobLog
from tbdesk.formats.lines.parser import quoted
from tbdesk.formats.single_file import FileReader, FileReading
from tbdesk.model.memory_snapshots import MemorySnapshot
from tbdesk.model.problem import Note
from tbdesk.model.text import listed
from tbdesk.storage.listing import Status

MAX_NAMED_COLUMNS = 30


class ReaderWithNotes:
    """Adds the notes of a log to its reading."""

    def __init__(self, reader: FileReader) -> None:
        self._reader = reader

    def read(self, status: Status, should_pause: Callable[[], bool]) -> FileReading:
        reading = self._reader.read(status, should_pause)
        log = reading.contents
        if isinstance(log, MemorySnapshot):
            messages = log.notes
        elif isinstance(log, JobLog | GpuLog):
            messages = (log.note[:1].lower() + log.note[1:], *log.details)
        else:
            return reading
        return reading._replace(notes=tuple(Note(log.path, message) for message in messages if message))


def unused_columns_note(names: Sequence[str], used: Collection[int | None]) -> str:
    """Returns an empty text if every named column is used."""
    unused = [quoted(name) for index, name in enumerate(names) if name and index not in used]
    names = listed(unused, MAX_NAMED_COLUMNS)
    return f"these columns are not shown, as no chart or figure uses them: {names}" if unused else ""
