"""Cuts a trace's list of events into pieces that are valid JSON, however the file ends or is damaged."""

import json
import re
from collections.abc import Callable, Iterator
from typing import TypeVar

from tbdesk.features.traces.model import TraceError
from tbdesk.formats.lines.source import TextSource
from tbdesk.storage import headroom, volumes

T = TypeVar("T")
SIZE, _LONGEST = 256 << 10, 64 << 20
_START = re.compile(rb'\A\s*\[|"traceEvents"\s*:\s*\[')
_BETWEEN = re.compile(rb'\}\s*,\s*(?=\{\s*"(?:ph|name|cat|pid|tid|ts|dur|args|id|bp|s)"\s*:)')
_BLANK, _NEXT = re.compile(r"[\s,]*", re.ASCII), re.compile(r'\{\s*"(?:ph|name|cat|pid|tid|ts|dur|args|id)"\s*:')
_MOST_LISTED = 20


class Chunks:
    def __init__(self, path: str, size: int, report: Callable[[int, int], None]) -> None:
        self._path, self._size, self._report = path, size, report
        self.troubles: list[str] = []
        self.around = b""
        """What stands before and after the events."""
        self._skipped = 0

    def read(self, decode: Callable[[bytes], T | None]) -> Iterator[tuple[bytes, T]]:
        """`decode` takes a JSON list, and gives None if it is no list of events."""
        pieces, data = self._pieces(), b""
        while not (start := _START.search(data)):
            if (more := _at_least(pieces, max(SIZE, len(data)))) == b"" or len(data) > _LONGEST:
                raise TraceError("it has no list of events")
            data += more
        self.around, data, offset = data[: start.end()], data[start.end() :], start.end()
        wanted, is_closed = SIZE, False
        while not is_closed:
            if headroom.is_short(offset // 4):  # Nesting the spans takes about that much.
                self.troubles.append(f"reading stopped at byte {offset:,} of its text, as memory would run out")
                return
            data += (more := _at_least(pieces, wanted))
            cuts = list(_BETWEEN.finditer(data, max(0, len(data) - 4000))) or list(_BETWEEN.finditer(data))
            if more and cuts and (events := decode(text := b"[%b]" % data[: cuts[-1].start() + 1].lstrip(b" \t\r\n,"))):
                yield text, events
                used = cuts[-1].end()
            else:
                sound, used, is_closed = self._one_by_one(data, offset, is_last=not more)
                yield from self._decoded(sound, decode)
            data, offset, wanted = data[used:], offset + used, SIZE if used else len(data)
            if not more or (not used and len(data) > _LONGEST):
                break
        if is_closed:
            self.around += data + _at_least(pieces, 16 * SIZE)
        elif data.strip(b" \t\r\n,") or self.around.lstrip().startswith(b"{"):
            self.troubles.append(f"it breaks off at byte {offset:,} of its text; all events before that were read")
        if self._skipped > _MOST_LISTED:
            self.troubles.append(f"{self._skipped - _MOST_LISTED:,} more events were skipped")

    def _pieces(self) -> Iterator[bytes]:
        source = TextSource()
        with volumes.open_file(self._path) as file:
            while (piece := source.read(file, self._size, SIZE)) is not None:
                self._report(source.position, self._size)
                yield piece
        self.troubles += filter(None, [source.fault])

    def skip(self, cause: str) -> None:
        self._skipped += 1
        self.troubles += [cause] * (self._skipped <= _MOST_LISTED)

    def _one_by_one(self, data: bytes, offset: int, is_last: bool) -> tuple[list[tuple[int, bytes]], int, bool]:
        """The whole values and their offsets, the bytes used, and whether the list has ended."""
        text, decoder, at, found = data.decode("latin-1"), json.JSONDecoder(strict=False), 0, []
        while (at := _BLANK.match(text, at).end()) < len(text) and text[at] != "]":  # type: ignore[union-attr]
            try:
                end = decoder.raw_decode(text, at)[1]
                found.append((offset + at, data[at:end]))
            except (ValueError, RecursionError) as error:
                place = getattr(error, "pos", at)
                is_unfinished = place > len(text) - 16 or str(error).startswith("Unterminated")
                if (is_unfinished and not is_last) or not (following := _NEXT.search(text, max(at + 1, place - 16))):
                    break
                self.skip(
                    f"the text from byte {offset + at:,} to {offset + following.start():,} is no JSON, and was skipped"
                )
                end = following.start()
            at = end
        return found, at, text[at : at + 1] == "]"

    def _decoded(
        self, sound: list[tuple[int, bytes]], decode: Callable[[bytes], T | None]
    ) -> Iterator[tuple[bytes, T]]:
        """Halving finds the few that are at fault."""
        if sound and (events := decode(text := b"[%b]" % b",".join(one for _, one in sound))):
            yield text, events
        elif len(sound) > 1:
            yield from self._decoded(sound[: len(sound) // 2], decode)
            yield from self._decoded(sound[len(sound) // 2 :], decode)
        elif sound and (events := decode(text := _mended(sound[0][1]))):
            yield text, events
        elif sound:
            self.skip(f"the event at byte {sound[0][0]:,} has a field of the wrong type, and was skipped")


def _mended(event: bytes) -> bytes:
    """Kineto writes NaN, line ends in names, and bytes that are no UTF-8."""
    try:
        return json.dumps([json.loads(event.decode(errors="replace"), strict=False, parse_constant=str)]).encode()
    except (ValueError, RecursionError):
        return b""


def _at_least(pieces: Iterator[bytes], size: int) -> bytes:
    parts = []
    while size > 0 and (piece := next(pieces, None)) is not None:
        parts.append(piece)
        size -= len(piece)
    return b"".join(parts)
