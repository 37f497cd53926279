"""The Python twins of the kernel's text parsers."""

from __future__ import annotations

import math
import re
from datetime import date
from typing import TYPE_CHECKING

from tbdesk.kernel.interface import Field

if TYPE_CHECKING:
    from typing_extensions import Buffer

_WORD = re.compile(rb"[^ \t\r]+")
_DECIMAL = re.compile(rb"-?[0-9]+\.?[0-9]*")
_FLOAT = re.compile(rb"-?([0-9]+\.?[0-9]*)(?:[eE][-+]?[0-9]{1,3})?")
_WHOLE = re.compile(rb"0|[1-9][0-9]{0,14}")
_TIME = re.compile(
    rb"(\d{4})([-/])(\d\d)\2(\d\d)[T ]([01]\d|2[0-3]):([0-5]\d):((?:[0-5]\d|60)(?:\.\d{0,13})?)(Z|[+-]\d\d:\d\d)?"
)
_EPOCH = date(1970, 1, 1).toordinal()


def _is_plain(word: bytes) -> bool:
    return _DECIMAL.fullmatch(word) is not None and len(word.translate(None, b"-.")) <= 15


def parse_decimals(text: Buffer, columns: int, cells: Buffer, counts: Buffer, /) -> int:
    numbers = memoryview(cells).cast("B").cast("d")
    sizes = memoryview(counts).cast("B").cast("b")
    lines = bytes(text).split(b"\n")[:-1][: min(len(sizes), len(numbers) // columns)]
    for row, line in enumerate(lines):
        words = _WORD.findall(line)
        is_plain = all(map(_is_plain, words))
        sizes[row] = len(words) if is_plain and len(words) <= columns else -1
        for column in range(sizes[row]):
            numbers[row * columns + column] = float(words[column])
    return len(lines)


def find_fields(text: Buffer, separator: bytes, width: int, ends: Buffer, /) -> int:
    offsets = memoryview(ends).cast("B").cast("i")
    rows = at = 0
    for line in bytes(text).split(b"\n")[:-1][: len(offsets) // width]:
        fields = line.split(separator)
        if len(fields) != width:
            break
        for column, field in enumerate(fields):
            offsets[rows * width + column] = at + len(field)
            at += len(field) + 1
        rows += 1
    return rows


def parse_fields(text: Buffer, bounds: Buffer, kind: int, cells: Buffer, /) -> int:
    data = bytes(text)
    offsets = memoryview(bounds).cast("B").cast("i")
    values = memoryview(cells).cast("B").cast("d")
    first_rows: dict[bytes, int] = {}
    count = min(len(offsets) // 2, len(values))
    for row in range(count):
        start, end = offsets[2 * row], offsets[2 * row + 1]
        if not 0 <= start <= end <= len(data):
            return row
        field = data[start:end].strip(b" \t\r")
        value = first_rows.setdefault(field, row) if kind == Field.LABEL else _value(field, kind)
        if value is None:
            return row
        values[row] = value
    return count


def parse_float_rows(text: Buffer, separator: bytes, width: int, cells: Buffer, /) -> int:
    values = memoryview(cells).cast("B").cast("d")
    room = len(values) // width
    lines = bytes(text).split(b"\n")[:-1][:room]
    for row, line in enumerate(lines):
        fields = line.split(separator)
        if len(fields) != width:
            return row
        for column, field in enumerate(fields):
            values[column * room + row] = _float(field.strip(b" \t\r"))
    return len(lines)


def _float(field: bytes) -> float:
    if not field:
        return math.nan
    match = _FLOAT.fullmatch(field) if len(field) <= 64 else None
    return float(field) if match and len(match[1].replace(b".", b"").lstrip(b"0")) <= 19 else math.inf


def _value(field: bytes, kind: int) -> float | None:
    if kind == Field.FLOAT:
        return _float(field)
    if kind == Field.WHOLE:
        return float(field) if _WHOLE.fullmatch(field) else math.nan
    if field in (b"", b"Unknown", b"None"):
        return math.nan
    if kind == Field.DECIMAL:
        return float(field) if _is_plain(field) else None
    match = _TIME.fullmatch(field)
    if not match or bool(match[8]) != (kind == Field.ZONED_TIME):
        return None
    year, _, month, day, hour, minute, second, zone = match.groups()
    try:
        days = date(int(year), int(month), int(day)).toordinal() - _EPOCH
    except ValueError:
        return None
    offset = 0
    if zone and zone != b"Z":
        offset = 3600 * int(zone[1:3]) + 60 * int(zone[4:])
        if zone.startswith(b"-"):
            offset = -offset
    return 86400 * days + 3600 * int(hour) + 60 * int(minute) - offset + float(second)
