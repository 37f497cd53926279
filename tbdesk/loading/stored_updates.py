"""Stores an Update in the disk cache: its records as a pickle, and its arrays beside that, in items of a few MB."""

import dataclasses
import io
import os
import pickle
from enum import Enum
from typing import Any

import numpy as np

from tbdesk.formats.interface import Update
from tbdesk.series.array_chunk import ArrayChunk
from tbdesk.series.spilled_arrays import SpilledArray, StoredArray, in_memory, stored
from tbdesk.storage import cache, headroom
from tbdesk.storage.stamps import program_stamp

_ITEM_SIZE = 4 << 20
_TOKEN_SIZE = 8


class _RecordPickler(pickle.Pickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.items: list[list[StoredArray]] = [[]]
        """The arrays of each item."""
        self.size = 0
        self._item_size = 0
        self._places: dict[int, tuple[Any, ...]] = {}

    def persistent_id(self, value: object) -> tuple[Any, ...] | None:
        if isinstance(value, np.generic):
            return "number", value.item()
        if isinstance(value, ArrayChunk):
            return "chunk", *map(self._place_of, value.arrays)
        return self._place_of(value) if isinstance(value, np.ndarray) else None

    def _place_of(self, value: StoredArray) -> tuple[Any, ...]:
        if isinstance(value, np.ndarray):
            if value.ndim != 1 or value.dtype.kind not in "iuf":
                raise pickle.PicklingError("only columns of numbers are stored")
            if len(value) and not value.strides[0]:
                return "constant", value.dtype.str, value.item(0), len(value)
        if id(value) not in self._places:  # Tags share their steps and times.
            if self._item_size >= _ITEM_SIZE:
                self.items.append([])
                self._item_size = 0
            self._places[id(value)] = "array", value.dtype.str, len(self.items) - 1, self._item_size, value.size
            self.items[-1].append(value)
            self._item_size += _padded(value.nbytes)
            self.size += value.nbytes
        return self._places[id(value)]


class _RecordUnpickler(pickle.Unpickler):
    """Makes only tbdesk's plain records, so a pickle can run no code."""

    def __init__(self, file: io.BytesIO, items: list[StoredArray]) -> None:
        super().__init__(file)
        self._items = items

    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name) if module.startswith("tbdesk.") and name.isidentifier() else None
        if isinstance(found, type) and (issubclass(found, tuple | Enum) or dataclasses.is_dataclass(found)):
            return found
        raise pickle.UnpicklingError(f"{module}.{name} is not a record")

    def persistent_load(self, place: tuple[Any, ...]) -> Any:
        if place[0] == "number":
            return place[1]
        if place[0] == "chunk":
            return ArrayChunk(*map(self._array_at, place[1:]))
        return in_memory(self._array_at(place))

    def _array_at(self, place: tuple[Any, ...]) -> StoredArray:
        if place[0] == "constant":
            return np.broadcast_to(np.array(place[2], place[1]), place[3])
        _, dtype, number, offset, count = place
        item, start = self._items[number], _TOKEN_SIZE + offset
        if isinstance(item, SpilledArray):
            return SpilledArray(item.file, item.start + start, np.dtype(dtype), count)
        return np.frombuffer(item, dtype, count, start)


def _padded(size: int) -> int:
    return size + -size % 8


def save(path: str, state: str, update: Update) -> None:
    """Replaces what is stored for `path`. An update that is too large, or is not plain data, is not stored."""
    records = io.BytesIO()
    pickler = _RecordPickler(records)
    try:
        pickler.dump(update)
    except (pickle.PicklingError, TypeError, AttributeError):
        return
    if pickler.size > cache.limit() // 2:
        return
    token = os.urandom(_TOKEN_SIZE)  # Another process may be saving another state under the same keys.
    for number, arrays in enumerate(pickler.items):
        pieces = (in_memory(array).tobytes().ljust(_padded(array.nbytes), b"\0") for array in arrays)
        if not cache.put(f"arrays {number} {path}", b"".join([token, *pieces])):
            return
    header = _header(state) + token + len(pickler.items).to_bytes(4)
    cache.put(f"update {path}", header + records.getvalue())


def load(path: str, state: str) -> Update | None:
    header = _header(state)
    file = io.BytesIO(cache.get(f"update {path}") or b"")
    if file.read(len(header)) != header:
        return None
    token, items = file.read(_TOKEN_SIZE), []
    for number in range(int.from_bytes(file.read(4))):
        item = cache.get(f"arrays {number} {path}")
        if item is None or not item.startswith(token) or headroom.is_short():
            return None
        items.append(stored(np.frombuffer(item, np.uint8)))
    try:
        update: Update = _RecordUnpickler(file, items).load()
    except pickle.UnpicklingError:
        return None
    return update


def _header(state: str) -> bytes:
    return f"{program_stamp()} {state!a}\n".encode()
