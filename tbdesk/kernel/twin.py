"""The kernel in Python: the specification, the reference in tests, and the fallback where there is no compiler."""

from __future__ import annotations

import math
import re
import struct
from itertools import pairwise
from typing import TYPE_CHECKING

from tbdesk.kernel import twin_columns, twin_text
from tbdesk.kernel.interface import FRAME_SIZE, HEADER_SIZE, MAX_PAYLOAD, mask

if TYPE_CHECKING:
    from typing_extensions import Buffer

NAME = "python"
CHECKSUM = "crcmod"
crc32c = twin_columns.crc32c
Columns = twin_columns.Columns
parse_decimals = twin_text.parse_decimals
find_fields = twin_text.find_fields
parse_fields = twin_text.parse_fields
parse_float_rows = twin_text.parse_float_rows

_HEADER = struct.Struct("<QI")
_UPPER_HALF_OF_LENGTH = re.compile(b"\0\0\0\0")
_NOT_ZERO = re.compile(b"[^\0]")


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


def smooth(values: Buffer, weight: float, state: tuple[float, float] = (0, 1), /) -> tuple[float, float]:
    cells = memoryview(values).cast("B").cast("d")
    mean, decay = state
    for index, value in enumerate(cells):
        if math.isfinite(value):
            decay *= weight
            share = (1 - weight) / (1 - decay)
            if value != mean:  # A constant stays exactly constant.
                mean = mean * (1 - share) + value * share
            cells[index] = mean
    return mean, decay


def mark_extremes(values: Buffer, starts: Buffer, marks: Buffer, /) -> None:
    cells, target = memoryview(values).cast("B").cast("d"), memoryview(marks).cast("B")
    for start, stop in pairwise([*memoryview(starts).cast("B").cast("q"), len(cells)]):
        block = list(cells[start:stop])
        finite = list(filter(math.isfinite, block))
        lowest_positive = min((value for value in finite if value > 0), default=math.inf)
        wanted = min(finite, default=math.inf), max(finite, default=math.inf), lowest_positive, math.inf, -math.inf
        places = [block.index(value) for value in wanted if value in block]
        first_nan = next((index for index, value in enumerate(block) if math.isnan(value)), 0)
        for index in (0, len(block) - 1, first_nan, *places):
            target[start + index] = 1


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


def scan_wandb(chunk: Buffer, offset: int, /) -> tuple[int, bytes, bytes, bytes, list[bytes]]:
    """Reads nothing, so every record goes through protobuf."""
    return 0, b"", b"", b"", []


def release_memory() -> None:
    """Does nothing, as Python has no control over the allocator."""
