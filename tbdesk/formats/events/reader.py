"""Reads one event file, and whatever is added to it later."""

import io
from collections.abc import Callable
from typing import Any, NamedTuple

from tbdesk import kernel
from tbdesk.formats.events.attachments import Attachments
from tbdesk.formats.events.mesh_checks import MeshChecks
from tbdesk.formats.events.pages import EventFile, add_points, begins_segment, decoded_event
from tbdesk.formats.events.segments import SegmentBuilder
from tbdesk.formats.single_file import FileReading
from tbdesk.formats.tfrecord.fetching import payload_at
from tbdesk.formats.tfrecord.stream import RecordStream
from tbdesk.kernel.interface import Kernel
from tbdesk.model.problem import Problem
from tbdesk.model.run import Segment
from tbdesk.storage import volumes
from tbdesk.storage.listing import Status
from tbdesk.storage.spilling import SpillFile
from tbdesk.storage.window import FileWindow


class PageSizes(NamedTuple):
    """In bytes of the log."""

    usual: int = 16 << 20
    per_column: int = 4 << 10
    """Each column has a summary in each page, so a log of many tags needs longer pages."""
    longest: int = 64 << 20
    min_cached_file: int = 1 << 20
    """A smaller file is read about as fast as its checkpoint."""
    min_cached_source: int = 32 << 20
    min_spilled_file: int = 256 << 20
    """All the pages of a smaller file fit in memory at once."""


_SHORT_PAGE = 1 / 16  # Of a whole page. A growing file's open page is packed at every reading, so it is kept short.
_PAGES_PER_CHECKPOINT = 16


class EventFileReader:
    """The contents of each reading are a tuple of segments."""

    def __init__(self, path: str, engine: Kernel | None = None, sizes: PageSizes | None = None) -> None:
        self._path = path
        self._engine = engine or kernel.default()
        self._sizes = sizes or PageSizes()
        self._status: Status | None = None
        self._has_just_grown = False
        self._start_over()

    def _start_over(self) -> None:
        self._file = EventFile(self._path, self._engine)
        self._stream = RecordStream(self._engine)
        # The first record announces MindSpore, but may be damaged, so the file's name counts too.
        self._mindspore = self._path.endswith("_MS") and "events.summary." in self._path
        self._builders = [SegmentBuilder(self._file, 0, None, 0.0, self._mindspore)]
        self._finished: list[Segment] = []
        self._built: Segment | None = None
        self._segments: tuple[Segment, ...] = ()
        self._attachments = Attachments(self._path)
        self._mesh_checks = MeshChecks()
        self._not_events = self._first_not_event = 0
        self._has_caught_up = False
        self._saved_offset = 0

    def read(self, status: Status, should_pause: Callable[[], bool], cached_source_size: int = 0) -> FileReading:
        """See `ReadTask.cached_source_size`."""
        with volumes.open_file(self._path) as file, FileWindow(file, status.size) as window:
            if self._is_rewritten(status) or not self._stream.still_applies(window):
                self._start_over()
            if status != self._status:
                self._has_just_grown = self._status is not None and status.size > self._status.size
            self._status = status
            if status.size >= self._sizes.min_cached_file and cached_source_size >= self._sizes.min_cached_source:
                self._use_cache(file, window, cached_source_size)
            self._file.size = status.size
            if status.size >= self._sizes.min_spilled_file and self._file.spill is None:
                self._file.spill = SpillFile()
            for offset, payload in self._stream.read(window, self._skim, should_pause):
                self._add_event(offset, payload)
            self._end_turn(window)
            segment = self._builders[-1].build(self._stream.offset)
            if segment is not self._built:
                self._segments = self._attachments.added_to(
                    (*self._finished, segment), lambda offset: payload_at(window, offset, self._engine)
                )
                self._built = segment
            if self._stream.caught_up:
                self._mesh_checks.update(segment, lambda offset, size: payload_at(window, offset, self._engine, size))
        stream = self._stream
        return FileReading(self._segments, self._problems(), stream.position, stream.caught_up, stream.damaged)

    def _is_rewritten(self, status: Status) -> bool:
        before = self._status
        if self._file.has_lost_points or self._stream.may_be_repaired(before, status):
            return True
        # On a network disk, a file that has grown gets its new time a little later.
        is_settled = not self._has_just_grown and not self._stream.damaged
        return before is not None and is_settled and status.size == before.size and status != before

    def _use_cache(self, file: io.RawIOBase, window: FileWindow, source_size: int) -> None:
        from tbdesk.formats.events.page_cache import PageCache

        is_new = self._file.cache is None
        cache = self._file.cache = self._file.cache or PageCache(self._path)
        cache.begin_turn(file, window.size, source_size)
        if is_new and not self._stream.offset and (checkpoint := cache.restore(window)):
            self._restore(checkpoint, window)

    def _restore(self, checkpoint: tuple[Any, ...], window: FileWindow) -> None:
        stream_state, builders, is_mindspore, not_events = checkpoint
        stream = RecordStream.restored(self._engine, stream_state)
        if not stream.still_applies(window):
            return
        self._stream, self._mindspore = stream, is_mindspore
        self._not_events, self._first_not_event = not_events
        self._builders = [SegmentBuilder.restored(self._file, builder) for builder in builders]
        self._finished = [builder.build(builder.page_start) for builder in self._builders[:-1]]
        self._saved_offset = stream.offset

    def _end_turn(self, window: FileWindow) -> None:
        """Closes the open page, and saves a checkpoint, if enough has been read for that to pay."""
        builder, stream, sizes = self._builders[-1], self._stream, self._sizes
        end = stream.offset
        unsaved = end - self._saved_offset
        # A checkpoint lists all pages. Spacing them out by the file's size keeps their total cost linear.
        if not stream.caught_up:
            is_page_due = True  # Otherwise each file that waits for its turn would keep the memory of its columns.
            is_save_due = unsaved >= max(_PAGES_PER_CHECKPOINT * sizes.usual, end // 4)
        elif self._has_caught_up:
            is_page_due = end > builder.page_start and end - builder.page_start >= _SHORT_PAGE * self._page_size()
            is_save_due = is_page_due and unsaved >= max(sizes.min_cached_file, end // 100)
        else:
            is_page_due = self._has_caught_up = True
            is_save_due = unsaved >= sizes.min_cached_file // 2
        if is_page_due:
            builder.close_page(end, frees_columns=True)
        if (cache := self._file.cache) is None:
            return
        cache.wait()
        if is_save_due:
            builders = [builder.checkpoint() for builder in self._builders]
            not_events = self._not_events, self._first_not_event
            cache.save(window, end, (stream.checkpoint(), builders, self._mindspore, not_events))
            self._saved_offset = end

    def _page_size(self) -> int:
        sizes = self._sizes
        return min(max(sizes.usual, sizes.per_column * self._builders[-1].columns.count()), sizes.longest)

    def _skim(self, chunk: memoryview, offset: int, file_size: int) -> int:
        """The stream calls this before it yields any record, so pages end here for either kernel."""
        builder, page_size = self._builders[-1], self._page_size()
        if (length := offset - builder.page_start) >= page_size:
            # A page ends between two steps if it can, so that all tags have the same steps in it.
            if length < 2 * page_size and (taken := builder.columns.scan(chunk, offset, offset, True)):
                builder.has_changed = True
                return taken
            builder.close_page(offset)
        taken = builder.columns.scan(chunk, offset, min(file_size, builder.page_start + page_size + len(chunk)))
        builder.has_changed = builder.has_changed or taken > 0
        return taken

    def _add_event(self, offset: int, payload: bytes) -> None:
        event = decoded_event(payload, self._mindspore)
        if event is None:
            if not self._not_events:
                self._first_not_event = offset
            self._not_events += 1
        elif begins_segment(event, self._mindspore):
            self._mindspore = self._mindspore or not event.restarts
            self._begin_segment(offset, event.step if event.restarts else None, event.wall_time)
        elif event.points:
            builder = self._builders[-1]
            builder.hparams.update(event.hparams)
            builder.has_changed = True
            add_points(builder.columns, event, offset)

    def _begin_segment(self, offset: int, purge_step: int | None, time: float) -> None:
        self._builders[-1].close_page(offset, frees_columns=True)
        ended = self._builders[-1].build(offset)
        if ended.series or ended.purge_step is not None:
            self._finished.append(ended)
        else:
            self._builders.pop()
        self._builders.append(SegmentBuilder(self._file, offset, purge_step, time, self._mindspore))

    def _problems(self) -> tuple[Problem, ...]:
        problems = self._stream.problems(self._path) + self._attachments.problems + self._mesh_checks.problems
        if self._not_events:
            others = f", and {self._not_events - 1:,} more like it" if self._not_events > 1 else ""
            message = f"the record at byte {self._first_not_event:,} is not a valid event and was skipped{others}"
            problems.append(Problem(self._path, message, self._first_not_event))
        return tuple(problems)
