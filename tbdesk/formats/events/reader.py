"""Reads one event file, and whatever is added to it later."""

from collections.abc import Callable

from tbdesk import kernel
from tbdesk.formats.events.attachments import Attachments
from tbdesk.formats.events.segments import SegmentBuilder
from tbdesk.formats.single_file import FileReading
from tbdesk.formats.tfrecord.fetching import payload_at
from tbdesk.formats.tfrecord.stream import RecordStream
from tbdesk.kernel.interface import Kernel
from tbdesk.model.problem import Problem
from tbdesk.model.run import Segment
from tbdesk.storage import headroom, volumes
from tbdesk.storage.listing import Status
from tbdesk.storage.window import FileWindow

_FREE_TO_COPY = 32 << 20  # Taken from the memory reserve, so that short columns can always grow.


class EventFileReader:
    """The contents of each reading are a tuple of segments."""

    def __init__(self, path: str, engine: Kernel | None = None) -> None:
        self._path = path
        self._engine = engine or kernel.default()
        self._status: Status | None = None
        self._start_over()

    def _start_over(self) -> None:
        self._stream = RecordStream(self._engine)
        # The first record announces MindSpore, but may be damaged, so the file's name counts too.
        self._mindspore = self._path.endswith("_MS") and "events.summary." in self._path
        self._finished: list[Segment] = []
        self._builder = SegmentBuilder(
            self._path, self._engine.Columns(0, self._mindspore), is_mindspore=self._mindspore
        )
        self._built = self._builder.build()
        self._segments: tuple[Segment, ...] = (self._built,)
        self._attachments = Attachments(self._path)
        self._not_events = self._first_not_event = 0

    def read(self, status: Status, should_pause: Callable[[], bool]) -> FileReading:
        with volumes.open_file(self._path) as file, FileWindow(file, status.size) as window:
            if self._stream.may_be_repaired(self._status, status) or not self._stream.still_applies(window):
                self._start_over()
            self._status = status
            for offset, payload in self._stream.read(window, self._skim, should_pause):
                self._add_event(offset, payload)
            segment = self._builder.build()
            if segment is not self._built:
                self._segments = self._attachments.added_to(
                    (*self._finished, segment), lambda offset: payload_at(window, offset, self._engine)
                )
                self._built = segment
        stream = self._stream
        return FileReading(self._segments, self._problems(), stream.position, stream.caught_up, stream.damaged)

    def _skim(self, chunk: memoryview, offset: int, file_size: int) -> int:
        # The columns reserve addresses for the rest of the file, or for as much of it as `ulimit` will surely allow.
        horizon = min(file_size, offset + headroom.reservable_bytes())
        return self._builder.columns.scan(chunk, offset, horizon, max(0, headroom.spare()) + _FREE_TO_COPY)

    def _add_event(self, offset: int, payload: bytes) -> None:
        from tbdesk.formats.events.decoding import decode  # Plain logs never get here, and so never load protobuf.

        event = decode(payload, self._mindspore)
        if event is None:
            if not self._not_events:
                self._first_not_event = offset
            self._not_events += 1
        elif event.restarts:
            self._begin_segment(offset, event.step, event.wall_time)
        elif event.announces_mindspore and not self._mindspore:
            self._mindspore = True
            self._begin_segment(offset, None, event.wall_time)
        else:
            self._builder.add_hparams(event.hparams)
            for tag, encoding, plugin, scalar in event.points:
                value = offset if scalar is None else scalar
                self._builder.columns.append(tag, encoding, plugin, event.step, event.wall_time, value)

    def _begin_segment(self, offset: int, purge_step: int | None, time: float) -> None:
        ended = self._builder.build()
        if ended.series or ended.purge_step is not None:
            self._finished.append(ended)
        columns = self._engine.Columns(offset, self._mindspore)
        self._builder = SegmentBuilder(self._path, columns, purge_step, time, self._mindspore)

    def _problems(self) -> tuple[Problem, ...]:
        problems = self._stream.problems(self._path) + self._attachments.problems
        if self._not_events:
            others = f", and {self._not_events - 1:,} more like it" if self._not_events > 1 else ""
            message = f"the record at byte {self._first_not_event:,} is not a valid event and was skipped{others}"
            problems.append(Problem(self._path, message, self._first_not_event))
        return tuple(problems)
