"""Reads a file of lines, and whatever is added to it later."""

from collections.abc import Callable
from typing import Any, NamedTuple

from tbdesk.formats.interface import SNIFF_SIZE, GetAnswers
from tbdesk.formats.lines.faults import LineFaults
from tbdesk.formats.lines.parser import Head, LineParser, Lines, StartOver, without_last_lines
from tbdesk.formats.lines.source import TextSource, read_head
from tbdesk.formats.single_file import FileReading
from tbdesk.formats.text import lines_as_utf8
from tbdesk.model.answers import Answers
from tbdesk.model.problem import Problem
from tbdesk.storage import volumes
from tbdesk.storage.listing import Status

MAX_LINE_LENGTH = 1 << 20
_MAX_LINES_IN_A_CELL = 20


def head_of(path: str, data: bytes, count: int, is_alone: bool, get_answers: GetAnswers) -> Head:
    """`data` is what was read when `count` bytes were asked for."""
    whole_lines = data[: data.rfind(b"\n", 0, count) + 1] if len(data) >= count else data
    return Head(path, lines_as_utf8(whole_lines).decode(errors="replace").replace("\r\n", "\n"), is_alone, get_answers)


class _ReadInputs(NamedTuple):
    status: Status
    answers: Answers


class LineReader:
    def __init__(self, path: str, get_answers: GetAnswers, choose: Callable[[Head], LineParser | Any]) -> None:
        """`choose` returns a parser, or the contents themselves if nothing beyond the head needs to be read."""
        self._path, self._get_answers, self._choose = path, get_answers, choose
        self._parser: Any = None
        self._inputs: _ReadInputs | None = None
        self._is_head_whole = False
        self._latest = FileReading(None, (), 0, caught_up=False)
        self._rewind()

    def _rewind(self) -> None:
        from tbdesk.formats.lines.collected import CollectedColumns  # Recognising a file must not import NumPy.

        self._source = TextSource()
        self._columns = CollectedColumns()
        self._faults = LineFaults()
        self._line = 1
        self._rest = b""
        self._is_in_long_line = False

    def read(self, status: Status, should_pause: Callable[[], bool]) -> FileReading:
        """Returns the previous contents until the reader has caught up."""
        previous = self._inputs
        inputs = _ReadInputs(status, self._get_answers())
        if previous == inputs and self._latest.caught_up:
            return self._latest
        self._inputs = None  # After an error, the next call starts over.
        with volumes.open_file(self._path) as file:
            has_only_grown = (
                previous
                and previous.answers == inputs.answers
                and previous.status.size < status.size
                and self._is_head_whole
            )
            if previous != inputs and not (has_only_grown and self._source.still_applies(file)):
                data = read_head(self._path, SNIFF_SIZE)
                self._parser = self._choose(head_of(self._path, data, SNIFF_SIZE, True, self._get_answers))
                self._is_head_whole = len(data) >= SNIFF_SIZE
                self._rewind()
            reading = None if hasattr(self._parser, "parse") else self._without_lines(status)
            while reading is None:
                try:
                    if (piece := self._source.read(file, status.size)) is None:
                        reading = self._finish(status)
                    else:
                        self._parse_piece(piece)
                except StartOver:
                    self._rewind()
                if reading is None and should_pause():
                    reading = self._latest._replace(position=self._source.position, caught_up=False)
        self._inputs, self._latest = inputs, reading
        return reading

    def _without_lines(self, status: Status) -> FileReading:
        message = self._parser.message
        problems = (Problem(self._path, message),) if message else ()
        contents = self._latest.contents if self._latest.contents == self._parser else self._parser
        return FileReading(contents, problems, status.size, caught_up=True)

    def _parse_piece(self, piece: bytes) -> None:
        if self._is_in_long_line:
            _, newline, piece = piece.partition(b"\n")
            self._is_in_long_line = not newline
        data = self._rest + piece
        end = last_record_end(data)
        self._rest = data[end:]
        if end:
            lines = Lines(data[:end], self._line, may_put_back=len(data) <= MAX_LINE_LENGTH)
            self._columns.append(self._parser.parse(lines))
            if lines.put_back_count:
                self._rest = data[len(without_last_lines(data[:end], lines.put_back_count)) :]
            self._faults.add(lines.faults)
            self._line += lines.count
        elif len(data) > MAX_LINE_LENGTH:
            self._faults.add([(self._line, f"is longer than {MAX_LINE_LENGTH >> 20} MiB, and was skipped")])
            self._line += 1
            self._rest = b""
            self._is_in_long_line = True

    def _finish(self, status: Status) -> FileReading:
        lacks_line_end = bool(self._rest) and not self._rest.endswith(b"\n")
        last = Lines(self._rest + b"\n" if lacks_line_end else self._rest, self._line, lacks_line_end)
        last_columns = self._parser.parse(last)
        file_problems = [self._source.fault] if self._source.fault else []
        contents = self._parser.build(self._columns.followed_by(last_columns), file_problems)
        problems = tuple(Problem(self._path, text) for text in self._faults.messages(last.faults) + file_problems)
        return FileReading(contents, problems, status.size, caught_up=True)


def last_record_end(data: bytes) -> int:
    """Returns the end of the last whole line, or of an earlier line if that would split a quoted cell."""
    end = candidate = data.rfind(b"\n") + 1
    quotes = data.count(b'"', 0, end) if b'"' in data else 0
    for _ in range(_MAX_LINES_IN_A_CELL):
        if not quotes % 2 and candidate:
            return candidate
        earlier = data.rfind(b"\n", 0, max(0, candidate - 1)) + 1
        quotes -= data.count(b'"', earlier, candidate)
        candidate = earlier
    return end
