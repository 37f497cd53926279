"""Keeps a set of opened paths loaded, for the window, the commands and the API.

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
from tbdesk.loading.threads import drained
from tbdesk.loading.timing import DEFAULT_TIMING, Timing
from tbdesk.model.answers import Answers
from tbdesk.model.load_rules import LoadRules
from tbdesk.model.pacing import paced
from tbdesk.model.snapshot import SearchStats, Snapshot
from tbdesk.storage import headroom, locations, volumes

_FREE_BYTES_TO_RESUME = 256 << 20  # Loading that stopped for lack of memory resumes once this much is free.
# Waking for each small file would take the interpreter from the workers thousands of times.
_LONG_BACKLOG = 100
_GATHER_SECONDS = 0.01


class Session:
    def __init__(
        self,
        readers: Sequence[Reader],
        following: bool = False,
        get_answers: GetAnswers = Answers,
        wait_for_gui: Callable[[], None] = lambda: None,
        timing: Timing = DEFAULT_TIMING,
        merge_hparam_runs: bool = False,
        uses_cache: bool = True,
    ) -> None:
        """Workers call `wait_for_gui` between pieces of their work, and it may block them for a moment."""
        self.changed = False
        """A new snapshot would differ from the last."""
        self._readers = Readers(readers, get_answers)
        self._timing = timing
        self._rules = LoadRules()
        self._following = following
        self._sources: dict[str, OpenSource] = {}
        self._inbox: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._pools = WorkerPools(wait_for_gui)
        self._claims = ClaimTracker(self._pools, get_answers, timing, self._inbox.put, uses_cache)
        self._unsearched: deque[OpenSource] = deque()
        """Local sources share one task, as a task costs more than a poll. If it hangs, the rest move to a new one."""
        self._searched: deque[tuple[OpenSource, Inventory | None, bool]] = deque()
        """What searches have found, and whether they have ended. One queue keeps a search's reports in order."""
        self._snapshot_builder = SnapshotBuilder(self._readers.ranks, merge_hparam_runs)
        self._next_tick = 0.0

    # Any thread may call these.

    def open(self, paths: Iterable[str]) -> None:
        self._inbox.put(partial(self._open, list(map(locations.absolute, paths))))

    def close(self, path: str) -> None:
        self._inbox.put(partial(self._close, path))

    def refresh(self) -> None:
        """Checks all sources now, and retries those that were cancelled or whose login failed."""
        self._inbox.put(lambda: self._open(list(self._sources)))

    def cancel(self) -> None:
        """Stops the sources that are still loading for the first time, and keeps what they have loaded."""
        self._inbox.put(self._cancel)

    def follow(self, following: bool) -> None:
        """Pausing also ends all traffic with other machines."""
        self._inbox.put(partial(self._follow, following))

    def reread_tables(self) -> None:
        """Reads the text files again, after the user's answers about tables have changed."""
        self._inbox.put(self._reread_tables)

    def set_load_rules(self, rules: LoadRules) -> None:
        self._inbox.put(partial(self._set_rules, rules))

    def require(self, paths: Iterable[str]) -> None:
        """Reads these files on demand, and keeps them loaded in place of those that were required before."""
        self._inbox.put(partial(self._claims.require, frozenset(paths)))

    def prefer(self, dataset_keys: Iterable[str]) -> None:
        """Reads the files of these runs before all others, in place of those that were preferred before."""
        self._inbox.put(partial(self._claims.prefer, frozenset(dataset_keys)))

    def give_runs_a_head_start(self, seconds: float) -> None:
        """Once the next run is found, other logs wait this long, unless the runs have no points."""
        self._inbox.put(partial(self._claims.head_start.allow, seconds))

    def wake(self) -> None:
        """Makes `advance` return."""
        self._inbox.put(lambda: None)

    # Only the owning thread may call the rest.

    def advance(self, timeout: float) -> None:
        """Waits up to `timeout` for a command or a worker's result, and handles all that have arrived."""
        if self._following and self._sources:
            timeout = min(timeout, max(0.0, self._next_tick - time.monotonic()))
        timeout = min(timeout, self._claims.head_start.seconds_left)
        if self._claims.backlog > _LONG_BACKLOG and self._inbox.empty():
            time.sleep(min(timeout, _GATHER_SECONDS))
        with suppress(Empty):
            handle = self._inbox.get(timeout=timeout)
            handle()
        for _ in paced(range(self._inbox.qsize())):
            self._inbox.get()()
        if not self._claims.head_start.seconds_left:
            self._claims.end_head_start()
        self._pools.start_threads_if_needed()
        if time.monotonic() >= self._next_tick or self._claims.has_recovered:
            self._claims.has_recovered = False
            self._next_tick = time.monotonic() + self._timing.poll
            self._tick()
        if self._claims.changed:
            self.changed = True

    @property
    def busy(self) -> bool:
        is_searching = (source.searching and not source.is_given_up for source in self._sources.values())
        return self._claims.busy or not self._inbox.empty() or any(is_searching)

    def finish(self, report: Callable[[int, int], None] | None = None) -> Snapshot:
        """Waits until everything is read. `report` gets the bytes read and the bytes found, a few times a second."""
        next_report = time.monotonic() + 0.3
        while self.busy:
            self.advance(0.3)
            # Nothing is reported before a file is found, as ssh may still be prompting on the terminal.
            if report and self._claims.by_key and time.monotonic() > next_report:
                claims = self._claims.by_key.values()
                report(*progress([claim for claim in claims if claim.is_required] or claims))
                next_report = time.monotonic() + 0.1
        return self.snapshot()

    def snapshot(self) -> Snapshot:
        claims = self._claims.by_key
        for source in self._sources.values():
            if source.searched and not source.loaded and not source.is_stopped():
                source_claims = (claims[found.claim_key] for found in source.files.values())
                source.loaded = all(claim.read_through or claim.claim.on_demand for claim in source_claims)
        self.changed = self._claims.changed = False
        snapshot = self._snapshot_builder.snapshot(list(self._sources.values()), self._claims, self._rules)
        if (
            self._claims.head_start.waiting
            and not self._claims.backlog
            and not any(run.points for run in snapshot.runs)
        ):
            self._claims.end_head_start()
        return snapshot

    def shut_down(self) -> None:
        """Tells the workers to stop, without waiting for them."""
        for source in self._sources.values():
            source.cancelled = True
            volumes.release(source.path)
        self._sources.clear()
        self._drop_unwanted_claims()

    def _open(self, paths: list[str]) -> None:
        for path in paths:
            if path not in self._sources:
                self._sources[path] = OpenSource(path, self._readers, self._timing)
                volumes.hold(path)
            source = self._sources[path]
            source.cancelled = source.paused = source.lacks_memory = False
            volumes.try_again(path)
        self._search_again(paths)

    def _search_again(self, paths: Iterable[str]) -> None:
        for path in paths:
            source = self._sources[path]
            source.poller.set_rules(self._rules)
            source.needs_full_pass = True
            if not source.is_stopped():
                self._start_full_search(source)
        self._claims.mark_retries_stale()
        self.changed = True

    def _follow(self, following: bool) -> None:
        self._following = following
        remote = [source for source in self._sources.values() if source.is_remote]
        for source in remote:
            source.paused = not following
        self._drop_unwanted_claims()
        if not following:
            for source in remote:
                volumes.interrupt(source.path)
        self._search_again(source.path for source in remote)

    def _reread_tables(self) -> None:
        for claim in self._claims.by_key.values():
            if claim.reader.uses_answers:
                claim.stale = True
        for source in self._sources.values():
            source.poller.reread_tables()
        self._search_again(self._sources)

    def _set_rules(self, rules: LoadRules) -> None:
        before = self._rules
        self._rules = rules
        if rules != before:
            self.changed = True
        if rules.exclude != before.exclude:
            self._search_again(self._sources)

    def _close(self, path: str) -> None:
        if source := self._sources.pop(path, None):
            source.cancelled = self.changed = True
            self._drop_unwanted_claims()
            volumes.release(path)
            for other in self._sources.values():
                other.needs_full_pass = True  # It takes over the claims that the two sources shared.

    def _cancel(self) -> None:
        for source in self._sources.values():
            source.cancelled = not source.loaded
        self._drop_unwanted_claims()
        for source in self._sources.values():
            if source.cancelled:
                volumes.interrupt(source.path)
        self.changed = True

    def _drop_unwanted_claims(self) -> None:
        self._claims.drop_unwanted(self._sources.values())

    def _tick(self) -> None:
        now = time.monotonic()
        self._claims.expire_growing(now)
        silent = self._pools.stuck_sources(self._timing.silent)
        given_up = self._pools.stuck_sources(self._timing.give_up)
        for source in self._sources.values():
            if source.is_silent != (source in silent):
                self.changed = True
            source.is_silent = source in silent
            source.is_given_up = source in given_up and not source.is_remote  # A connection has its own time limits.
        if self._following:
            self._poll()
            self._claims.retry(now)
            out_of_memory = [
                source for source in self._sources.values() if source.lacks_memory and not source.cancelled
            ]
            if out_of_memory and not headroom.is_short(_FREE_BYTES_TO_RESUME):
                for source in out_of_memory:
                    source.lacks_memory = False
                self._search_again(source.path for source in out_of_memory)

    def _poll(self) -> None:
        self._apply_searches()
        for source in drained(self._unsearched):
            source.searching = False
            if source.search_again:
                self._start_full_search(source)
        active = {file.path for claim in self._claims.growing for file in claim.files}
        local = deque[OpenSource]()
        for source in self._sources.values():
            if source.searched and not source.is_stopped() and not source.searching and self._may_poll(source):
                if source.poller.is_due() and source.is_remote:
                    self._start_full_search(source)
                elif not source.is_remote and (source.poller.is_due() or not source.files.keys().isdisjoint(active)):
                    source.searching = True
                    local.append(source)
        if local:
            self._unsearched = local
            self._pools.search(local[0], partial(self._search_in_worker, local, active), rank=1)

    def _may_poll(self, source: OpenSource) -> bool:
        """Checking thousands of files again would delay their first reading, and then their first charts."""
        if not source.loaded and self._claims.backlog > _LONG_BACKLOG:
            source.delay_polls()
        return time.monotonic() >= source.first_poll_at

    def _start_full_search(self, source: OpenSource) -> None:
        source.search_again = source.searching
        if not source.searching:
            source.searching = True
            self._pools.search(source, partial(self._search_in_worker, deque([source]), None))

    def _search_in_worker(self, group: deque[OpenSource], active: set[str] | None, heartbeat: Heartbeat) -> None:
        """Polls each source, with `active` as the growing files. If `active` is None, searches each source fully."""

        def search(source: OpenSource) -> Inventory | None:
            def report(so_far: Inventory) -> None:
                self._searched.append((source, so_far, False))
                self._inbox.put(self._apply_searches)

            def stopped() -> bool:
                heartbeat.beat()
                return source.is_stopped()

            heartbeat.source = source
            try:
                if active is None:
                    return source.poller.full_search(stopped, report)
                return source.poller.poll(source.files.keys() & active, stopped)
            except Exception as error:
                return Inventory({}, (failure(source.path, error),), SearchStats(), frozenset([""]), complete=True)

        for source in drained(group):
            self._searched.append((source, search(source), True))
        self._inbox.put(self._apply_searches)

    def _apply_searches(self) -> None:
        for source, inventory, has_ended in drained(self._searched):
            source.searching = not has_ended
            if inventory is not None and not source.is_stopped():
                self._apply_inventory(source, inventory)
                if inventory.complete and not source.searched:
                    source.searched = True
                    source.delay_polls()
                    self.changed = True
            if has_ended and source.search_again and not source.is_stopped():
                self._start_full_search(source)

    def _apply_inventory(self, source: OpenSource, inventory: Inventory) -> None:
        if source.is_stopped():
            return
        before = source.problems, source.notes, source.search_stats
        changes = source.update(inventory, self._rules)
        if changes.has_changed or before != (source.problems, source.notes, source.search_stats):
            self.changed = True
        self._claims.read_changes(source, inventory, changes.claim_keys)
        if changes.has_removed:
            self._drop_unwanted_claims()


def release_memory() -> None:
    """Call this once the last snapshot of a closed source has been dropped."""
    kernel.default().release_memory()
