"""Reads the lines around a place in a printed log. It touches the file, so the GUI thread must not call it."""

from bisect import bisect_right
from typing import NamedTuple

from tbdesk.formats.colours import without_colours
from tbdesk.formats.lines.source import TextSource
from tbdesk.formats.printed.extras import PrintedFile
from tbdesk.formats.printed.shapes import text_of
from tbdesk.model.text import printable
from tbdesk.storage import volumes

_BYTES_AROUND = 48 << 10
_LINES_AROUND = 200
_MAX_SHOWN_LENGTH = 2000
_PROBE_SIZE = 4096


class Excerpt(NamedTuple):
    lines: list[str]
    first: int
    """The number of the first line."""
    marked: int
    """The number of the line that was asked for."""


def shown_text(line: bytes) -> str:
    text = without_colours(text_of(line[: 8 * _MAX_SHOWN_LENGTH])).expandtabs(4).rstrip()
    return printable(text[:_MAX_SHOWN_LENGTH] + "…" if len(text) > _MAX_SHOWN_LENGTH else text)


def excerpt_at(file: PrintedFile, offset: int) -> Excerpt:
    """A line that was redrawn is shown as it was at `offset`, or else as it was last. Raises OSError."""
    wanted = max(0, offset - _BYTES_AROUND)
    start, number = file.line_starts[bisect_right(file.line_starts, (wanted, 2**63)) - 1]
    data = _text_between(file.path, start, min(file.size, offset + _BYTES_AROUND))
    at = offset - start
    marked = number + data.count(b"\n", 0, at)
    before = data[max(0, at - _BYTES_AROUND) : at].split(b"\n")
    own, *after = data[at:].split(b"\n")
    if at > _BYTES_AROUND:
        del before[0]  # It lacks its start.
    if after and (not after[-1] or start + len(data) < file.size):
        del after[-1]
    own = before.pop().rpartition(b"\r")[2] + own.partition(b"\r")[0] if before else own.partition(b"\r")[0]
    lines = [*before[-_LINES_AROUND:], own, *after[:_LINES_AROUND]]
    last_draws = [line.rstrip(b"\r ").rpartition(b"\r")[2] for line in lines]
    return Excerpt(list(map(shown_text, last_draws)), marked - len(before[-_LINES_AROUND:]), marked)


def _text_between(path: str, start: int, end: int) -> bytes:
    size = volumes.status(path).size
    source = TextSource()
    with volumes.open_file(path) as file:
        first = source.read(file, size, 64 << 10) or b""
        file.seek(0)
        raw = (file.read(_PROBE_SIZE) or b"").replace(b"\r", b"\n")
        skipped = next((count for count in (0, 3) if first.replace(b"\r", b"\n").startswith(raw[count:])), None)
        if first and skipped is not None and start > len(first):
            # The file is neither compressed nor UTF-16, so its text can be read from any place.
            source.position = start + skipped
            position, first = start, b""
        else:
            position = 0
        pieces = []
        piece: bytes | None = first
        while piece is not None and position < end:
            if position + len(piece) > start:
                pieces.append(piece[max(0, start - position) : end - position])
            position += len(piece)
            piece = source.read(file, size) if position < end else None
    return b"".join(pieces)
