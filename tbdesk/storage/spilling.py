"""A temporary file for points that do not fit in memory, and that are slow to read from their log again."""

from __future__ import annotations

import os
import threading
import weakref
from contextlib import suppress
from typing import IO, TYPE_CHECKING

if TYPE_CHECKING:
    from typing_extensions import Buffer


class SpillFile:
    """Any thread may call it. The file has no name, and is gone when this object is."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._file: IO[bytes] | None = None

    def write(self, data: Buffer) -> int | None:
        """Returns where the data begins, or None if it could not be written."""
        import tempfile

        with self._lock, suppress(OSError):
            if self._file is None:
                self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            start = self._file.seek(0, os.SEEK_END)
            if self._file.write(data) == len(memoryview(data)):
                return start
        return None

    def read(self, start: int, size: int) -> bytes:
        """The result may be short or damaged."""
        with self._lock, suppress(OSError):
            if self._file:
                self._file.seek(start)
                return self._file.read(size)
        return b""
