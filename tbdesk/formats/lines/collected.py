"""Collects the columns of a file's pieces, without ever holding a long column twice."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tbdesk.formats.lines.parser import Columns


class _CollectedNumbers:
    """A bytearray grows where it is, as long as no array shows it. Rows that an array shows are never changed."""

    def __init__(self, example: NDArray[Any]) -> None:
        self._dtype, self._row_shape = example.dtype, example.shape[1:]
        self._bytes = bytearray()
        self._size = 0
        self._shown_size = 0

    def append(self, rows: NDArray[Any]) -> None:
        self._size = self._write(rows)

    def followed_by(self, rows: NDArray[Any]) -> NDArray[Any]:
        end = self._write(rows)
        self._shown_size = max(self._shown_size, end)
        return np.frombuffer(self._bytes, self._dtype, end // self._dtype.itemsize).reshape(-1, *self._row_shape)

    def _write(self, rows: NDArray[Any]) -> int:
        """Writes the rows after those that were appended, and returns where they end."""
        data = rows.astype(self._dtype, casting="safe", copy=False).tobytes()
        end = self._size + len(data)
        changes_shown_rows = not data.startswith(self._bytes[self._size : min(end, self._shown_size)])
        if changes_shown_rows or (self._shown_size and end > len(self._bytes)):
            # The spare room keeps copies rare while the file grows.
            self._bytes = bytearray().join([memoryview(self._bytes)[: self._size], data, bytes(end // 8)])
            self._shown_size = 0
        elif data:
            self._bytes[self._size : end] = data
        return end


class _CollectedObjects:
    def __init__(self) -> None:
        self._parts: list[NDArray[Any]] = [np.empty(0, object)]

    def append(self, rows: NDArray[Any]) -> None:
        self._parts.append(rows)

    def followed_by(self, rows: NDArray[Any]) -> NDArray[Any]:
        if len(self._parts) > 1:
            self._parts = [np.concatenate(self._parts)]
        return np.concatenate([*self._parts, rows]) if len(rows) else self._parts[0]


class CollectedColumns:
    def __init__(self) -> None:
        self._columns: dict[str, _CollectedNumbers | _CollectedObjects] = {}

    def append(self, columns: Columns) -> None:
        for name, rows in columns.items():
            if len(rows):
                if name not in self._columns:
                    self._columns[name] = _CollectedObjects() if rows.dtype.hasobject else _CollectedNumbers(rows)
                self._columns[name].append(rows)

    def followed_by(self, last: Columns) -> Columns:
        """Returns all rows so far and then those of `last`, which are not kept, as their line may be half written."""
        return {
            name: self._columns[name].followed_by(rows) if name in self._columns else rows
            for name, rows in last.items()
        }
