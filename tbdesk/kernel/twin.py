"""The kernel in Python: the specification, the reference in tests, and the fallback where there is no compiler."""

from __future__ import annotations

import math
import re
import struct
from typing import TYPE_CHECKING

from crcmod.predefined import mkPredefinedCrcFun

from tbdesk.kernel import twin_text
from tbdesk.kernel.interface import FRAME_SIZE, HEADER_SIZE, MAX_PAYLOAD, PointEncoding, mask

if TYPE_CHECKING:
    from typing_extensions import Buffer

NAME = "python"
CHECKSUM = "crcmod"
parse_decimals = twin_text.parse_decimals
find_fields = twin_text.find_fields
parse_fields = twin_text.parse_fields
parse_float_rows = twin_text.parse_float_rows

_crc32c = mkPredefinedCrcFun("crc-32c")
_HEADER = struct.Struct("<QI")
_INTEGER, _FLOAT = struct.Struct("=q"), struct.Struct("=d")
_UPPER_HALF_OF_LENGTH = re.compile(b"\0\0\0\0")
_NOT_ZERO = re.compile(b"[^\0]")


def crc32c(data: Buffer, crc: int = 0, /) -> int:
    return int(_crc32c(data, crc))


def _payload_size(view: memoryview, at: int) -> int | None:
    size, checksum = _HEADER.unpack_from(view, at)
    return size if size <= MAX_PAYLOAD and mask(crc32c(view[at : at + 8])) == checksum else None


def find_header(chunk: Buffer, /) -> int:
    view = memoryview(chunk)
    at = 0
    while zeros := _UPPER_HALF_OF_LENGTH.search(view, at + 4):
        at = zeros.start() - 4
        if at > len(view) - HEADER_SIZE:
            break
        if _payload_size(view, at) is not None:
            return at
        if not (not_zero := _NOT_ZERO.search(view, at)):
            break
        at = max(at + 1, not_zero.start() - HEADER_SIZE + 1)  # No header is all zeros.
    return -1


def count_records(chunk: Buffer, verify: bool, /) -> tuple[int, int]:
    view = memoryview(chunk)
    at = count = 0
    while at + FRAME_SIZE <= len(view):
        size = _payload_size(view, at)
        if size is None:
            break
        end = at + FRAME_SIZE + size
        if end > len(view):
            break
        if verify and mask(crc32c(view[at + HEADER_SIZE : end - 4])) != int.from_bytes(view[end - 4 : end], "little"):
            break
        at = end
        count += 1
    return at, count


def smooth(values: Buffer, weight: float, /) -> None:
    cells = memoryview(values).cast("B").cast("d")
    mean, decay = 0.0, 1.0
    for index, value in enumerate(cells):
        if math.isfinite(value):
            decay *= weight
            share = (1 - weight) / (1 - decay)
            if value != mean:  # A constant stays exactly constant.
                mean = mean * (1 - share) + value * share
            cells[index] = mean


def parse_integers(text: Buffer, columns: int, terminator: bytes, cells: Buffer, /) -> tuple[int, int]:
    blank = b"[" + b" \t\r\n".replace(terminator, b"") + b"]"
    row = re.compile(blank + b"*+" + (blank + b"++").join([rb"(\d{1,18})"] * columns) + blank + b"*+" + terminator)
    target = memoryview(cells).cast("B").cast("q")
    at = rows = 0
    while rows < len(target) // columns and (match := row.match(text, at)):
        for index, digits in enumerate(match.groups(), rows * columns):
            target[index] = int(digits)
        at = match.end()
        rows += 1
    return at, rows


def scan_traces(chunk: Buffer, rows: Buffer, /) -> tuple[int, int]:
    """Reads nothing, so every record goes through protobuf."""
    return 0, 0


def release_memory() -> None:
    """Does nothing, as Python has no control over the allocator."""


class _PointColumn:
    def __init__(self) -> None:
        self.block = bytearray(3 * 8 * 8)
        self.plugin = b""
        self.size = self.non_finite = self.published = 0

    def append(self, step: int, wall_time: float, cell: struct.Struct, value: float) -> None:
        stride = len(self.block) // 3
        at = 8 * self.size
        if at == stride:
            # Make a new block, since snapshots may still use the old one.
            self.block = bytearray().join(self.block[i * stride : (i + 1) * stride] + bytes(stride) for i in range(3))
            stride *= 2
        _INTEGER.pack_into(self.block, at, step)
        _FLOAT.pack_into(self.block, stride + at, wall_time)
        cell.pack_into(self.block, 2 * stride + at, value)
        self.size += 1
        if not math.isfinite(value):
            self.non_finite += 1

    def wall_time(self, index: int) -> float:
        return float(_FLOAT.unpack_from(self.block, len(self.block) // 3 + 8 * index)[0])


class Columns:
    def __init__(self, first_offset: int, mindspore: bool, /) -> None:
        self._columns: dict[tuple[bytes, int], _PointColumn] = {}

    def scan(self, chunk: Buffer, offset: int, file_size: int, room: int = 2**63, /) -> int:
        """Reads nothing, so every record goes through protobuf, and comes back through `append`."""
        return 0

    def append(self, tag: bytes, encoding: int, plugin: bytes, step: int, wall_time: float, value: float, /) -> None:
        column = self._columns.get((tag, encoding))
        if column is None:
            column = self._columns[tag, encoding] = _PointColumn()
        column.plugin = column.plugin or plugin
        column.append(step, wall_time, _FLOAT if encoding == PointEncoding.SCALAR else _INTEGER, value)

    def changes(self) -> list[tuple[bytes, int, bytes, int, int, Buffer]]:
        changes: list[tuple[bytes, int, bytes, int, int, Buffer]] = []
        for (tag, encoding), column in self._columns.items():
            if column.size > column.published:
                block = memoryview(column.block).toreadonly()
                changes.append((tag, encoding, column.plugin, column.size, column.non_finite, block))
                column.published = column.size
        return changes

    def time_span(self) -> tuple[float, float]:
        scalars = (column for (_, encoding), column in self._columns.items() if encoding == PointEncoding.SCALAR)
        ends = (column.wall_time(index) for column in scalars for index in (0, column.size - 1))
        times = list(filter(math.isfinite, ends))
        return min(times, default=math.inf), max(times, default=-math.inf)
