"""Reads a remote file's blocks through the cache. If a file has grown, only the new bytes are fetched."""

import json
import os
import zlib
from collections.abc import Callable
from typing import NamedTuple

from tbdesk.storage import cache
from tbdesk.storage.cache import BLOCK
from tbdesk.storage.listing import Status

_EDGE_BYTES = 1024
_PREVIEW_BYTES = 32 << 10
_BLOCKS_AHEAD = 8
_SMALL_TEXT_BYTES = 256 << 10
"""A text file this small is fetched whole when it changes: it may have been rewritten with the same start and end."""
_is_cache_writable = True


class _Record(NamedTuple):
    """What the cache knows about one remote file."""

    size: int
    modified_ns: int
    block_prefix: str
    """The start of the blocks' cache keys. It stays the same while the file is only appended to."""
    is_text: bool = False
    head: tuple[int, int, int] = (0, 0, 0)
    tail: tuple[int, int, int] = (0, 0, 0)
    """`head` and `tail` are the start, end and checksum of the first and the last bytes that were fetched."""


class CachedFile:
    """The blocks of one open remote file. Only one thread may use it."""

    def __init__(self, url: str, status: Status, read: Callable[[list[tuple[int, int]]], list[bytes]]) -> None:
        self._url = url
        self._status = status
        self._read = read
        self._record: _Record | None = None
        self._ahead: dict[int, bytes] = {}

    def block(self, number: int, needed: int) -> bytes:
        if self._record is None:
            self._record = self._checked_record()
        record = self._record
        cached = self._ahead.get(number) or cache.get(f"{record.block_prefix} {number}") or b""
        if len(cached) >= needed:
            return cached
        is_preview = number == 0 and needed <= _PREVIEW_BYTES  # The reader is probably only checking the file's type.
        self._fetch(record, number, cached, _PREVIEW_BYTES if is_preview else (number + _BLOCKS_AHEAD) * BLOCK)
        return self._ahead[number]

    def _fetch(self, record: _Record, first: int, cached: bytes, end: int) -> None:
        global _is_cache_writable
        end = min(end, record.size)
        ranges = [(first * BLOCK + len(cached), min((first + 1) * BLOCK, end))]
        if _is_cache_writable:  # Otherwise blocks that are read ahead would be lost when the file is closed.
            for start in range((first + 1) * BLOCK, end, BLOCK):
                if cache.get(f"{record.block_prefix} {start // BLOCK}"):
                    break
                ranges.append((start, min(start + BLOCK, end)))
        self._ahead = dict(enumerate(self._read(ranges), first))
        self._ahead[first] = cached + self._ahead[first]
        for number, data in self._ahead.items():
            if number == 0:
                record = record._replace(is_text=b"\0" not in data[:_EDGE_BYTES], head=_edge(0, data[:_EDGE_BYTES]))
            block_end = number * BLOCK + len(data)
            if data and block_end > record.tail[1]:
                record = record._replace(tail=_edge(block_end - len(data[-_EDGE_BYTES:]), data[-_EDGE_BYTES:]))
        if self._save_record(record):  # The record goes first, so that it covers every cached block.
            for number, data in self._ahead.items():
                _is_cache_writable = cache.put(f"{record.block_prefix} {number}", data)

    def _checked_record(self) -> _Record:
        size, modified_ns = self._status[:2]
        if stored := cache.get(self._url):
            record = _Record(*json.loads(stored))
            if record[:2] == (size, modified_ns):
                return record
            is_small_text = record.is_text and size <= _SMALL_TEXT_BYTES
            if record.size != size and not is_small_text and self._edges_match(record):
                record = record._replace(size=size, modified_ns=modified_ns)
                self._save_record(record)
                return record
        return _Record(size, modified_ns, os.urandom(12).hex())

    def _edges_match(self, record: _Record) -> bool:
        edges = list({tuple(edge) for edge in (record.head, record.tail) if edge[1]})
        fetched = self._read([(start, end) for start, end, _ in edges])
        return all(_edge(edge[0], data) == edge for edge, data in zip(edges, fetched, strict=True))

    def _save_record(self, record: _Record) -> bool:
        global _is_cache_writable
        self._record = record
        _is_cache_writable = cache.put(self._url, json.dumps(record).encode())
        return _is_cache_writable


def _edge(start: int, data: bytes) -> tuple[int, int, int]:
    return start, start + len(data), zlib.crc32(data)
