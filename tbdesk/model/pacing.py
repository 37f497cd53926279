"""Lets a long loop on another thread wait while the GUI thread is behind, since the two share the interpreter."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import TypeVar

T = TypeVar("T")
_ITEMS_AT_ONCE = 64
_this_thread = threading.local()


@contextmanager
def giving_way(wait_for_gui: Callable[[], None]) -> Iterator[None]:
    """Inside the block, the `paced` loops of this thread call `wait_for_gui`."""
    _this_thread.wait_for_gui = wait_for_gui
    try:
        yield
    finally:
        _this_thread.wait_for_gui = None


def paced(items: Iterable[T], at_once: int = _ITEMS_AT_ONCE) -> Iterable[T]:
    """Returns the items, for one loop over them. Use it where there may be thousands, or each takes long."""
    wait_for_gui = getattr(_this_thread, "wait_for_gui", None)
    return _with_waits(iter(items), at_once, wait_for_gui) if wait_for_gui else items


def drained(pending: list[T]) -> Iterator[T]:
    """Like `paced`, for a loop that adds to its own list. It takes the items in order, until the list is empty."""
    while pending:
        items = pending.copy()
        pending.clear()
        yield from paced(items)


def _with_waits(items: Iterator[T], at_once: int, wait_for_gui: Callable[[], None]) -> Iterator[T]:
    while batch := list(islice(items, at_once)):
        wait_for_gui()
        yield from batch
