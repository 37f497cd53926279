"""Counts a file's records without keeping them, to measure the speed of the readers."""

from dataclasses import dataclass, field

from tbdesk.formats.tfrecord.stream import RecordStream
from tbdesk.kernel.interface import FRAME_SIZE, Kernel
from tbdesk.model.problem import Problem, reason
from tbdesk.model.text import counted
from tbdesk.storage import volumes
from tbdesk.storage.locations import absolute, is_remote
from tbdesk.storage.window import FileWindow


@dataclass
class RecordCounts:
    records: int = 0
    payload_bytes: int = 0
    file_bytes: int = 0
    problems: list[Problem] = field(default_factory=list)


def count_file(path: str, engine: Kernel, checksum: bool, parse: bool, chunk_size: int, counts: RecordCounts) -> None:
    """The kernel parses only what it has verified, so `parse` implies `checksum`."""

    def skim(chunk: memoryview, offset: int, file_size: int) -> int:
        if parse:
            chunk = chunk[: engine.Columns(offset, False).scan(chunk, offset, offset)]
        size, records = engine.count_records(chunk, checksum and not parse)
        counts.records += records
        counts.payload_bytes += size - records * FRAME_SIZE
        return size

    stream = RecordStream(engine)
    not_events = 0
    location = absolute(path)
    if is_remote(location):
        path = location
    volumes.hold(path)
    try:
        if is_remote(path):
            volumes.update_listing(path, bool, bool)
        status = volumes.status(path)
        if not status.is_file:
            raise OSError("it is not a file")
        with volumes.open_file(path) as file, FileWindow(file, status.size, chunk_size) as window:
            for _, payload in stream.read(window, skim):
                counts.records += 1
                counts.payload_bytes += len(payload)
                if parse and not _is_event(payload):
                    not_events += 1
    except OSError as error:
        counts.problems.append(Problem(path, f"cannot be read: {reason(error)}"))
    finally:
        volumes.release(path)
    counts.file_bytes += stream.position
    counts.problems += stream.problems(path)
    if not_events:
        message = counted(not_events, "record is not a valid event", "records are not valid events")
        counts.problems.append(Problem(path, message))


def _is_event(payload: bytes) -> bool:
    from tbdesk.formats.events.decoding import decode

    return decode(payload, mindspore=False) is not None or decode(payload, mindspore=True) is not None
