"""Threads for work that touches files."""

import heapq
import itertools
import threading
from collections.abc import Callable


class Workers:
    """Threads exist only while there is work, and are daemons, so a hung mount never blocks quitting."""

    def __init__(self, name: str, limit: int) -> None:
        self._name = name
        self._spare = limit
        self._waiting: list[tuple[float, int, Callable[[], None]]] = []
        self._tickets = itertools.count()
        self._lock = threading.Lock()

    def submit(self, task: Callable[[], None], rank: float = 0) -> None:
        """Lower ranks run first. `task` must not raise."""
        with self._lock:
            heapq.heappush(self._waiting, (rank, next(self._tickets), task))
            if not self._spare:
                return
            self._spare -= 1
        threading.Thread(target=self._work, name=self._name, daemon=True).start()

    def _work(self) -> None:
        while True:
            with self._lock:
                if not self._waiting:
                    self._spare += 1
                    return
                task = heapq.heappop(self._waiting)[2]
            task()
