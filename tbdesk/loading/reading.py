"""Keeps the files that a session has found read up to date. Only the session's thread may call it."""

import heapq
import time
from collections.abc import Callable, Collection
from functools import partial

from tbdesk.formats.interface import FileReading, GetAnswers
from tbdesk.loading.explaining import failure
from tbdesk.loading.found import Inventory
from tbdesk.loading.polling import POLL_SECONDS, retry_delay
from tbdesk.loading.pools import Heartbeat, WorkerPools
from tbdesk.loading.publishing import LIVE_SECONDS
from tbdesk.loading.state import LogFile, OpenSource
from tbdesk.model.problem import Problem
from tbdesk.storage import headroom
from tbdesk.storage.errors import Interrupted, Unreachable
from tbdesk.storage.listing import Status

_SLICE_SECONDS = 0.1  # A long file is read in slices, so that its charts fill in and other files get their turn.
_MOST_RETRIED = 30  # At one tick, so that a thousand damaged files cost no more to follow than sound ones.
_REMOTE_RETRY_SECONDS = 600.0  # For a file that is refused, where each attempt is paid for.


class FileTracker:
    def __init__(self, pools: WorkerPools, get_answers: GetAnswers, post: Callable[[Callable[[], None]], None]) -> None:
        """`post` has the session's thread call something."""
        self.by_path: dict[str, LogFile] = {}
        self.growing: set[LogFile] = set()
        self.changed, self.changed_at = False, 0.0
        self.has_recovered = False
        """One that failed has been read. Others may have failed for the same reason."""
        self._pools, self._get_answers, self._post = pools, get_answers, post
        self._doubtful: set[LogFile] = set()
        self._reading: set[LogFile] = set()

    @property
    def busy(self) -> bool:
        return any(not file.source.is_given_up for file in self._reading)

    def take(self, opened: OpenSource, inventory: Inventory) -> None:
        # Newest first, since those are the runs shown first.
        for path, found in sorted(inventory.files.items(), key=lambda item: -item[1].status.modified_ns):
            if (file := self.by_path.get(path)) is None or file.format is not found.format:
                file = self.by_path[path] = LogFile(path, found, self._get_answers, opened)
                if opened.searched:
                    self._mark_growing(file)
            elif file.status != found.status:
                if found.status.size > file.status.size:
                    self._mark_growing(file)
                file.status, file.stale, file.changed_at = found.status, True, time.monotonic()
            file.wanted, file.source = True, opened
            self._read(file)

    def review(self, sources: Collection[OpenSource]) -> None:
        """Forget the files that no source lists, and stop reading those that only stopped sources do."""
        listed = set().union(*(opened.files for opened in sources))
        wanted = set().union(*(opened.files for opened in sources if not opened.is_stopped()))
        for path, file in list(self.by_path.items()):
            file.wanted = path in wanted
            if path not in listed:
                del self.by_path[path]
                self._doubtful.discard(file)
                self.growing.discard(file)

    def doubt_again(self) -> None:
        for file in self._doubtful:
            file.stale = True

    def forget_quiet(self, now: float) -> None:
        if quiet := {file for file in self.growing if now - file.grew_at > LIVE_SECONDS}:
            self.growing -= quiet
            self.changed = True

    def retry(self, now: float) -> None:
        due = [file for file in self._doubtful if now >= file.retry_at and file.wanted]
        for file in heapq.nsmallest(_MOST_RETRIED, due, key=lambda file: (not file.failure, file.retry_at)):
            file.stale = True
            self._read(file)

    def _mark_growing(self, file: LogFile) -> None:
        file.grew_at = time.monotonic()
        self.growing.add(file)

    def _read(self, file: LogFile) -> None:
        if file.stale and file.wanted and file not in self._reading and not file.source.lacks_memory:
            file.stale = False
            self._reading.add(file)
            self._pools.read(file.source, partial(self._read_in_worker, file, file.status), rank=file.slices)

    def _read_in_worker(self, file: LogFile, status: Status, heartbeat: Heartbeat) -> None:
        def should_pause() -> bool:
            return not file.wanted or heartbeat.beat() > deadline or headroom.is_short()

        deadline = time.monotonic() + _SLICE_SECONDS
        outcome: FileReading | Problem | None = None
        try:
            if file.wanted and headroom.is_short():
                self._post(partial(self._stop_for_memory, file.source))
            elif file.wanted:
                outcome = file.reader.read(status, should_pause)
        except Interrupted:
            pass
        except Exception as error:
            if isinstance(error, MemoryError):  # It may have kept half of a record.
                file.reader = file.new_reader()
            outcome = failure(file.source.path if isinstance(error, Unreachable) else file.path, error)
            self._post(partial(self._end_read, file, outcome, is_too_large=isinstance(error, MemoryError)))
            return
        self._post(partial(self._end_read, file, outcome))

    def _stop_for_memory(self, source: OpenSource) -> None:
        source.lacks_memory = self.changed = True

    def _end_read(self, file: LogFile, outcome: FileReading | Problem | None, is_too_large: bool = False) -> None:
        self._reading.discard(file)
        if self.by_path.get(file.path) is not file:
            return
        before = file.reading, file.failure, file.read_through
        if isinstance(outcome, FileReading):
            self.has_recovered |= file.failure is not None
            if file.reading is None or outcome.contents is not file.reading.contents:
                self.changed, self.changed_at = True, time.monotonic()
            file.reading, file.failure = outcome, None
            file.stale |= not outcome.caught_up
            file.read_through |= outcome.caught_up
            file.slices = 0 if outcome.caught_up else file.slices + 1
        elif outcome is None:
            file.stale = True
        else:
            if is_too_large and file.reading and file.reading.contents is not None:
                place = f"beyond byte {file.reading.position:,}"
                outcome = Problem(file.path, f"cannot be read {place}: not enough memory; what was read is kept")
            file.changed_at = file.changed_at if file.failure else time.monotonic()
            file.failure, file.read_through = outcome, True
        self.changed = self.changed or before != (file.reading, file.failure, file.read_through)
        if (delay := float("inf") if is_too_large else _retry_delay(file)) is None:
            self._doubtful.discard(file)
        else:
            file.retry_at = time.monotonic() + delay
            self._doubtful.add(file)
        self._read(file)


def _retry_delay(file: LogFile) -> float | None:
    if file.source.is_remote and file.failure and file.failure.path != file.source.path:
        return _REMOTE_RETRY_SECONDS
    if file.failure or (file.reading and file.reading.doubtful and not file.source.is_remote):
        return retry_delay(time.monotonic() - file.changed_at) - POLL_SECONDS / 2
    return None
