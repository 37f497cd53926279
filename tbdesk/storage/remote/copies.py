"""A remote file's blocks, through the cache. Of a file that has grown, only the new bytes are fetched."""

import json
import os
import zlib
from collections.abc import Callable
from typing import NamedTuple

from tbdesk.storage import cache
from tbdesk.storage.cache import BLOCK
from tbdesk.storage.listing import Status

_EDGE = 1024
_GLIMPSE = 32 << 10
_BLOCKS_AHEAD = 8
SMALL_TEXT = 256 << 10
"""Such a file may well have been written anew with the same two ends, and costs little to fetch again."""


class _Record(NamedTuple):
    size: int
    modified_ns: int
    lineage: str
    """Part of the blocks' names. It stays for as long as the file is only added to."""
    is_text: bool = False
    head: tuple[int, int, int] = (0, 0, 0)
    tail: tuple[int, int, int] = (0, 0, 0)
    """Start, end and checksum of the last bytes that were fetched."""


class CachedFile:
    """For one opening of the file, on one thread."""

    def __init__(self, url: str, status: Status, read: Callable[[list[tuple[int, int]]], list[bytes]]) -> None:
        self._url, self._status, self._read = url, status, read
        self._record: _Record | None = None
        self._ahead: dict[int, bytes] = {}

    def block(self, number: int, needed: int) -> bytes:
        record = self._record = self._record or self._checked_record()
        known = self._ahead.get(number) or cache.get(f"{record.lineage} {number}") or b""
        if len(known) >= needed:
            return known
        is_glimpse = number == 0 and needed <= _GLIMPSE  # Most likely to tell what kind of file it is.
        self._fetch(record, number, known, _GLIMPSE if is_glimpse else (number + _BLOCKS_AHEAD) * BLOCK)
        return self._ahead[number]

    def _fetch(self, record: _Record, first: int, known: bytes, end: int) -> None:
        end = min(end, record.size)
        ranges = [(first * BLOCK + len(known), min((first + 1) * BLOCK, end))]
        if _is_cache_writable[0]:  # Or what is read ahead would be lost when the file is closed.
            for start in range((first + 1) * BLOCK, end, BLOCK):
                if cache.get(f"{record.lineage} {start // BLOCK}"):
                    break
                ranges.append((start, min(start + BLOCK, end)))
        self._ahead = dict(enumerate(self._read(ranges), first))
        self._ahead[first] = known + self._ahead[first]
        for number, data in self._ahead.items():
            if number == 0:
                record = record._replace(is_text=b"\0" not in data[:_EDGE], head=_edge(0, data[:_EDGE]))
            if data and (reach := number * BLOCK + len(data)) > record.tail[1]:
                record = record._replace(tail=_edge(reach - len(data[-_EDGE:]), data[-_EDGE:]))
        if self._keep(record):  # First, so that no block lies beyond what the record can vouch for.
            for number, data in self._ahead.items():
                _is_cache_writable[0] = cache.put(f"{record.lineage} {number}", data)

    def _checked_record(self) -> _Record:
        size, modified_ns = self._status[:2]
        if stored := cache.get(self._url):
            record = _Record(*json.loads(stored))
            if record[:2] == (size, modified_ns):
                return record
            if record.size != size and not (record.is_text and size <= SMALL_TEXT) and self._has_its_ends(record):
                self._keep(record := record._replace(size=size, modified_ns=modified_ns))
                return record
        return _Record(size, modified_ns, os.urandom(12).hex())

    def _has_its_ends(self, record: _Record) -> bool:
        edges = list({tuple(edge) for edge in (record.head, record.tail) if edge[1]})
        found = self._read([(start, end) for start, end, _ in edges])
        return all(_edge(edge[0], data) == edge for edge, data in zip(edges, found, strict=True))

    def _keep(self, record: _Record) -> bool:
        self._record = record
        _is_cache_writable[0] = cache.put(self._url, json.dumps(record).encode())
        return _is_cache_writable[0]


_is_cache_writable = [True]


def _edge(start: int, data: bytes) -> tuple[int, int, int]:
    return start, start + len(data), zlib.crc32(data)
