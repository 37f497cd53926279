"""Keeps a set of opened paths loaded, for the window, the commands and the API alike.

One thread owns a session: it calls `advance` and `snapshot`, and never touches a file itself. Commands from any
thread, and the results of workers, reach it through one queue, so its state needs no locks.
"""

import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue

from tbdesk import kernel
from tbdesk.formats.interface import GetAnswers, Reader
from tbdesk.loading.explaining import failure
from tbdesk.loading.found import Inventory
from tbdesk.loading.pools import Heartbeat, WorkerPools
from tbdesk.loading.publishing import SnapshotBuilder, progress
from tbdesk.loading.readers import Readers
from tbdesk.loading.reading import ClaimTracker
from tbdesk.loading.state import OpenSource
from tbdesk.loading.timing import USUAL_TIMING, Timing
from tbdesk.loading.workers import drained
from tbdesk.model.answers import Answers
from tbdesk.model.load_rules import LoadRules
from tbdesk.model.snapshot import SearchStats, Snapshot
from tbdesk.storage import headroom, locations, volumes

_ROOM_TO_GO_ON = 256 << 20


class Session:
    def __init__(
        self,
        readers: Sequence[Reader],
        following: bool = False,
        get_answers: GetAnswers = Answers,
        wait_for_gui: Callable[[], None] = lambda: None,
        timing: Timing = USUAL_TIMING,
    ) -> None:
        """Workers call `wait_for_gui` between pieces of their work, and it may hold them up for a moment."""
        self.changed = False
        """A new snapshot would differ from the last."""
        self._readers = Readers(readers, get_answers)
        self._timing = timing
        self._scope = LoadRules()
        self._following = following
        self._paths: dict[str, OpenSource] = {}
        self._inbox: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._pools = WorkerPools(wait_for_gui)
        self._claims = ClaimTracker(self._pools, get_answers, timing, self._inbox.put)
        self._unsearched: deque[OpenSource] = deque()
        """Local sources share one task, since a task costs more than a poll. If it hangs, the rest are taken back."""
        self._searched: deque[tuple[OpenSource, Inventory | None]] = deque()
        self._publisher = SnapshotBuilder(self._readers.ranks)
        self._next_tick = 0.0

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

    def reread_tables(self) -> None:
        """Read the text files again, as the advice now differs."""
        self._inbox.put(self._reread_tables)

    def set_scope(self, scope: LoadRules) -> None:
        self._inbox.put(partial(self._set_scope, scope))

    def require(self, paths: Iterable[str]) -> None:
        """Read these files on demand, and keep them loaded in place of those that were required before."""
        self._inbox.put(partial(self._claims.require, frozenset(paths)))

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
        self._pools.review()
        if time.monotonic() >= self._next_tick or self._claims.has_recovered:
            self._claims.has_recovered = False
            self._next_tick = time.monotonic() + self._timing.poll
            self._tick()
        self.changed |= self._claims.changed

    @property
    def busy(self) -> bool:
        is_searching = (opened.searching and not opened.is_given_up for opened in self._paths.values())
        return self._claims.busy or not self._inbox.empty() or any(is_searching)

    def finish(self, report: Callable[[int, int], None] | None = None) -> Snapshot:
        """Wait until all is read. `report` is told the bytes read and found, a few times a second."""
        next_report = time.monotonic() + 0.3
        while self.busy:
            self.advance(0.3)
            if report and self._claims.by_key and time.monotonic() > next_report:  # Until then, ssh may be asking.
                claims = self._claims.by_key.values()
                report(*progress([claim for claim in claims if claim.is_required] or claims))
                next_report = time.monotonic() + 0.1
        return self.snapshot()

    def snapshot(self) -> Snapshot:
        claims = self._claims.by_key
        for opened in self._paths.values():
            if opened.searched and not opened.loaded and not opened.is_stopped():
                own_claims = (claims[found.claim_key] for found in opened.files.values())
                opened.loaded = all(claim.read_through or claim.claim.on_demand for claim in own_claims)
        self.changed = self._claims.changed = False
        return self._publisher.snapshot(list(self._paths.values()), claims, self._claims.changed_at, self._scope)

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
                self._paths[path] = OpenSource(path, self._readers, self._timing)
                volumes.hold(path)
            opened = self._paths[path]
            opened.cancelled = opened.paused = opened.lacks_memory = False
            volumes.try_again(path)
        self._search_again(paths)

    def _search_again(self, paths: Iterable[str]) -> None:
        for opened in (self._paths[path] for path in paths):
            opened.poller.take_scope(self._scope)
            if not opened.is_stopped():
                self._survey(opened)
        self._claims.mark_retries_stale()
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

    def _reread_tables(self) -> None:
        for claim in self._claims.by_key.values():
            if claim.reader.uses_answers:
                claim.stale = True
        for opened in self._paths.values():
            opened.poller.reread_tables()
        self._search_again(self._paths)

    def _set_scope(self, scope: LoadRules) -> None:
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
        self._claims.review(self._paths.values())

    def _tick(self) -> None:
        now = time.monotonic()
        self._claims.forget_quiet(now)
        silent, given_up = self._pools.silent(self._timing.silent), self._pools.silent(self._timing.give_up)
        for opened in self._paths.values():
            self.changed |= opened.is_silent != (opened in silent)
            opened.is_silent = opened in silent
            opened.is_given_up = opened in given_up and not opened.is_remote  # A connection has its own time limits.
        if self._following:
            self._poll()
            self._claims.retry(now)
            starved = [opened for opened in self._paths.values() if opened.lacks_memory and not opened.cancelled]
            if starved and not headroom.is_short(_ROOM_TO_GO_ON):
                for opened in starved:
                    opened.lacks_memory = False
                self._search_again(opened.path for opened in starved)

    def _poll(self) -> None:
        self._end_searches()
        for opened in drained(self._unsearched):
            opened.searching = False
            if opened.search_again:
                self._survey(opened)
        active, local = {file.path for claim in self._claims.growing for file in claim.files}, deque[OpenSource]()
        for opened in self._paths.values():
            if opened.searched and not opened.is_stopped() and not opened.searching:
                if opened.poller.is_due() and opened.is_remote:
                    self._survey(opened)
                elif not opened.is_remote and (opened.poller.is_due() or not opened.files.keys().isdisjoint(active)):
                    opened.searching = True
                    local.append(opened)
        if local:
            self._unsearched = local
            self._pools.search(local[0], partial(self._search_in_worker, local, active), rank=1)

    def _survey(self, opened: OpenSource) -> None:
        opened.search_again = opened.searching
        if not opened.searching:
            opened.searching = True
            self._pools.search(opened, partial(self._search_in_worker, deque([opened]), None))

    def _search_in_worker(self, group: deque[OpenSource], active: set[str] | None, heartbeat: Heartbeat) -> None:
        """A poll, given the files that are `active`; else a survey."""

        def search(opened: OpenSource) -> Inventory | None:
            def report(so_far: Inventory) -> None:
                self._inbox.put(partial(self._take_inventory, opened, so_far))

            def stopped() -> bool:
                heartbeat.beat()
                return opened.is_stopped()

            heartbeat.source = opened
            try:
                if active is None:
                    return opened.poller.survey(stopped, report)
                return opened.poller.poll(opened.files.keys() & active, stopped)
            except Exception as error:
                return Inventory({}, (failure(opened.path, error),), SearchStats(), frozenset([""]), complete=True)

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

    def _take_inventory(self, opened: OpenSource, inventory: Inventory) -> None:
        if opened.is_stopped():
            return
        before = opened.files, opened.problems, opened.survey
        opened.update(inventory, self._scope)
        self.changed |= before != (opened.files, opened.problems, opened.survey)
        self._claims.take(opened, inventory)
        if before[0].keys() - opened.files.keys():
            self._review_files()


def release_memory() -> None:
    """Call once the last snapshot of a closed source has been dropped."""
    kernel.default().release_memory()
