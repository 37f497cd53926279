"""How a W&B log is divided into blocks, and its records into parts with checksums."""

import re
import struct
import zlib
from typing import NamedTuple

from tbdesk.storage.window import FileWindow

BLOCK_SIZE = 32768
MAX_RECORD_SIZE = 64 << 20
_HEADER = struct.Struct("<IHB")
_WHOLE, _FIRST, _MIDDLE, _LAST = 1, 2, 3, 4
_TYPE_OF_A_START = re.compile(b"[\x01\x02]")
# A search inside a damaged block may checksum this many bytes. Each place that it tries counts as a few more.
_MAX_SEARCH_COST = 1 << 20
_COST_OF_A_TRY = 512


class IntactRecord(NamedTuple):
    payload: bytes
    end: int


class LostBytes(NamedTuple):
    end: int | None
    """Where reading can continue, or None if nothing intact follows yet."""
    cause: str = "damaged"


def record_at(window: FileWindow, offset: int) -> IntactRecord | LostBytes | None:
    """Returns None if the file ends before the record does."""
    parts: list[bytes] = []
    size = 0
    while True:
        if _room(offset) < _HEADER.size:
            offset += _room(offset)
        block = window.view(offset, _room(offset))[: _room(offset)]
        part = _part_at(block, 0)
        if part is None:
            return _after_bad_part(block, offset)
        kind, data = part
        begins = kind in (_WHOLE, _FIRST)
        if begins and parts:
            return LostBytes(offset)
        offset += _HEADER.size + len(data)
        if not begins and not parts:
            return LostBytes(offset)
        parts.append(bytes(data))
        size += len(data) + _HEADER.size
        if size > MAX_RECORD_SIZE:
            return LostBytes(offset, f"part of a record of over {MAX_RECORD_SIZE >> 20} MiB")
        if kind in (_WHOLE, _LAST):
            return IntactRecord(b"".join(parts), offset)


def _room(offset: int) -> int:
    return BLOCK_SIZE - offset % BLOCK_SIZE


def _part_at(block: memoryview, at: int) -> tuple[int, memoryview] | None:
    """Returns the type and the data of a part that is complete and intact."""
    if at + _HEADER.size > len(block):
        return None
    checksum, size, kind = _HEADER.unpack_from(block, at)
    start = at + _HEADER.size
    if not _WHOLE <= kind <= _LAST or start + size > len(block):
        return None
    return (kind, block[start : start + size]) if zlib.crc32(block[start - 1 : start + size]) == checksum else None


def _after_bad_part(block: memoryview, offset: int) -> LostBytes | None:
    """`block` reaches from the part to the end of its block, or of the file."""
    if (found := _next_start(block)) is not None:
        return LostBytes(offset + found)
    if len(block) == _room(offset):
        return LostBytes(offset + len(block))
    if len(block) < _HEADER.size:
        return None
    _, size, kind = _HEADER.unpack_from(block)
    is_unfinished = _WHOLE <= kind <= _LAST and len(block) < _HEADER.size + size <= _room(offset)
    return None if is_unfinished else LostBytes(None)


def _next_start(block: memoryview) -> int | None:
    """W&B's own reader gives up a damaged block. Its checksums let us find the next record inside it."""
    cost = 0
    for match in _TYPE_OF_A_START.finditer(block, _HEADER.size):
        at = match.end() - _HEADER.size
        if _part_at(block, at):
            return at
        size = _HEADER.unpack_from(block, at)[1]
        cost += _COST_OF_A_TRY + (size if at + size < len(block) else 0)
        if cost > _MAX_SEARCH_COST:
            break
    return None
