"""A session's thread pools. A source that hangs is detected, and does not delay the other sources."""

import os
import time
from collections.abc import Callable, Mapping
from functools import partial

from tbdesk.loading.state import OpenSource
from tbdesk.loading.workers import Rank, WorkerPool
from tbdesk.model.pacing import giving_way

_REMOTE_FILES_AT_ONCE = 16


class Heartbeat:
    """Records when a task last made progress, so that a stuck task can be reported."""

    def __init__(self, source: OpenSource, wait_for_gui: Callable[[], None]) -> None:
        self.source = source
        self.last_beat = time.monotonic()
        self._wait_for_gui = wait_for_gui

    def beat(self) -> float:
        self._wait_for_gui()
        self.last_beat = now = time.monotonic()
        return now

    def stop(self) -> None:
        """The task no longer touches files, so it is not reported as stuck however long it takes."""
        self.last_beat = float("inf")


class WorkerPools:
    """Only the session's thread may call it."""

    def __init__(self, wait_for_gui: Callable[[], None]) -> None:
        self._wait_for_gui = wait_for_gui
        self._searchers = WorkerPool("tbdesk-search", 4)
        self._readers = WorkerPool("tbdesk-read", min(8, max(2, os.cpu_count() or 2)))
        self._fetchers = WorkerPool("tbdesk-fetch", _REMOTE_FILES_AT_ONCE)
        self._on_demand = WorkerPool("tbdesk-on-demand", 2)
        self._heartbeats: set[Heartbeat] = set()

    def search(self, source: OpenSource, task: Callable[[Heartbeat], None], rank: float = 0) -> None:
        self._submit(self._searchers, source, task, (rank,))

    def read(self, source: OpenSource, task: Callable[[Heartbeat], None], rank: Rank) -> int:
        """Returns the task's number."""
        return self._submit(self._fetchers if source.is_remote else self._readers, source, task, rank)

    def read_on_demand(self, source: OpenSource, task: Callable[[Heartbeat], None]) -> int:
        """Such a task cannot pause, so it runs in a separate pool, where it does not delay other files."""
        return self._submit(self._on_demand, source, task, ())

    def change_ranks(self, ranks: Mapping[int, Rank]) -> None:
        self._readers.change_ranks(ranks)
        self._fetchers.change_ranks(ranks)

    def start_threads_if_needed(self) -> None:
        for workers in (self._searchers, self._readers, self._fetchers, self._on_demand):
            workers.start_thread_if_needed()

    def stuck_sources(self, seconds: float) -> set[OpenSource]:
        """Returns the sources on which a task has made no progress for this long."""
        since = time.monotonic() - seconds
        return {heartbeat.source for heartbeat in tuple(self._heartbeats) if heartbeat.last_beat < since}

    def _submit(self, workers: WorkerPool, source: OpenSource, task: Callable[[Heartbeat], None], rank: Rank) -> int:
        return workers.submit(partial(self._run_watched, source, task), source.path, rank)

    def _run_watched(self, source: OpenSource, task: Callable[[Heartbeat], None]) -> None:
        self._wait_for_gui()
        heartbeat = Heartbeat(source, self._wait_for_gui)
        self._heartbeats.add(heartbeat)
        with giving_way(self._wait_for_gui):
            task(heartbeat)
        self._heartbeats.discard(heartbeat)
