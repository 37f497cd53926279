"""Splits a trace's list of events into chunks of valid JSON, even if the file is truncated or damaged."""

import json
import re
from collections.abc import Callable, Iterator
from typing import TypeVar

from tbdesk.features.traces.formats import backslashes
from tbdesk.features.traces.model import TraceError
from tbdesk.formats.lines.source import TextSource
from tbdesk.model.text import counted
from tbdesk.storage import headroom, volumes

T = TypeVar("T")
SIZE = 256 << 10
"""The default size of a chunk, in bytes."""
_MAX_EVENT_SIZE = 64 << 20
_MAX_LISTED_PROBLEMS = 20
_LIST_START = re.compile(rb'\A\s*\[|"traceEvents"\s*:\s*\[')
_BETWEEN_EVENTS = re.compile(rb'\}\s*,\s*(?=\{\s*"(?:ph|name|cat|pid|tid|ts|dur|args|id|bp|s)"\s*:)')
_EVENT_START = re.compile(r'\{\s*"(?:ph|name|cat|pid|tid|ts|dur|args|id)"\s*:')
_SEPARATORS = re.compile(r"[\s,]*", re.ASCII)


class Chunks:
    def __init__(
        self, path: str, size: int, report: Callable[[int, int], None], chunk_size: int | None, is_escaped: bool
    ) -> None:
        """With `is_escaped`, `read` raises UnescapedBackslashError if backslashes turn out not to be JSON escapes."""
        self._is_escaped = is_escaped
        self._path = path
        self._file_size = size
        self._report = report
        self._chunk_size = chunk_size or SIZE
        self.problems: list[str] = []
        self.outside_events = b""
        """The text before and after the list of events."""
        self._skipped_count = 0

    def read(self, decode: Callable[[bytes], T | None]) -> Iterator[tuple[bytes, T]]:
        """Yields the text and events of each chunk. `decode` returns None for a JSON list of anything but events."""
        pieces = self._pieces()
        data = b""
        while not (start := _LIST_START.search(data)):
            more = _read_at_least(pieces, max(self._chunk_size, len(data)))
            if not more or len(data) > _MAX_EVENT_SIZE:
                raise TraceError("the file has no list of trace events")
            data += more
        offset = start.end()
        self.outside_events, data = data[:offset], data[offset:]
        read_size = self._chunk_size
        list_has_ended = False
        while not list_has_ended:
            if headroom.is_short(offset // 4):  # Nesting the spans needs about this much memory.
                self.problems.append(f"reading stopped at byte {offset:,} of the JSON text, as memory would run out")
                return
            more = _read_at_least(pieces, read_size)
            data += more
            boundary = _last_boundary(data) if more else None
            events = None
            if boundary:
                text = self._escaped(b"[%b]" % data[: boundary.start() + 1].lstrip(b" \t\r\n,"))
                events = decode(text)
            if boundary and events:
                yield text, events
                used = boundary.end()
            else:
                skipped_before = self._skipped_count
                values, used, list_has_ended = self._split_values(data, offset, is_last=not more)
                is_damaged = self._skipped_count > skipped_before or not (more or list_has_ended)
                if is_damaged and self._is_escaped and backslashes.has_invalid_escape(data):
                    raise backslashes.UnescapedBackslashError
                yield from self._decode_values(values, decode)
            data = data[used:]
            offset += used
            read_size = self._chunk_size if used else len(data)
            if not more or (not used and len(data) > _MAX_EVENT_SIZE):
                break
        if list_has_ended:
            self.outside_events += data + _read_at_least(pieces, 16 * self._chunk_size)
        elif data.strip(b" \t\r\n,") or self.outside_events.lstrip().startswith(b"{"):
            self.problems.append(f"the JSON text is cut off at byte {offset:,}; all earlier events were read")
        if self._skipped_count > _MAX_LISTED_PROBLEMS:
            self.problems.append(
                f"{counted(self._skipped_count - _MAX_LISTED_PROBLEMS, 'more event was', 'more events were')} skipped"
            )

    def _pieces(self) -> Iterator[bytes]:
        source = TextSource()
        with volumes.open_file(self._path) as file:
            while (piece := source.read(file, self._file_size, self._chunk_size)) is not None:
                self._report(source.position, self._file_size)
                yield piece
        if source.fault:
            self.problems.append(source.fault)

    def _escaped(self, events: bytes) -> bytes:
        if not self._is_escaped:
            return backslashes.with_backslashes_as(events, b"\\\\")
        if backslashes.has_unescaped_stack_frame(events):
            raise backslashes.UnescapedBackslashError
        return events

    def _note_skipped(self, message: str) -> None:
        self._skipped_count += 1
        if self._skipped_count <= _MAX_LISTED_PROBLEMS:
            self.problems.append(message)

    def _split_values(self, data: bytes, offset: int, is_last: bool) -> tuple[list[tuple[int, bytes]], int, bool]:
        """Returns the complete JSON values with their offsets, the bytes used, and whether the list has ended."""
        # A slash has the same length as a backslash, so the offsets stay those of the file.
        text = (data if self._is_escaped else backslashes.with_backslashes_as(data, b"/")).decode("latin-1")
        decoder = json.JSONDecoder(strict=False)
        values = []
        at = 0
        while True:
            at = _SEPARATORS.match(text, at).end()  # type: ignore[union-attr]
            if at >= len(text) or text[at] == "]":
                break
            try:
                end = decoder.raw_decode(text, at)[1]
                values.append((offset + at, self._escaped(data[at:end])))
            except (ValueError, RecursionError) as error:
                error_at = getattr(error, "pos", at)
                is_unfinished = error_at > len(text) - 16 or str(error).startswith("Unterminated")
                if is_unfinished and not is_last:
                    break
                next_event = _EVENT_START.search(text, max(at + 1, error_at - 16))
                if not next_event:
                    break
                end = next_event.start()
                self._note_skipped(
                    f"the text from byte {offset + at:,} to {offset + end:,} is not valid JSON and was skipped"
                )
            at = end
        return values, at, text[at : at + 1] == "]"

    def _decode_values(
        self, values: list[tuple[int, bytes]], decode: Callable[[bytes], T | None]
    ) -> Iterator[tuple[bytes, T]]:
        """Finds the few values that cannot be decoded by splitting the list in halves."""
        if not values:
            return
        text = b"[%b]" % b",".join(value for _, value in values)
        if events := decode(text):
            yield text, events
        elif len(values) > 1:
            yield from self._decode_values(values[: len(values) // 2], decode)
            yield from self._decode_values(values[len(values) // 2 :], decode)
        else:
            offset, value = values[0]
            text = _repaired(value)
            if events := decode(text):
                yield text, events
            else:
                self._note_skipped(f"the event at byte {offset:,} has a field of the wrong type and was skipped")


def _last_boundary(data: bytes) -> re.Match[bytes] | None:
    """Finds the last place that looks like the gap between two events. The end of `data` is searched first."""
    matches = list(_BETWEEN_EVENTS.finditer(data, max(0, len(data) - 4000))) or list(_BETWEEN_EVENTS.finditer(data))
    return matches[-1] if matches else None


def _repaired(event: bytes) -> bytes:
    """Returns valid JSON for an event. Kineto writes NaN, line breaks in names, and invalid UTF-8."""
    try:
        return json.dumps([json.loads(event.decode(errors="replace"), strict=False, parse_constant=str)]).encode()
    except (ValueError, RecursionError):
        return b""


def _read_at_least(pieces: Iterator[bytes], size: int) -> bytes:
    parts = []
    while size > 0 and (piece := next(pieces, None)) is not None:
        parts.append(piece)
        size -= len(piece)
    return b"".join(parts)
