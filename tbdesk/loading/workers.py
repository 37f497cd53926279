"""Threads for work that touches files. They are daemons, so a hung mount never blocks quitting."""

import heapq
import itertools
import threading
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")
_QueuedTask = tuple[float, int, str, Callable[[], None]]
_STUCK_SECONDS = 0.5
_MAX_THREADS = 64


class WorkerPool:
    """Runs at most `limit` tasks of each lane at a time. A lane is a group of tasks, such as those of one source.

    Threads exist only while there is work. When a thread is stuck, an extra one is started for the other lanes.
    """

    def __init__(self, name: str, limit: int) -> None:
        self._name = name
        self._limit = limit
        self._threads = 0
        self._waiting: list[_QueuedTask] = []
        self._parked: defaultdict[str, list[_QueuedTask]] = defaultdict(list)
        """For each lane, the tasks that wait because the lane already has `limit` tasks running."""
        self._busy: Counter[str] = Counter()
        self._began: dict[int, float] = {}
        self._task_ids = itertools.count()
        self._lock = threading.Lock()

    def submit(self, task: Callable[[], None], lane: str, rank: float = 0) -> None:
        """Lower ranks run first. `task` must not raise."""
        with self._lock:
            heapq.heappush(self._waiting, (rank, next(self._task_ids), lane, task))
        self.start_thread_if_needed()

    def start_thread_if_needed(self) -> None:
        """Call this regularly, so that stuck threads are replaced."""
        with self._lock:
            if not self._waiting or self._threads >= self._allowed_threads():
                return
            self._threads += 1
        threading.Thread(target=self._work, name=self._name, daemon=True).start()

    def _allowed_threads(self) -> int:
        long_ago = time.monotonic() - _STUCK_SECONDS
        stuck = sum(1 for began in self._began.values() if began < long_ago)
        return min(self._limit + stuck, _MAX_THREADS)

    def _work(self) -> None:
        while taken := self._take_next():
            _, task_id, lane, task = taken
            task()
            del task, taken  # Release the task's data now.
            with self._lock:
                del self._began[task_id]
                self._busy -= Counter([lane])
                if lane in self._parked:
                    heapq.heappush(self._waiting, heapq.heappop(self._parked[lane]))
                    if not self._parked[lane]:
                        del self._parked[lane]

    def _take_next(self) -> _QueuedTask | None:
        with self._lock:
            while self._waiting and self._threads <= self._allowed_threads():
                _, task_id, lane, _ = taken = heapq.heappop(self._waiting)
                if self._busy[lane] < self._limit:
                    self._busy[lane] += 1
                    self._began[task_id] = time.monotonic()
                    return taken
                heapq.heappush(self._parked[lane], taken)
            self._threads -= 1
            return None


def in_parallel(function: Callable[[T], R], items: Sequence[T]) -> list[R | OSError]:
    """Runs a few dozen calls that mostly wait for the network. An OSError is returned as a result, not raised."""
    results: list[Any] = [None] * len(items)
    waiting = deque(enumerate(items))
    threads = []

    def work() -> None:
        for index, item in drained(waiting):
            try:
                results[index] = function(item)
            except Exception as error:
                results[index] = error

    while len(waiting) > 1:
        threads.append(threading.Thread(target=work, name="tbdesk-ahead", daemon=True))
        threads[-1].start()
    work()
    for thread in threads:
        thread.join()
    for result in results:
        if isinstance(result, Exception) and not isinstance(result, OSError):
            raise result
    return results


def call_with_timeout(seconds: float, function: Callable[[], R]) -> R:
    """Calls `function` in a new thread. Raises TimeoutError after `seconds`, and leaves the thread running."""
    from concurrent.futures import Future

    def work() -> None:
        try:
            outcome.set_result(function())
        except Exception as error:
            outcome.set_exception(error)

    outcome: Future[R] = Future()
    threading.Thread(target=work, name="tbdesk-within", daemon=True).start()
    return outcome.result(seconds)


def drained(items: deque[T]) -> Iterator[T]:
    """Removes and yields items until the deque is empty. Several threads may drain the same deque."""
    while True:
        try:
            item = items.popleft()
        except IndexError:
            return
        yield item
