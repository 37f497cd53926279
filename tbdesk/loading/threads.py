"""Single calls that run on other threads, because they may wait for a network or a hung mount."""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")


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
        except BaseException as error:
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
