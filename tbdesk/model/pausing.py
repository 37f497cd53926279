"""Work that can pause. The window runs it a few milliseconds at a time; everything else runs it straight through."""

import threading
import time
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

    Closing the result stops the work at its next pause. If `takes_turns`, the work stops after a few milliseconds until
    the caller waits for it again. Use that for work in Python, which would otherwise keep the caller from running.
    """
    results: list[T] = []
    errors: list[Exception] = []
    has_ended, has_paused, has_turn, is_closed = (threading.Event() for _ in range(4))

    def run() -> None:
        turn_ends_at = time.monotonic() + _TURN_SECONDS
        try:
            while not is_closed.is_set():
                next(work)
                # The worker ends its own turn, since the caller may not get the GIL before it does.
                if takes_turns and time.monotonic() > turn_ends_at:
                    has_turn.clear()
                    has_paused.set()
                    if not is_closed.is_set():
                        has_turn.wait()
                    turn_ends_at = time.monotonic() + _TURN_SECONDS
        except StopIteration as end:
            results.append(end.value)
        except Exception as error:
            errors.append(error)
        has_ended.set()
        has_paused.set()

    threading.Thread(target=run, name="tbdesk-compute", daemon=True).start()
    try:
        while True:
            has_paused.wait(_TURN_SECONDS + _WAIT_SECONDS if takes_turns else _WAIT_SECONDS)
            if has_ended.is_set():
                break
            yield
            if has_paused.is_set() and not has_ended.is_set():
                has_paused.clear()
                has_turn.set()
    finally:
        is_closed.set()
        has_turn.set()
    if errors:
        raise errors[0]
    return results[0]
