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

_FREE_TO_COPY = 32 << 20  # It comes out of the reserve, so that short columns never fail to grow.


class EventFileReader:
    """Its readings hold a tuple of segments."""

    def __init__(self, path: str, engine: Kernel | None = None) -> None:
        self._path = path
        self._engine = engine or kernel.default()
        self._status: Status | None = None
        self._start_over()

    def _start_over(self) -> None:
        self._stream = RecordStream(self._engine)
        # The name counts too, in case the first record, which says so, is damaged.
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
            if self._stream.may_be_mended(self._status, status) or not self._stream.still_applies(window):
                self._start_over()
            self._status = status
            for offset, payload in self._stream.read(window, self._skim, should_pause):
                self._take(offset, payload)
            if (segment := self._builder.build()) is not self._built:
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

    def _take(self, offset: int, payload: bytes) -> None:
        from tbdesk.formats.events.decoding import decode  # Plain logs never get here, and so never load protobuf.

        event = decode(payload, self._mindspore)
        if event is None:
            self._first_not_event = self._first_not_event if self._not_events else offset
            self._not_events += 1
        elif event.restarts:
            self._begin_segment(offset, event.step, event.wall_time)
        elif event.announces_mindspore and not self._mindspore:
            self._mindspore = True
            self._begin_segment(offset, None, event.wall_time)
        else:
            self._builder.add_hparams(event.hparams)
            for tag, form, plugin, scalar in event.points:
                value = offset if scalar is None else scalar
                self._builder.columns.append(tag, form, plugin, event.step, event.wall_time, value)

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
            message = f"the record at byte {self._first_not_event:,} is no valid event and was skipped{others}"
            problems.append(Problem(self._path, message, self._first_not_event))
        return tuple(problems)
