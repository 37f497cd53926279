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
_Waiting = tuple[float, int, str, Callable[[], None]]
_STUCK_SECONDS = 0.5
_MOST_THREADS = 64


class WorkerPool:
    """Threads exist only while there is work. One that is stuck gets a stand-in, which serves the other lanes."""

    def __init__(self, name: str, limit: int) -> None:
        self._name, self._limit = name, limit
        self._threads = 0
        self._waiting: list[_Waiting] = []
        self._parked: defaultdict[str, list[_Waiting]] = defaultdict(list)
        """By lane, what waits because that lane has `limit` tasks running."""
        self._busy: Counter[str] = Counter()
        self._began: dict[int, float] = {}
        self._tickets = itertools.count()
        self._lock = threading.Lock()

    def submit(self, task: Callable[[], None], lane: str, rank: float = 0) -> None:
        """Lower ranks run first. `task` must not raise."""
        with self._lock:
            heapq.heappush(self._waiting, (rank, next(self._tickets), lane, task))
        self.review()

    def review(self) -> None:
        """Call this now and then."""
        with self._lock:
            if not self._waiting or self._threads >= self._allowed():
                return
            self._threads += 1
        threading.Thread(target=self._work, name=self._name, daemon=True).start()

    def _allowed(self) -> int:
        long_ago = time.monotonic() - _STUCK_SECONDS
        return min(self._limit + sum(began < long_ago for began in self._began.values()), _MOST_THREADS)

    def _work(self) -> None:
        while taken := self._take():
            _, ticket, lane, task = taken
            task()
            del task, taken
            with self._lock:
                del self._began[ticket]
                self._busy -= Counter([lane])
                if lane in self._parked:
                    heapq.heappush(self._waiting, heapq.heappop(self._parked[lane]))
                    if not self._parked[lane]:
                        del self._parked[lane]

    def _take(self) -> _Waiting | None:
        with self._lock:
            while self._waiting and self._threads <= self._allowed():
                _, ticket, lane, _ = taken = heapq.heappop(self._waiting)
                if self._busy[lane] < self._limit:
                    self._busy[lane] += 1
                    self._began[ticket] = time.monotonic()
                    return taken
                heapq.heappush(self._parked[lane], taken)
            self._threads -= 1
            return None


def in_parallel(function: Callable[[T], R], items: Sequence[T]) -> list[R | OSError]:
    """For a few dozen calls that mostly wait for the network."""
    results: list[Any] = [None] * len(items)
    waiting, threads = deque(enumerate(items)), []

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
    for fault in (one for one in results if isinstance(one, Exception) and not isinstance(one, OSError)):
        raise fault
    return results


def within(seconds: float, function: Callable[[], R]) -> R:
    """Raises TimeoutError, leaving the call to itself."""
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
    """Several threads may drain the same items."""
    while True:
        try:
            item = items.popleft()
        except IndexError:
            return
        yield item
