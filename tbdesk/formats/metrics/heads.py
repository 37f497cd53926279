"""Reads enough of a file's start to see a header and some rows, however wide the table is."""

import re
import sys

from tbdesk.formats.interface import SNIFF_SIZE
from tbdesk.formats.lines.parser import Head
from tbdesk.formats.lines.reader import MAX_LINE_LENGTH, head_of
from tbdesk.formats.lines.source import TextSource
from tbdesk.formats.text import lines_as_utf8
from tbdesk.storage import volumes

_MAX_HEAD_SIZE = 4 * MAX_LINE_LENGTH
_MIN_CELLS = 20
_MAX_CELL_LENGTH = 600
_JSON_START = re.compile(rb"\s*[\[{]")
# A vocabulary is one long object too, but has only whole numbers.
_ROW_KEY = re.compile(rb'"[^"]{0,40}(?:step|epoch|iter|loss)[^"]{0,40}": *[-0-9]|": *-?[0-9]+\.', re.IGNORECASE)
_ROWS_OR_LISTS = re.compile(rb'\s*\[|[^\n]{0,200}": *\[')


def widened(head: Head, data: bytes, count: int, lines: int) -> tuple[Head, bool]:
    """Returns a head with at least `lines` lines if the file is a wide table, and whether the file goes on after it.

    `data` is what was read for `head`, when `count` bytes were asked for. Raises OSError.
    """
    if len(data) < count:
        return head, False
    if data.count(b"\n") < lines and _is_wide_table(data):
        longer, is_cut = _first_lines(head.path, lines)
        if longer.count(b"\n") > 1 or not _JSON_START.match(longer):
            return head_of(
                head.path, longer, len(longer) if is_cut else sys.maxsize, head.is_alone, head.answers
            ), is_cut
    if _JSON_START.match(data) and head.text.count("\n") < 2:
        # A JSON file is often one long line, so the text cannot end at a line end.
        whole_characters = data.rstrip(bytes(range(128, 256)))
        return head._replace(text=lines_as_utf8(whole_characters).decode(errors="replace")), True
    return head, True


def _first_lines(path: str, count: int) -> tuple[bytes, bool]:
    """Also returns whether the file goes on."""
    source = TextSource()
    data = bytearray()
    with volumes.open_file(path) as file:
        while count > 0 and len(data) < _MAX_HEAD_SIZE:
            if (piece := source.read(file, _MAX_HEAD_SIZE, SNIFF_SIZE)) is None:
                return bytes(data), source.position == _MAX_HEAD_SIZE
            data += piece
            count -= piece.count(b"\n")
    return bytes(data), True


def _is_wide_table(data: bytes) -> bool:
    if _JSON_START.match(data):
        is_flat = data.count(b'":') > max(_MIN_CELLS, len(data) / _MAX_CELL_LENGTH) and not _ROWS_OR_LISTS.match(data)
        return is_flat and _ROW_KEY.search(data) is not None
    first = max(data.split(b"\n", 30)[:30], key=len)
    separators = max(map(first.count, (b",", b";", b"\t")))
    has_names = re.search(rb"[A-Za-z]{2}", data[:200]) is not None
    return has_names and separators > max(_MIN_CELLS, len(first) / _MAX_CELL_LENGTH)
