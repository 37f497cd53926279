"""Limits the memory that the pages of event files and Parquet files take. Any thread may call this."""

import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol
from weakref import ReferenceType, ref

from tbdesk.storage import headroom

_MIN_SPARE_BYTES = 64 << 20


class Droppable(Protocol):
    @property
    def holds_data(self) -> bool: ...

    def drop_data(self) -> None:
        """Frees the data. It is read again if it is needed."""


class _PageMemory:
    def __init__(self) -> None:
        self.limit = 512 << 20
        self._lock = threading.Lock()
        self._pages: deque[tuple[ReferenceType[Droppable], int]] = deque()
        """Each page with its size, oldest first."""
        self._total = 0
        """This counts the pages that have gone or have dropped their data too, until the next check."""
        self._count_to_check = 0

    def keep(self, page: Droppable, size: int) -> None:
        is_short = headroom.is_short(_MIN_SPARE_BYTES)
        with self._lock:
            self._pages.append((ref(page), size))
            self._total += size
            if is_short or self._total > self.limit or len(self._pages) > self._count_to_check:
                self._drop_oldest(min(self.limit, self._total // 2) if is_short else self.limit)

    def _drop_oldest(self, limit: int) -> None:
        self._pages = deque(entry for entry in self._pages if (page := entry[0]()) and page.holds_data)
        self._total = sum(size for _, size in self._pages)
        # Freeing a little more than needed keeps these checks rare. The newest page is about to be used.
        while self._total > limit - limit // 8 and len(self._pages) > 1:
            reference, size = self._pages.popleft()
            self._total -= size
            if page := reference():
                page.drop_data()
        self._count_to_check = 2 * len(self._pages) + 1000


_memory = _PageMemory()
keep = _memory.keep


@contextmanager
def using_limit(size: int) -> Iterator[None]:
    """A command that looks at each point at most once needs less memory for pages than the window does."""
    previous = _memory.limit
    _memory.limit = size
    try:
        yield
    finally:
        _memory.limit = previous
