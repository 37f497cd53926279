"""A pool of threads for work that touches files. They are daemons, so a hung mount never blocks quitting."""

import heapq
import itertools
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Mapping

Rank = tuple[float, ...]
_QueuedTask = tuple[Rank, int, str, Callable[[], None]]
_STUCK_SECONDS = 0.5
_MAX_THREADS = 64
_task_numbers = itertools.count()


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
        self._busy: dict[str, int] = {}
        """The number of running tasks of each lane that has any."""
        self._began: dict[int, float] = {}
        self._lock = threading.Lock()

    def submit(self, task: Callable[[], None], lane: str, rank: Rank = ()) -> int:
        """Returns the task's number. Lower ranks run first. An error in `task` is reported as a bug."""
        number = next(_task_numbers)
        with self._lock:
            heapq.heappush(self._waiting, (rank, number, lane, task))
        if self._threads < self._limit or len(self._waiting) == 1:
            self.start_thread_if_needed()
        return number

    def change_ranks(self, ranks: Mapping[int, Rank]) -> None:
        """Takes new ranks by the tasks' numbers, and ignores those that are not waiting here."""
        with self._lock:
            for queue in (self._waiting, *self._parked.values()):
                queue[:] = [(ranks.get(number, rank), number, lane, task) for rank, number, lane, task in queue]
                heapq.heapify(queue)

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
            _, number, lane, task = taken
            try:
                task()
            except Exception as error:  # The thread must survive, or its lane would stay busy for ever.
                sys.excepthook(type(error), error, error.__traceback__)
            del task, taken  # Release the task's data now.
            with self._lock:
                del self._began[number]
                self._busy[lane] -= 1
                if not self._busy[lane]:
                    del self._busy[lane]
                if lane in self._parked:
                    heapq.heappush(self._waiting, heapq.heappop(self._parked[lane]))
                    if not self._parked[lane]:
                        del self._parked[lane]

    def _take_next(self) -> _QueuedTask | None:
        with self._lock:
            while self._waiting and (self._threads <= self._limit or self._threads <= self._allowed_threads()):
                _, number, lane, _ = taken = heapq.heappop(self._waiting)
                if (running := self._busy.get(lane, 0)) < self._limit:
                    self._busy[lane] = running + 1
                    self._began[number] = time.monotonic()
                    return taken
                heapq.heappush(self._parked[lane], taken)
            self._threads -= 1
            return None
