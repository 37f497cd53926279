"""Work that can pause. The window runs it a few milliseconds at a time; everything else runs it straight through."""

import threading
from collections.abc import Generator
from typing import TypeVar, cast

from tbdesk.model.pacing import paced

T = TypeVar("T")
Pausable = Generator[None, None, T]
_WAIT_SECONDS = 0.002
_TURN_SECONDS = 0.007


def finish(work: Pausable[T]) -> T:
    """Runs the work to its end, and returns its result."""
    while True:
        try:
            next(work)
        except StopIteration as end:
            return cast(T, end.value)


def finish_unless(stop: threading.Event, work: Pausable[T]) -> T | None:
    """Like `finish`, for a task thread. Once `stop` is set, it returns None at the next pause."""
    try:
        while not stop.is_set():
            for _ in paced([None]):  # Each piece waits while the GUI thread is behind.
                next(work)
    except StopIteration as end:
        return cast(T, end.value)
    return None


def on_worker(work: Pausable[T], takes_turns: bool = False) -> Pausable[T]:
    """Runs work that may wait for a file on a thread of its own, and yields until it has ended.

    Closing the result stops the work at its next pause. If `takes_turns`, the work goes past a pause only while the
    caller waits for it. Use that for work in Python, which would otherwise take the interpreter from the caller.
    """
    results: list[T] = []
    errors: list[Exception] = []
    has_ended, is_closed, may_run = threading.Event(), threading.Event(), threading.Event()
    may_run.set()

    def run() -> None:
        try:
            while not is_closed.is_set():
                next(work)
                if not may_run.is_set():
                    may_run.wait()
        except StopIteration as end:
            results.append(end.value)
        except Exception as error:
            errors.append(error)
        has_ended.set()

    threading.Thread(target=run, name="tbdesk-compute", daemon=True).start()
    try:
        while not has_ended.wait(_TURN_SECONDS if takes_turns else _WAIT_SECONDS):
            if takes_turns:
                may_run.clear()
            yield
            may_run.set()
    finally:
        is_closed.set()
        may_run.set()
    if errors:
        raise errors[0]
    return results[0]
