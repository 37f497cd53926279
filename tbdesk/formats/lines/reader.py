"""Reads a file of lines, and whatever is added to it later."""

from collections.abc import Callable
from typing import Any

from tbdesk.formats.interface import SNIFF_SIZE, GetAnswers
from tbdesk.formats.lines.parser import Columns, Head, LineParser, Lines, StartOver
from tbdesk.formats.lines.source import TextSource, read_head
from tbdesk.formats.single_file import FileReading
from tbdesk.formats.text import lines_as_utf8
from tbdesk.model.answers import Answers
from tbdesk.model.problem import Problem
from tbdesk.storage import volumes
from tbdesk.storage.listing import Status

LONGEST_LINE = 1 << 20
MOST_LISTED = 100
_MOST_LINES_IN_A_CELL = 20


def head_of(path: str, data: bytes, count: int, is_alone: bool, get_answers: GetAnswers) -> Head:
    """`data` is what was read when `count` bytes were asked for."""
    whole_lines = data[: data.rfind(b"\n", 0, count) + 1] if len(data) >= count else data
    return Head(path, lines_as_utf8(whole_lines).decode(errors="replace").replace("\r\n", "\n"), is_alone, get_answers)


class LineReader:
    def __init__(self, path: str, get_answers: GetAnswers, choose: Callable[[Head], LineParser | Any]) -> None:
        """`choose` gives a parser; or the contents, if the head says all there is to say."""
        self._path, self._get_answers, self._choose = path, get_answers, choose
        self._parser: Any = None
        self._basis: tuple[Status, Answers] | None = None
        self._is_head_whole = False
        self._latest = FileReading(None, (), 0, caught_up=False)
        self._rewind()

    def _rewind(self) -> None:
        self._source = TextSource()
        self._batches: list[Columns] = []
        self._faults: list[tuple[int, str]] = []
        self._fault_count, self._line = 0, 1
        self._rest = b""
        self._is_in_long_line = False

    def read(self, status: Status, should_pause: Callable[[], bool]) -> FileReading:
        """Until it has caught up, the contents of the last time stand."""
        before, basis = self._basis, (status, self._get_answers())
        if before == basis and self._latest.caught_up:
            return self._latest
        self._basis = None  # After an error, it starts over.
        with volumes.open_file(self._path) as file:
            has_only_grown = before and before[1] == basis[1] and before[0].size < status.size and self._is_head_whole
            if before != basis and not (has_only_grown and self._source.still_applies(file)):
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
                        self._take(piece)
                except StartOver:
                    self._rewind()
                if reading is None and should_pause():
                    reading = self._latest._replace(position=self._source.position, caught_up=False)
        self._basis, self._latest = basis, reading
        return reading

    def _without_lines(self, status: Status) -> FileReading:
        problems = (Problem(self._path, trouble),) if (trouble := self._parser.trouble) else ()
        contents = self._latest.contents if self._latest.contents == self._parser else self._parser
        return FileReading(contents, problems, status.size, caught_up=True)

    def _take(self, piece: bytes) -> None:
        if self._is_in_long_line:
            _, newline, piece = piece.partition(b"\n")
            self._is_in_long_line = not newline
        data = self._rest + piece
        end = _last_record_end(data)
        self._rest = data[end:]
        if end:
            lines = Lines(data[:end], self._line)
            self._batches.append(self._parser.parse(lines))
            self._note(lines.faults)
            self._line += lines.count
        elif len(data) > LONGEST_LINE:
            self._note([(self._line, f"is longer than {LONGEST_LINE >> 20} MiB, and was skipped")])
            self._line += 1
            self._rest, self._is_in_long_line = b"", True

    def _note(self, faults: list[tuple[int, str]]) -> None:
        self._fault_count += len(faults)
        if len(self._faults) < MOST_LISTED:
            self._faults += sorted(faults)[: MOST_LISTED - len(self._faults)]

    def _finish(self, status: Status) -> FileReading:
        is_unended = bool(self._rest) and not self._rest.endswith(b"\n")
        last = Lines(self._rest + b"\n" * is_unended, self._line, is_unended)
        extra = self._parser.parse(last)
        self._batches = [_joined(self._batches)] if self._batches else []
        troubles = list(filter(None, [self._source.fault]))
        contents = self._parser.build(_joined([*self._batches, extra]), troubles)
        messages = [f"line {number:,} {cause}" for number, cause in self._faults + sorted(last.faults)]
        if unlisted := self._fault_count - len(self._faults):
            messages.append(f"{unlisted:,} more lines have faults")
        return FileReading(
            contents, tuple(Problem(self._path, text) for text in messages + troubles), status.size, True
        )


def _last_record_end(data: bytes) -> int:
    """After the last line; or a few lines sooner, if that would part a quoted cell."""
    end = place = data.rfind(b"\n") + 1
    quotes = data.count(b'"', 0, end) if b'"' in data else 0
    for _ in range(_MOST_LINES_IN_A_CELL):
        if not quotes % 2 and place:
            return place
        earlier = data.rfind(b"\n", 0, max(0, place - 1)) + 1
        quotes, place = quotes - data.count(b'"', earlier, place), earlier
    return end


def _joined(batches: list[Columns]) -> Columns:
    import numpy as np

    def column(name: str) -> Any:
        parts = [batch[name] for batch in batches if len(batch[name])] or [batches[0][name]]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    return {name: column(name) for name in batches[0]}
