"""Keeps a set of opened paths loaded, for the window, the commands and the API alike.

One thread owns a session: it calls `advance` and `snapshot`, and never touches a file itself. Commands from any
thread, and the results of workers, reach it through one queue, so its state needs no locks.
"""

import heapq
import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue

from tbdesk import kernel
from tbdesk.formats.interface import Advice, Reading
from tbdesk.loading.crew import Crew, Watch
from tbdesk.loading.found import Inventory
from tbdesk.loading.polling import POLL_SECONDS, retry_delay
from tbdesk.loading.publishing import LIVE_SECONDS, Publisher, progress
from tbdesk.loading.state import LogFile, OpenPath
from tbdesk.loading.workers import drained
from tbdesk.model.answers import Answers
from tbdesk.model.problem import Problem, reason
from tbdesk.model.scope import Scope
from tbdesk.model.snapshot import Snapshot, Survey
from tbdesk.storage import locations, volumes
from tbdesk.storage.errors import Interrupted, Unreachable
from tbdesk.storage.listing import Status

_SLICE_SECONDS = 0.1  # A long file is read in slices, so that its charts fill in and other files get their turn.
_MOST_RETRIED = 30  # At one tick, so that a thousand damaged files cost no more to follow than sound ones.
SILENT_SECONDS, GIVE_UP_SECONDS = 10.0, 120.0
_REMOTE_RETRY_SECONDS = 600.0  # For a file that is refused, where each attempt is paid for.
_logged: set[tuple[object, ...]] = set()


class Session:
    def __init__(self, following: bool = False, advice: Advice = Answers) -> None:
        self._advice, self._scope = advice, Scope()
        self.changed = False
        """A new snapshot would differ from the last."""
        self._following = following
        self._paths: dict[str, OpenPath] = {}
        self._files: dict[str, LogFile] = {}
        self._doubtful: set[LogFile] = set()
        self._growing: set[LogFile] = set()
        self._inbox: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._crew = Crew()
        self._unsearched: deque[OpenPath] = deque()
        """Local sources share a task, which costs more than their polls. If it hangs, the rest are taken back."""
        self._searched: deque[tuple[OpenPath, Inventory | None]] = deque()
        self._publisher = Publisher()
        self._reading: set[LogFile] = set()
        self._next_tick = self._changed_at = 0.0

    # Any thread may call these.

    def open(self, paths: Iterable[str]) -> None:
        self._inbox.put(partial(self._open, list(map(locations.absolute, paths))))

    def close(self, path: str) -> None:
        self._inbox.put(partial(self._close, path))

    def refresh(self) -> None:
        """Look at everything now, and take up what was cancelled or refused a login."""
        self._inbox.put(lambda: self._open(list(self._paths)))

    def cancel(self) -> None:
        """Stop the first readings that are under way, keeping what they have loaded."""
        self._inbox.put(self._cancel)

    def follow(self, following: bool) -> None:
        """Pausing also ends all traffic with other machines."""
        self._inbox.put(partial(self._follow, following))

    def take_new_advice(self) -> None:
        """Read the text files again, as the advice now differs."""
        self._inbox.put(self._take_new_advice)

    def set_scope(self, scope: Scope) -> None:
        self._inbox.put(partial(self._set_scope, scope))

    def wake(self) -> None:
        """Make `advance` return."""
        self._inbox.put(lambda: None)

    # Only the owning thread may call the rest.

    def advance(self, timeout: float) -> None:
        """Wait up to `timeout` for something to happen, and deal with it."""
        if self._following and self._paths:
            timeout = min(timeout, max(0.0, self._next_tick - time.monotonic()))
        with suppress(Empty):
            self._inbox.get(timeout=timeout)()
        self._crew.review()
        if time.monotonic() >= self._next_tick:
            self._next_tick = time.monotonic() + POLL_SECONDS
            self._tick()

    @property
    def busy(self) -> bool:
        is_reading = any(not file.source.is_given_up for file in self._reading)
        is_searching = (opened.searching and not opened.is_given_up for opened in self._paths.values())
        return is_reading or not self._inbox.empty() or any(is_searching)

    def finish(self, report: Callable[[int, int], None] | None = None) -> Snapshot:
        """Wait until all is read. `report` is told the bytes read and found, a few times a second."""
        next_report = time.monotonic() + 0.3
        while self.busy:
            self.advance(0.3)
            if report and self._files and time.monotonic() > next_report:  # Until then, ssh may be asking.
                report(*progress(self._files))
                next_report = time.monotonic() + 0.1
        return self.snapshot()

    def snapshot(self) -> Snapshot:
        for opened in self._paths.values():
            if opened.searched and not opened.loaded and not opened.is_stopped():
                opened.loaded = all(self._files[path].read_through for path in opened.files)
        self.changed = False
        return self._publisher.snapshot(list(self._paths.values()), self._files, self._changed_at, self._scope)

    def shut_down(self) -> None:
        """Make the workers give up. It does not wait for them."""
        for opened in self._paths.values():
            opened.cancelled = True
            volumes.release(opened.path)
        self._paths.clear()
        self._review_files()

    def _open(self, paths: list[str]) -> None:
        for path in paths:
            if path not in self._paths:
                self._paths[path] = OpenPath(path, self._advice)
                volumes.hold(path)
            self._paths[path].cancelled = self._paths[path].paused = False
            volumes.try_again(path)
        self._search_again(paths)

    def _search_again(self, paths: Iterable[str]) -> None:
        for opened in (self._paths[path] for path in paths):
            opened.poller.take_scope(self._scope)
            if not opened.is_stopped():
                self._survey(opened)
        for file in self._doubtful:
            file.stale = True
        self.changed = True

    def _follow(self, following: bool) -> None:
        self._following = following
        remote = [opened for opened in self._paths.values() if opened.is_remote]
        for opened in remote:
            opened.paused = not following
        self._review_files()
        for opened in remote * (not following):
            volumes.interrupt(opened.path)
        self._search_again(opened.path for opened in remote)

    def _take_new_advice(self) -> None:
        for file in self._files.values():
            file.stale |= file.format.claims_text is not None
        for opened in self._paths.values():
            opened.poller.take_new_advice()
        self._search_again(self._paths)

    def _set_scope(self, scope: Scope) -> None:
        before, self._scope, self.changed = self._scope, scope, self.changed or scope != self._scope
        if scope.exclude != before.exclude:
            self._search_again(self._paths)

    def _close(self, path: str) -> None:
        if opened := self._paths.pop(path, None):
            opened.cancelled = self.changed = True
            self._review_files()
            volumes.release(path)

    def _cancel(self) -> None:
        for opened in self._paths.values():
            opened.cancelled = not opened.loaded
        self._review_files()
        for opened in (opened for opened in self._paths.values() if opened.cancelled):
            volumes.interrupt(opened.path)
        self.changed = True

    def _review_files(self) -> None:
        """Forget the files that no source lists, and stop reading those that only stopped sources do."""
        listed = set().union(*(opened.files for opened in self._paths.values()))
        wanted = set().union(*(opened.files for opened in self._paths.values() if not opened.is_stopped()))
        for path, file in list(self._files.items()):
            file.wanted = path in wanted
            if path not in listed:
                del self._files[path]
                self._doubtful.discard(file)
                self._growing.discard(file)

    def _tick(self) -> None:
        now = time.monotonic()
        if quiet := {file for file in self._growing if now - file.grew_at > LIVE_SECONDS}:
            self._growing -= quiet
            self.changed = True
        silent, given_up = self._crew.silent(SILENT_SECONDS), self._crew.silent(GIVE_UP_SECONDS)
        for opened in self._paths.values():
            self.changed |= opened.is_silent != (opened in silent)
            opened.is_silent = opened in silent
            opened.is_given_up = opened in given_up and not opened.is_remote  # A connection has its own time limits.
        if self._following:
            self._poll(now)
            self._retry(now)

    def _poll(self, now: float) -> None:
        self._end_searches()
        for opened in drained(self._unsearched):
            opened.searching = False
            if opened.search_again:
                self._survey(opened)
        active, local = {file.path for file in self._growing}, deque[OpenPath]()
        for opened in self._paths.values():
            if opened.searched and not opened.is_stopped() and not opened.searching:
                if opened.poller.is_due(now) and opened.is_remote:
                    self._survey(opened)
                elif not opened.is_remote and (opened.poller.is_due(now) or not opened.files.keys().isdisjoint(active)):
                    opened.searching = True
                    local.append(opened)
        if local:
            self._unsearched = local
            self._crew.search(local[0], partial(self._search_in_worker, local, active), rank=1)

    def _retry(self, now: float) -> None:
        due = [file for file in self._doubtful if now >= file.retry_at and file.wanted]
        for file in heapq.nsmallest(_MOST_RETRIED, due, key=lambda file: (not file.failure, file.retry_at)):
            file.stale = True
            self._read(file)

    def _survey(self, opened: OpenPath) -> None:
        opened.search_again = opened.searching
        if not opened.searching:
            opened.searching = True
            self._crew.search(opened, partial(self._search_in_worker, deque([opened]), None))

    def _search_in_worker(self, group: deque[OpenPath], active: set[str] | None, watch: Watch) -> None:
        """A poll, given the files that are `active`; else a survey."""

        def search(opened: OpenPath) -> Inventory | None:
            def report(so_far: Inventory) -> None:
                self._inbox.put(partial(self._take_inventory, opened, so_far))

            def stopped() -> bool:
                watch.beat()
                return opened.is_stopped()

            watch.source = opened
            try:
                if active is None:
                    return opened.poller.survey(stopped, report)
                return opened.poller.poll(opened.files.keys() & active, stopped)
            except Exception as error:
                return Inventory({}, (_failure(opened.path, error),), Survey(), frozenset([""]), complete=True)

        for opened in drained(group):
            self._searched.append((opened, search(opened)))
        self._inbox.put(self._end_searches)

    def _end_searches(self) -> None:
        for opened, inventory in drained(self._searched):
            opened.searching = False
            if inventory is not None and not opened.is_stopped():
                self._take_inventory(opened, inventory)
                self.changed |= inventory.complete and not opened.searched
                opened.searched |= inventory.complete
            if opened.search_again and not opened.is_stopped():
                self._survey(opened)

    def _take_inventory(self, opened: OpenPath, inventory: Inventory) -> None:
        if opened.is_stopped():
            return
        before = opened.files, opened.problems, opened.survey
        opened.update(inventory, self._scope)
        self.changed |= before != (opened.files, opened.problems, opened.survey)
        # Newest first, since those are the runs shown first.
        for path, found in sorted(inventory.files.items(), key=lambda item: -item[1].status.modified_ns):
            if (file := self._files.get(path)) is None or file.format is not found.format:
                file = self._files[path] = LogFile(path, found, self._advice, opened)
                if opened.searched:
                    self._mark_growing(file)
            elif file.status != found.status:
                if found.status.size > file.status.size:
                    self._mark_growing(file)
                file.status, file.stale, file.changed_at = found.status, True, time.monotonic()
            file.wanted, file.source = True, opened
            self._read(file)
        if before[0].keys() - opened.files.keys():
            self._review_files()

    def _mark_growing(self, file: LogFile) -> None:
        file.grew_at = time.monotonic()
        self._growing.add(file)

    def _read(self, file: LogFile) -> None:
        if file.stale and file.wanted and file not in self._reading:
            file.stale = False
            self._reading.add(file)
            self._crew.read(file.source, partial(self._read_in_worker, file, file.status), rank=file.slices)

    def _read_in_worker(self, file: LogFile, status: Status, watch: Watch) -> None:
        deadline = time.monotonic() + _SLICE_SECONDS
        outcome: Reading | Problem | None = None
        try:
            if file.wanted:
                outcome = file.reader.read(status, lambda: not file.wanted or watch.beat() > deadline)
        except Interrupted:
            pass
        except Exception as error:
            outcome = _failure(file.source.path if isinstance(error, Unreachable) else file.path, error)
        self._inbox.put(partial(self._end_read, file, outcome))

    def _end_read(self, file: LogFile, outcome: Reading | Problem | None) -> None:
        self._reading.discard(file)
        if self._files.get(file.path) is not file:
            return
        before = file.reading, file.failure, file.read_through
        if isinstance(outcome, Reading):
            if file.failure:  # Others may have failed for the same reason, which has now passed.
                self._next_tick = 0
            if file.reading is None or outcome.contents is not file.reading.contents:
                self._changed_at = time.monotonic()
                self.changed = True
            file.reading, file.failure = outcome, None
            file.stale |= not outcome.caught_up
            file.read_through |= outcome.caught_up
            file.slices = 0 if outcome.caught_up else file.slices + 1
        elif outcome is None:
            file.stale = True
        else:
            file.changed_at = file.changed_at if file.failure else time.monotonic()
            file.failure, file.read_through = outcome, True
        self.changed = self.changed or before != (file.reading, file.failure, file.read_through)
        if file.source.is_remote and file.failure and file.failure.path != file.source.path:
            file.retry_at = time.monotonic() + _REMOTE_RETRY_SECONDS
            self._doubtful.add(file)
        elif file.failure or (file.reading and file.reading.doubtful and not file.source.is_remote):
            file.retry_at = time.monotonic() + retry_delay(time.monotonic() - file.changed_at) - POLL_SECONDS / 2
            self._doubtful.add(file)
        else:
            self._doubtful.discard(file)
        self._read(file)


def _failure(path: str, error: Exception) -> Problem:
    """A fault of our own must cost one file, not the session."""
    if isinstance(error, OSError | MemoryError):
        return Problem(path, f"cannot be read: {reason(error)}")
    from tbdesk.storage import error_log

    if (place := error_log.place_of(error)) not in _logged:  # The file is tried again and again.
        _logged.add(place)
        error_log.record(error)
    return Problem(path, f"cannot be read: an error in tbdesk: {error!r}")


def release_memory() -> None:
    """Call once the last snapshot of a closed source has been dropped."""
    kernel.default().release_memory()
