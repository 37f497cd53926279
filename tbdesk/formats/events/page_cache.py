"""Keeps the pages of one large event file in the disk cache, with a checkpoint from which reading can resume.

A page's key is made from checksums of its points, so a cached page is never stale. A checkpoint can be, and is
checked against the file.
"""

import hashlib
import io
import marshal
import threading
from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from tbdesk.formats.events.pages import PageRecord
from tbdesk.storage import cache
from tbdesk.storage.stamps import FileStamp, program_stamp, stamp_of
from tbdesk.storage.window import FileWindow

if TYPE_CHECKING:
    from typing_extensions import Buffer

_SHARE_OF_LIMIT = 0.85  # A source that took all of the cache would push out its own first pages.
_SAMPLE_SIZE = 128
_SAMPLE_SPACING = 1 << 20
_MAX_SAMPLES = 256


def _samples(window: FileWindow, end: int) -> bytes:
    """Returns a checksum of evenly spaced bytes. Each sample holds a checksum that the log's writer computed."""
    spacing = max(_SAMPLE_SPACING, end // _MAX_SAMPLES)
    pieces = (window.peek(at, min(_SAMPLE_SIZE, end - at)) for at in range(0, end, spacing))
    return hashlib.sha256(b"".join(pieces)).digest()


@lru_cache(maxsize=4096)
def _page_key(summaries: bytes) -> str:
    return f"points {hashlib.sha256(summaries).hexdigest()}"


class PageCache:
    """Any thread may call `read`, `write` and `forget`. The thread that reads the file calls the rest."""

    def __init__(self, path: str) -> None:
        self._key = f"checkpoint {path}"
        self._stamp: FileStamp | None = None
        self._has_begun = False
        self._limit = cache.limit()
        self._bytes_per_log_byte = 0.0
        self._room_ends_at = 0.0
        self._written = 0
        self._writer: threading.Thread | None = None

    def begin_turn(self, file: io.RawIOBase, size: int, source_size: int) -> None:
        """Gives the file its share of the cache."""
        self._bytes_per_log_byte = _SHARE_OF_LIMIT * self._limit / source_size
        self._room_ends_at = self._bytes_per_log_byte * size
        stamp = stamp_of(file)
        is_first_turn, self._has_begun = not self._has_begun, True
        # If the file changes but does not grow, the old stamp stays, and so the checkpoint is not used next time.
        if is_first_turn or (stamp and self._stamp and stamp.size > self._stamp.size):
            self._stamp = stamp

    def read(self, page: PageRecord, at: int, size: int) -> bytes:
        """A size of -1 reads all. The result may be short or damaged."""
        return cache.get_part(_page_key(page.summaries), at, size)

    def write(self, page: PageRecord, data: "Buffer", values_end: int) -> bool:
        """Returns whether the cache has the steps and values. Wall times are left out if the source is too large."""
        view = memoryview(data)
        if len(view) > self._bytes_per_log_byte * (page.end - page.start):
            view = view[:values_end]
        has_room = self._written + len(view) <= self._room_ends_at
        if has_room and len(view) > len(page.media) and cache.put_unchecked(_page_key(page.summaries), view):
            self._written += len(view)
            return True
        return False

    def write_later(self, page: PageRecord, data: "Buffer", values_end: int, on_cached: Callable[[], None]) -> None:
        """Writes on another thread, while the caller reads the next page. Call `wait` before the turn ends."""

        def write() -> None:
            if self.write(page, data, values_end):
                on_cached()

        self.wait()
        self._writer = threading.Thread(target=write, name="tbdesk-cache", daemon=True)
        self._writer.start()

    def wait(self) -> None:
        if self._writer:
            self._writer.join()
            self._writer = None

    def save(self, window: FileWindow, end: int, state: tuple[Any, ...]) -> None:
        """`state` is what the reader knows about the bytes up to `end`, in plain tuples, lists and dictionaries."""
        if self._stamp:
            checkpoint = marshal.dumps((tuple(self._stamp), end, _samples(window, end), state))
            cache.put(self._key, program_stamp().encode() + checkpoint)

    def restore(self, window: FileWindow) -> tuple[Any, ...] | None:
        """Returns the saved state, if the file is unchanged or has only been appended to."""
        if not self._stamp or not (data := cache.get(self._key)):
            return None
        program = program_stamp().encode()
        if data[: len(program)] != program:
            return None
        # `get` has verified that these are the bytes of `save`.
        numbers, end, samples, state = marshal.loads(data[len(program) :])
        now, before = self._stamp, FileStamp(*numbers)
        has_grown = now.identity == before.identity and now.size > before.size
        is_valid = now == before or (has_grown and _samples(window, end) == samples)
        return tuple(state) if is_valid and end <= window.size else None

    def forget(self) -> None:
        cache.remove(self._key)
