"""Reads one file of a dump, and whatever is added to it later."""

from collections.abc import Callable
from typing import Any, NamedTuple

from tbdesk import kernel
from tbdesk.features.debugger.formats import declarations, tensors, traces
from tbdesk.features.debugger.formats.decoding import decode
from tbdesk.features.debugger.formats.names import SUFFIX_OF
from tbdesk.formats.single_file import FileReading
from tbdesk.formats.tfrecord.framing import payload_size
from tbdesk.formats.tfrecord.stream import RecordStream
from tbdesk.kernel.interface import FRAME_SIZE, HEADER_SIZE, Kernel
from tbdesk.model.problem import Problem
from tbdesk.storage import volumes
from tbdesk.storage.listing import Status
from tbdesk.storage.window import FileWindow


class DumpFile(NamedTuple):
    prefix: str
    host: str
    suffix: str
    part: Any


class DumpFileReader:
    def __init__(self, path: str, prefix: str, host: str, suffix: str, engine: Kernel | None = None) -> None:
        self._path = path
        self._kernel = engine or kernel.default()
        self._contents = DumpFile(prefix, host, suffix, None)
        self._status: Status | None = None
        self._start_over()

    def _start_over(self) -> None:
        self._stream = RecordStream(self._kernel)
        collectors: dict[str, Callable[[str], declarations.EventCollector]] = {
            "metadata": declarations.MetadataCollector,
            "source_files": declarations.SourceCollector,
            "stack_frames": declarations.FrameCollector,
            "graphs": declarations.GraphCollector,
            "execution": tensors.ExecutionCollector,
            "graph_execution_traces": lambda path: traces.TraceCollector(path, self._kernel),
        }
        self._collector = collectors[self._contents.suffix](self._path)
        self._published_offset: int | None = None
        self._next_offset = 0
        self._invalid_count = 0
        self._first_invalid_offset = 0

    def read(self, status: Status, should_pause: Callable[[], bool]) -> FileReading:
        """Returns the previous contents until the reader has caught up with the file."""
        with volumes.open_file(self._path) as file, FileWindow(file, status.size) as window:
            if self._stream.may_be_repaired(self._status, status) or not self._stream.still_applies(window):
                self._start_over()
            self._status = status
            for offset, payload in self._stream.read(window, self._collector.skim, should_pause):
                try:
                    self._add_record(window, offset, payload)
                except OSError:  # The stream has already moved past this record.
                    self._start_over()
                    raise
        stream = self._stream
        if stream.caught_up and stream.offset != self._published_offset:
            self._published_offset = stream.offset
            self._contents = self._contents._replace(part=self._collector.contents())
        return FileReading(self._contents, self._problems(), stream.position, stream.caught_up, stream.damaged)

    def _add_record(self, window: FileWindow, offset: int, payload: bytes) -> None:
        if offset != self._next_offset:
            size = payload_size(window.peek(self._next_offset, HEADER_SIZE), self._kernel)
            self._collector.note_loss(1 if size == offset - self._next_offset - FRAME_SIZE else None)
        self._next_offset = offset + FRAME_SIZE + len(payload)
        event = decode(payload)
        if event is not None and SUFFIX_OF.get(event.WhichOneof("what")) == self._contents.suffix:
            self._collector.add_event(offset, event)
        else:
            self._collector.note_loss(1)
            if not self._invalid_count:
                self._first_invalid_offset = offset
            self._invalid_count += 1

    def _problems(self) -> tuple[Problem, ...]:
        problems = self._stream.problems(self._path)
        if self._invalid_count:
            others = f", along with {self._invalid_count - 1:,} more" if self._invalid_count > 1 else ""
            offset = self._first_invalid_offset
            message = f"the record at byte {offset:,} is not a valid debug event for this file and was skipped{others}"
            problems.append(Problem(self._path, message, offset))
        return tuple(problems)
