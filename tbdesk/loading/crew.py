"""A session's workers. A source that hangs keeps no other waiting, and is noticed."""

import os
import time
from collections.abc import Callable

from tbdesk.loading.state import OpenPath
from tbdesk.loading.workers import Workers

_REMOTE_FILES_AT_ONCE = 16


class Watch:
    """A task's signs of life."""

    def __init__(self, source: OpenPath, give_way: Callable[[], None]) -> None:
        self.source, self.heard_at, self._give_way = source, time.monotonic(), give_way

    def beat(self) -> float:
        self._give_way()
        self.heard_at = now = time.monotonic()
        return now


class Crew:
    """Only the session's thread may call it."""

    def __init__(self, give_way: Callable[[], None]) -> None:
        self._give_way = give_way
        self._searchers = Workers("tbdesk-search", 4)
        self._readers = Workers("tbdesk-read", min(8, max(2, os.cpu_count() or 2)))
        self._fetchers = Workers("tbdesk-fetch", _REMOTE_FILES_AT_ONCE)
        self._watches: set[Watch] = set()

    def search(self, source: OpenPath, task: Callable[[Watch], None], rank: float = 0) -> None:
        self._submit(self._searchers, source, task, rank)

    def read(self, source: OpenPath, task: Callable[[Watch], None], rank: float) -> None:
        self._submit(self._fetchers if source.is_remote else self._readers, source, task, rank)

    def review(self) -> None:
        for workers in (self._searchers, self._readers, self._fetchers):
            workers.review()

    def silent(self, seconds: float) -> set[OpenPath]:
        since = time.monotonic() - seconds
        return {watch.source for watch in tuple(self._watches) if watch.heard_at < since}

    def _submit(self, workers: Workers, source: OpenPath, task: Callable[[Watch], None], rank: float) -> None:
        def watched() -> None:
            self._give_way()
            self._watches.add(watch := Watch(source, self._give_way))
            task(watch)
            self._watches.discard(watch)

        workers.submit(watched, source.path, rank)
