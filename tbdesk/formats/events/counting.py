"""Reads a file's records and keeps nothing, to measure the readers by."""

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


def count_file(path: str, engine: Kernel, checksum: bool, parse: bool, chunk_size: int, tally: RecordCounts) -> None:
    """The kernel parses only what it has verified, so `parse` implies `checksum`."""

    def skim(chunk: memoryview, offset: int, file_size: int) -> int:
        if parse:
            chunk = chunk[: engine.Columns(offset, False).scan(chunk, offset, offset)]
        size, records = engine.count_records(chunk, checksum and not parse)
        tally.records += records
        tally.payload_bytes += size - records * FRAME_SIZE
        return size

    stream, not_events = RecordStream(engine), 0
    path = location if is_remote(location := absolute(path)) else path
    volumes.hold(path)
    try:
        if is_remote(path):
            volumes.update_listing(path, bool, bool)
        if not (status := volumes.status(path)).is_file:
            raise OSError("it is not a file")
        with volumes.open_file(path) as file, FileWindow(file, status.size, chunk_size) as window:
            for _, payload in stream.read(window, skim):
                tally.records += 1
                tally.payload_bytes += len(payload)
                not_events += parse and not _is_event(payload)
    except OSError as error:
        tally.problems.append(Problem(path, f"cannot be read: {reason(error)}"))
    finally:
        volumes.release(path)
    tally.file_bytes += stream.position
    tally.problems += stream.problems(path)
    if not_events:
        tally.problems.append(Problem(path, f"{counted(not_events, 'record is', 'records are')} no valid event"))


def _is_event(payload: bytes) -> bool:
    from tbdesk.formats.events.decoding import decode

    return decode(payload, mindspore=False) is not None or decode(payload, mindspore=True) is not None
