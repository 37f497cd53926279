"""Reads the records of a file that may be growing, damaged, or replaced between two readings."""

from collections.abc import Callable, Generator
from typing import Any

from tbdesk.formats.tfrecord.framing import payload_size
from tbdesk.formats.tfrecord.gaps import MAX_LISTED, Gap, GapCause, Gaps, make_gap, places_to_watch
from tbdesk.kernel.interface import FRAME_SIZE, HEADER_SIZE, Kernel, mask
from tbdesk.model.problem import Problem
from tbdesk.storage.listing import Status
from tbdesk.storage.window import FileWindow

Skim = Callable[[memoryview, int, int], int]
"""Given bytes, their offset and the file's size, consumes valid records from the front and returns their size."""

_FINGERPRINT_SIZE = 64
_TRUSTED_SIZE = 16 << 20  # A longer record is verified piece by piece before memory is allocated for it.
_SMALL_RECORD = 4096
_FREE_WASTE = 64 << 20  # This many bytes of bad records are always checked.


class _Search:
    """The search for the next record after a bad one at `start`."""

    def __init__(self, start: int, cause: GapCause, claimed_end: int | None, watched: tuple[int, ...] = ()) -> None:
        self.watched = watched
        self.start = start
        self.cause = cause
        self.claimed_end = claimed_end
        self.position = start + 1
        self.gap: Gap | None = None
        """Set once the search has reached the end of the file."""


class RecordStream:
    def __init__(self, engine: Kernel, offset: int = 0) -> None:
        self.offset = offset
        """The end of the last record or gap that was passed."""
        self.caught_up = False
        self._engine = engine
        self._gaps = Gaps()
        self._search: _Search | None = None
        self._presumed_torn: list[tuple[int, int]] = []
        self._wasted = 0
        self._size = 0
        self._fingerprint = b""

    def checkpoint(self) -> tuple[Any, ...]:
        """Returns the state between two readings, in plain types. Damage at the end of the file is searched again."""
        return self.offset, self._gaps.checkpoint(), self._presumed_torn, self._wasted, self._size, self._fingerprint

    @classmethod
    def restored(cls, engine: Kernel, checkpoint: tuple[Any, ...]) -> "RecordStream":
        stream = cls(engine)
        stream.offset, gaps, stream._presumed_torn, stream._wasted, stream._size, stream._fingerprint = checkpoint
        stream._gaps = Gaps.restored(gaps)
        return stream

    @property
    def position(self) -> int:
        return self._search.position if self._search else self.offset

    @property
    def damaged(self) -> bool:
        return bool(self._gaps.listed or self._damaged_tail())

    @property
    def ends_in_zeros(self) -> bool:
        """A file on NFS ends in zeros while its size is ahead of its data."""
        tail = self._damaged_tail()
        return tail is not None and not any(tail.edges[-4:])

    def problems(self, path: str) -> list[Problem]:
        tail = self._damaged_tail()
        problems = self._gaps.problems(path, self._size)
        if tail:
            problems.append(tail.problem(path, self._size))
        return problems

    def may_be_repaired(self, previous: Status | None, status: Status) -> bool:
        """A damaged file that was replaced or rewritten, rather than appended to, may differ anywhere."""
        if previous is None or not self.damaged:
            return False
        rewritten = status.size == previous.size and status.modified_ns != previous.modified_ns
        return status.identity != previous.identity or (rewritten and not self.ends_in_zeros)

    def still_applies(self, window: FileWindow) -> bool:
        """Whether the file still begins with what was read. If not, it needs a new stream."""
        if window.size < self.offset or self._take_fingerprint(window) != self._fingerprint:
            return False
        # A record that seemed torn, because it holds other records, may since have been completed.
        if any(self._is_intact(window, start, end) for start, end in self._presumed_torn if end <= window.size):
            return False
        self._presumed_torn = [(start, end) for start, end in self._presumed_torn if end > window.size]
        return not self._gaps.overwritten(window)

    def read(
        self, window: FileWindow, skim: Skim | None = None, should_pause: Callable[[], bool] = bool
    ) -> Generator[tuple[int, bytes], None, None]:
        """Yields the offset and payload of each new valid record that `skim` does not consume."""
        self._review_tail(window)
        self.caught_up = False
        reads = window.reads + 1  # Always make some progress.
        try:
            while not self.caught_up:
                if window.reads > reads:
                    if should_pause():
                        return
                    reads = window.reads
                if self._search:
                    self._search_chunk(window, self._search)
                elif record := self._next(window, skim):
                    yield record
        finally:
            self._size = window.size
            self._fingerprint = self._take_fingerprint(window)

    def _next(self, window: FileWindow, skim: Skim | None) -> tuple[int, bytes] | None:
        view = window.view(self.offset, HEADER_SIZE)
        if len(view) < HEADER_SIZE:
            self.caught_up = True
            return None
        start = self.offset
        size = payload_size(view, self._engine)
        if size is None:
            self._search = _Search(start, GapCause.HEADER, None)
            return None
        end = start + FRAME_SIZE + size
        if end > window.size:
            self._search = _Search(start, GapCause.TORN, end)
            return None
        # False headers that each claim much of the file would make the time quadratic.
        if size > _SMALL_RECORD and self._wasted > _FREE_WASTE + 2 * (window.size + start):
            self._search = _Search(start, GapCause.PAYLOAD, None)
            return None
        watched: tuple[int, ...] = (end - FRAME_SIZE,)
        if size <= _TRUSTED_SIZE or self._is_intact(window, start, end):
            view = window.view(start, end - start)
            if end > window.size:
                return None  # The file has just shrunk.
            if skim and (taken := skim(view, start, window.size)):
                self.offset += taken
                return None
            payload = view[HEADER_SIZE : HEADER_SIZE + size]
            if mask(self._engine.crc32c(payload)) == int.from_bytes(view[HEADER_SIZE + size : end - start], "little"):
                self.offset = end
                return start, bytes(payload)
            watched = places_to_watch(view[: end - start], start)
        self._wasted += size
        self._search = _Search(start, GapCause.PAYLOAD, end, watched)
        return None

    def _search_chunk(self, window: FileWindow, search: _Search) -> None:
        """Searches one chunk. The next record may start inside a damaged payload, so payloads are searched too."""
        end = search.claimed_end
        is_end_trusted = end is not None and end <= window.size and self._is_boundary(window, end)
        if end is not None and is_end_trusted and search.position >= end:
            self._resume(window, search, end)
            return
        view = window.view(search.position, HEADER_SIZE)
        header_at = self._engine.find_header(view)
        if header_at < 0:
            at_the_end = search.position + len(view) >= window.size
            search.position += max(0, len(view) - HEADER_SIZE + 1)
            if at_the_end:
                search.gap = make_gap(window, search.start, window.size, search.cause, search.watched)
                self.caught_up = True
            return
        header_at += search.position
        if end is not None and is_end_trusted and header_at < end:
            reached = self._follow(window, header_at, end)
            if reached != end:
                search.position = reached + 1  # Those were bytes of the payload that only look like records.
                return
        self._resume(window, search, header_at)

    def _resume(self, window: FileWindow, search: _Search, at: int) -> None:
        end = search.claimed_end
        cause = GapCause.TORN if end is not None and at < end else search.cause
        self._gaps.add(window, search.start, at, cause, search.watched)
        if end is not None and end > window.size and len(self._presumed_torn) < MAX_LISTED:
            self._presumed_torn.append((search.start, end))
        self.offset = at
        self._search = None

    def _follow(self, window: FileWindow, at: int, limit: int) -> int:
        """Steps from header to header while the records end within `limit`. Returns the offset reached."""
        while at < limit:
            size = payload_size(window.peek(at, HEADER_SIZE), self._engine)
            if size is None or at + FRAME_SIZE + size > limit:
                break
            at += FRAME_SIZE + size
        return at

    def _is_boundary(self, window: FileWindow, at: int) -> bool:
        return at == window.size or payload_size(window.peek(at, HEADER_SIZE), self._engine) is not None

    def _is_intact(self, window: FileWindow, start: int, end: int) -> bool:
        at, crc = start + HEADER_SIZE, 0
        while at < end - 4 and (piece := window.view(at, 1)[: end - 4 - at]):
            crc = self._engine.crc32c(piece, crc)
            at += len(piece)
        return window.peek(end - 4, 4) == mask(crc).to_bytes(4, "little")

    def _review_tail(self, window: FileWindow) -> None:
        """What was wrong at the end of the file may since have been completed or overwritten."""
        if not (search := self._search):
            return
        completed = search.cause is GapCause.TORN and window.size >= (search.claimed_end or 0)
        gap, search.gap = search.gap, None
        if completed or window.size < self._size or (gap and gap.is_overwritten(window)):
            self._search = None

    def _damaged_tail(self) -> Gap | None:
        return self._search.gap if self._search and self._search.cause is not GapCause.TORN else None

    def _take_fingerprint(self, window: FileWindow) -> bytes:
        """Returns the start of the file and the end of the last record, which includes that record's checksum."""
        count = min(_FINGERPRINT_SIZE, self.offset)
        return window.peek(0, count) + window.peek(self.offset - count, count)
