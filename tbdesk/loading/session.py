"""Keeps a set of opened paths loaded, for the window, the commands and the API alike.

One thread owns a session: it calls `advance` and `snapshot`, and never touches a file itself. Commands from any
thread, and the results of workers, reach it through one queue, so its state needs no locks.
"""

import heapq
import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue

from tbdesk import kernel
from tbdesk.formats.interface import Advice, Reading
from tbdesk.loading.found import Inventory
from tbdesk.loading.polling import POLL_SECONDS, retry_delay
from tbdesk.loading.publishing import LIVE_SECONDS, Publisher, progress
from tbdesk.loading.state import LogFile, OpenPath
from tbdesk.loading.workers import Workers
from tbdesk.model.answers import Answers
from tbdesk.model.problem import Problem, reason
from tbdesk.model.scope import Scope
from tbdesk.model.snapshot import Snapshot, Survey
from tbdesk.storage.local import Status

_SLICE_SECONDS = 0.1  # A long file is read in slices, so that its charts fill in and other files get their turn.
_MOST_RETRIED = 30  # At one tick, so that a thousand damaged files cost no more to follow than sound ones.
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
        self._searchers = Workers("tbdesk-search", 4)
        self._readers = Workers("tbdesk-read", min(8, max(2, os.cpu_count() or 2)))
        self._publisher = Publisher()
        self._tasks = 0
        self._next_tick = self._changed_at = 0.0

    # Any thread may call these.

    def open(self, paths: Iterable[str]) -> None:
        self._inbox.put(partial(self._open, [os.path.abspath(os.path.expanduser(path)) for path in paths]))

    def close(self, path: str) -> None:
        self._inbox.put(partial(self._close, path))

    def refresh(self) -> None:
        """Look at everything now, and take up what was cancelled."""
        self._inbox.put(lambda: self._open(list(self._paths)))

    def cancel(self) -> None:
        """Stop the first readings that are under way, keeping what they have loaded."""
        self._inbox.put(self._cancel)

    def follow(self, following: bool) -> None:
        self._inbox.put(partial(setattr, self, "_following", following))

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
        if time.monotonic() >= self._next_tick:
            self._next_tick = time.monotonic() + POLL_SECONDS
            self._tick()

    @property
    def busy(self) -> bool:
        return self._tasks > 0 or not self._inbox.empty()

    def finish(self, report: Callable[[int, int], None] | None = None) -> Snapshot:
        """Wait until all is read. `report` is told the bytes read and found, a few times a second."""
        next_report = time.monotonic() + 0.3
        while self.busy:
            self.advance(0.3)
            if report and time.monotonic() > next_report:
                report(*progress(self._files))
                next_report = time.monotonic() + 0.1
        return self.snapshot()

    def snapshot(self) -> Snapshot:
        for opened in self._paths.values():
            if opened.searched and not opened.loaded and not opened.cancelled:
                opened.loaded = all(self._files[path].read_through for path in opened.files)
        self.changed = False
        return self._publisher.snapshot(list(self._paths.values()), self._files, self._changed_at, self._scope)

    def shut_down(self) -> None:
        """Make the workers give up. It does not wait for them."""
        for opened in self._paths.values():
            opened.cancelled = True
        self._paths.clear()
        self._review_files()

    def _open(self, paths: list[str]) -> None:
        for path in paths:
            opened = self._paths.get(path) or self._paths.setdefault(path, OpenPath(path, self._advice))
            opened.cancelled = False
            opened.poller.take_scope(self._scope)
            self._survey(opened)
        for file in self._doubtful:
            file.stale = True
        self.changed = True

    def _take_new_advice(self) -> None:
        for file in self._files.values():
            file.stale |= file.format.claims_text is not None
        for opened in self._paths.values():
            opened.poller.take_new_advice()
        self._open([path for path, opened in self._paths.items() if not opened.cancelled])

    def _set_scope(self, scope: Scope) -> None:
        before, self._scope, self.changed = self._scope, scope, self.changed or scope != self._scope
        if scope.exclude != before.exclude:
            self._open([path for path, opened in self._paths.items() if not opened.cancelled])

    def _close(self, path: str) -> None:
        if opened := self._paths.pop(path, None):
            opened.cancelled = self.changed = True
            self._review_files()

    def _cancel(self) -> None:
        for opened in self._paths.values():
            opened.cancelled = not opened.loaded
        self._review_files()
        self.changed = True

    def _review_files(self) -> None:
        """Forget the files that no source lists, and stop reading those that only cancelled sources do."""
        listed = set().union(*(opened.files for opened in self._paths.values()))
        wanted = set().union(*(opened.files for opened in self._paths.values() if not opened.cancelled))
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
        if not self._following:
            return
        active = {file.path for file in self._growing}
        # Siblings share a task, which costs more than their polls; what lies elsewhere may be on a mount that hangs.
        siblings: defaultdict[str, list[OpenPath]] = defaultdict(list)
        for opened in self._paths.values():
            is_ready = opened.searched and not opened.cancelled and not opened.searching
            if is_ready and (opened.poller.is_due(now) or not opened.files.keys().isdisjoint(active)):
                opened.searching = True
                siblings[opened.parent].append(opened)
        for group in siblings.values():
            self._tasks += 1
            self._searchers.submit(partial(self._search_in_worker, group, active), rank=1)
        due = [file for file in self._doubtful if now >= file.retry_at and file.wanted]
        for file in heapq.nsmallest(_MOST_RETRIED, due, key=lambda file: (not file.failure, file.retry_at)):
            file.stale = True
            self._read(file)

    def _survey(self, opened: OpenPath) -> None:
        opened.search_again = opened.searching
        if not opened.searching:
            opened.searching = True
            self._tasks += 1
            self._searchers.submit(partial(self._search_in_worker, [opened], None))

    def _search_in_worker(self, group: list[OpenPath], active: set[str] | None) -> None:
        """A poll, given the files that are `active`; else a survey."""

        def search(opened: OpenPath) -> Inventory | None:
            def report(so_far: Inventory) -> None:
                self._inbox.put(partial(self._take_inventory, opened, so_far))

            try:
                if active is None:
                    return opened.poller.survey(lambda: opened.cancelled, report)
                return opened.poller.poll(opened.files.keys() & active, lambda: opened.cancelled)
            except Exception as error:
                return Inventory({}, (_failure(opened.path, error),), Survey(), frozenset([""]), complete=True)

        self._inbox.put(partial(self._end_search, [(opened, search(opened)) for opened in group]))

    def _end_search(self, results: list[tuple[OpenPath, Inventory | None]]) -> None:
        self._tasks -= 1
        for opened, inventory in results:
            opened.searching = False
            if inventory is not None:
                self._take_inventory(opened, inventory)
                self.changed |= inventory.complete and not opened.searched
                opened.searched |= inventory.complete
            if opened.search_again and not opened.cancelled:
                self._survey(opened)

    def _take_inventory(self, opened: OpenPath, inventory: Inventory) -> None:
        if opened.cancelled:
            return
        before = opened.files, opened.problems, opened.survey
        opened.update(inventory, self._scope)
        self.changed |= before != (opened.files, opened.problems, opened.survey)
        # Newest first, since those are the runs shown first.
        for path, found in sorted(inventory.files.items(), key=lambda item: -item[1].status.modified_ns):
            if (file := self._files.get(path)) is None or file.format is not found.format:
                file = self._files[path] = LogFile(path, found, self._advice)
                if opened.searched:
                    self._mark_growing(file)
            elif file.status != found.status:
                if found.status.size > file.status.size:
                    self._mark_growing(file)
                file.status, file.stale, file.changed_at = found.status, True, time.monotonic()
            file.wanted = True
            self._read(file)
        if before[0].keys() - opened.files.keys():
            self._review_files()

    def _mark_growing(self, file: LogFile) -> None:
        file.grew_at = time.monotonic()
        self._growing.add(file)

    def _read(self, file: LogFile) -> None:
        if file.stale and file.wanted and not file.in_hand:
            file.stale, file.in_hand = False, True
            self._tasks += 1
            self._readers.submit(partial(self._read_in_worker, file, file.status), rank=file.slices)

    def _read_in_worker(self, file: LogFile, status: Status) -> None:
        deadline = time.monotonic() + _SLICE_SECONDS
        outcome: Reading | Problem | None = None
        try:
            if file.wanted:
                outcome = file.reader.read(status, lambda: not file.wanted or time.monotonic() > deadline)
        except Exception as error:
            outcome = _failure(file.path, error)
        self._inbox.put(partial(self._end_read, file, outcome))

    def _end_read(self, file: LogFile, outcome: Reading | Problem | None) -> None:
        self._tasks -= 1
        file.in_hand = False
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
        if file.failure or (file.reading and file.reading.doubtful):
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
