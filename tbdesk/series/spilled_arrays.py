"""Limits the memory that the points of tables, printed logs and trackers take. Any thread may call this.

The first arrays stay in memory, and those beyond the limit go to temporary files.
"""

import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.model.chunks import PointsLost
from tbdesk.storage.spilling import SpillFile

_BYTES_PER_FILE = 1 << 30  # A file is freed only with its last array, so closed logs would fill one large file.


class SpilledArray(NamedTuple):
    file: SpillFile
    start: int
    dtype: np.dtype[Any]
    size: int

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    def read(self) -> NDArray[Any]:
        """Raises OSError."""
        data = self.file.read(self.start, self.nbytes)
        if len(data) != self.nbytes:
            raise PointsLost(None, "its points cannot be read from their temporary file; open it again")
        return np.frombuffer(data, self.dtype)


StoredArray = NDArray[Any] | SpilledArray


def in_memory(array: StoredArray) -> NDArray[Any]:
    """Raises OSError."""
    return array.read() if isinstance(array, SpilledArray) else array


class _ArrayStore:
    """It takes no lock, as an array may be freed at any time. A race only makes a count slightly wrong."""

    def __init__(self) -> None:
        self.limit = 256 << 20
        self._kept_bytes = 0
        self._places: dict[int, SpilledArray | None] = {}
        """By the id of each living array that was stored, since tags share arrays. None if it stays in memory."""
        self._file: weakref.ReferenceType[SpillFile] | None = None

    def stored(self, array: NDArray[Any]) -> StoredArray:
        """The array must not change afterwards. It stays in memory if it cannot be written."""
        if not array.strides[0]:  # One number, repeated.
            return array
        if id(array) not in self._places:
            fits = self._kept_bytes + array.nbytes <= self.limit
            place = self._places[id(array)] = None if fits else self._spilled(array)
            kept_bytes = array.nbytes if place is None else 0
            self._kept_bytes += kept_bytes
            weakref.finalize(array, self._forget, id(array), kept_bytes)
        return self._places[id(array)] or array

    def _forget(self, key: int, kept_bytes: int) -> None:
        self._places.pop(key, None)
        self._kept_bytes -= kept_bytes

    def _spilled(self, array: NDArray[Any]) -> SpilledArray | None:
        file = (self._file and self._file()) or SpillFile()
        start = file.write(array.data.cast("B"))
        self._file = weakref.ref(file) if start is not None and start < _BYTES_PER_FILE else None
        return None if start is None else SpilledArray(file, start, array.dtype, len(array))


_store = _ArrayStore()
stored = _store.stored


@contextmanager
def using_limit(size: int) -> Iterator[None]:
    previous, _store.limit = _store.limit, size
    try:
        yield
    finally:
        _store.limit = previous
