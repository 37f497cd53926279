"""The shape of a line is its text with a mark in place of each number. Lines of one shape are understood only once.

This module needs no NumPy, and is the specification for scanning.py, which does the same to many lines at a time.
"""

import re

from tbdesk.formats.text import lines_as_utf8

NUMBER_MARK = b"\x01"
ROW_END = b"\x02"
"""Stands for the line ends inside a boxed table, which is read as one line."""
MAX_LINE_LENGTH = 64 << 10
COUNTER_ENDINGS = (b"poch", b"step", b"iter")
"""Digits that touch a word belong to it, as in “top5”, unless the word ends in one of these."""

_NUMBER = re.compile(rb"(?:(?<![\w)\]%/-])-)?(?:(?<=[ =:(])\.|(?<=[ =:(]-)\.)?\d+(?:(?:[.,]|[eE][-+]?)\d+)*")
_NAME_BEFORE = re.compile(rb"(?:(?<!\d)(?<!\x1b\[)[A-Za-z_@]|[A-Za-z]-)\Z")
_THOUSANDS = re.compile(rb"-?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?")
_BOX = re.compile(rb"^(?:\|[^|\r\n]{1,200}\|[^|\r\n]{1,200}\|\r?\n){2,500}", re.MULTILINE)
_BOX_ROW = re.compile(rb"\|[^|\r\n]+\|[^|\r\n]+\|\r?\n")


def shape_and_numbers(line: bytes) -> tuple[bytes, list[bytes]]:
    line = line.replace(NUMBER_MARK, b"?").replace(b"\xff", b"?")
    numbers = []

    def mark(match: re.Match[bytes]) -> bytes:
        start = match.start()
        is_after_name = match[0][:1].isdigit() and _NAME_BEFORE.search(line, max(0, start - 2), start)
        if is_after_name and line[max(0, start - 4) : start].lower() not in COUNTER_ENDINGS:
            return match[0]
        numbers.append(match[0])
        return NUMBER_MARK

    return re.sub(b"   +", b"  ", _NUMBER.sub(mark, line)), numbers


def number_from(text: bytes) -> float | None:
    """A comma separates thousands where it can, and is otherwise a decimal mark. Returns None for “1.2.3”."""
    try:
        return float(text.replace(b",", b"" if _THOUSANDS.fullmatch(text) else b"."))
    except ValueError:
        return None


def with_boxes_joined(data: bytes) -> bytes:
    """The result has the same length, so offsets stay valid."""
    if b"|" not in data:
        return data
    return _BOX.sub(lambda box: box[0][:-1].replace(b"\r", b" ").replace(b"\n", ROW_END) + b"\n", data)


def end_of_whole_lines(data: bytes) -> int:
    """Returns the end of the last line or redraw, or the start of a boxed table that may still grow."""
    end = max(data.rfind(b"\n"), data.rfind(b"\r", 0, len(data) - 1)) + 1
    box_start = end
    while box_start and end - box_start < MAX_LINE_LENGTH // 2:
        start = data.rfind(b"\n", 0, box_start - 1) + 1
        if not _BOX_ROW.fullmatch(data, start, box_start):
            return box_start
        box_start = start
    return end if box_start else 0


def text_of(line: bytes) -> str:
    return lines_as_utf8(line).decode(errors="replace")
