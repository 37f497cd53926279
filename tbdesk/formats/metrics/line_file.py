"""Reads a table of metrics that has a line for each row, and whatever is added to it later."""

from tbdesk.formats.interface import SNIFF_SIZE, GetAnswers
from tbdesk.formats.lines.parser import Head, Lines, StartOver, count_line_ends
from tbdesk.formats.lines.reader import MAX_LINE_LENGTH, head_of, last_record_end
from tbdesk.formats.lines.source import TextSource, read_head
from tbdesk.formats.metrics.csv_rows import CsvSplitter
from tbdesk.formats.metrics.heads import widened
from tbdesk.formats.metrics.json_rows import JsonLinesSplitter
from tbdesk.formats.metrics.reading import TableReading
from tbdesk.formats.metrics.start import SAMPLE_ROWS
from tbdesk.model.pausing import Pausable
from tbdesk.storage import volumes

_HEAD_LINES = 40
_BATCH_SIZE = 512 << 10
# Each column of a batch has a fixed cost. With too few rows in a batch, time would grow with the square of the width.
_MIN_BATCH_LINES = 900
_MAX_BATCH_SIZE = 16 << 20
_COUNTED_SIZE = 96 << 10  # Most tables have enough lines in this much, so the rest need not be counted.


def read_table_head(path: str, get_answers: GetAnswers) -> tuple[Head, bool]:
    """Also returns whether the head is a full sample, to which the file's later rows add nothing."""
    data = read_head(path, SNIFF_SIZE)
    head, is_cut = widened(head_of(path, data, SNIFF_SIZE, True, get_answers), data, SNIFF_SIZE, _HEAD_LINES)
    return head, is_cut or head.text.count("\n") > SAMPLE_ROWS + _HEAD_LINES


class LineFile:
    def __init__(self, path: str, reading: TableReading, waits_for_line_end: bool) -> None:
        """If it `waits_for_line_end`, a last line without one is taken to be half written."""
        self._path, self._reading = path, reading
        self.waits_for_line_end = waits_for_line_end
        self._rewind()

    def _rewind(self) -> None:
        start = self._reading.start
        self.source = TextSource()
        self._splitter = CsvSplitter(start.layout, start.mark) if start.layout else JsonLinesSplitter()
        self._line = 1
        self._rest = b""
        self._is_in_long_line = False
        self._took_unended_line = False

    @property
    def holds_back_a_line(self) -> bool:
        return bool(self._rest.strip())

    def can_continue(self) -> bool:
        """For a file that has grown. Whether all that was read of it still holds."""
        with volumes.open_file(self._path) as file:
            if not self.source.still_applies(file):
                return False
            file.seek(self.source.position)
            next_byte = file.read(1)
        # Some programs write the line end before each row. Their last line is whole although it has none.
        is_whole = self._took_unended_line and next_byte in (b"\n", b"\r")
        self.waits_for_line_end = not is_whole
        return is_whole or not self._took_unended_line

    def catch_up(self, size: int) -> Pausable[None]:
        while True:
            try:
                yield from self._read_to(size)
            except StartOver:
                self._rewind()
            else:
                return

    def _read_to(self, size: int) -> Pausable[None]:
        is_at_end = False
        while not is_at_end:
            data, is_at_end = self._next_bytes(size)
            is_csv = self._reading.start.layout is not None
            end = last_record_end(data) if is_csv and not is_at_end else data.rfind(b"\n") + 1
            self._rest = data[end:]
            if end:
                yield from self._parse(Lines(data[:end], self._line))
            if len(self._rest) - self._rest.rfind(b"\n") > MAX_LINE_LENGTH:
                yield from self._skip_long_line()
            yield
        if self._rest and not self.waits_for_line_end:
            line, self._rest = self._rest, b""
            yield from self._parse(Lines(line + b"\n", self._line, may_be_cut=True))
            self._took_unended_line = True

    def _next_bytes(self, size: int) -> tuple[bytes, bool]:
        """Returns the text of the next batch, and whether the file ends there."""
        pieces, length, line_count = [self._rest], 0, 0
        with volumes.open_file(self._path) as file:
            while length < _BATCH_SIZE or (0 < line_count < _MIN_BATCH_LINES and length < _MAX_BATCH_SIZE):
                if (piece := self.source.read(file, size, _BATCH_SIZE)) is None:
                    return b"".join(pieces), True
                length += len(piece)
                if self._is_in_long_line or self._took_unended_line:
                    _, newline, piece = piece.partition(b"\n")
                    if newline:
                        self._is_in_long_line = self._took_unended_line = False
                pieces.append(piece)
                line_count += count_line_ends(piece[:_COUNTED_SIZE])
                if line_count < _MIN_BATCH_LINES:
                    line_count += count_line_ends(piece[_COUNTED_SIZE:])
                if len(piece) == _BATCH_SIZE and b"\n" not in piece:
                    break  # This may be a line that is too long.
        return b"".join(pieces), False

    def _parse(self, lines: Lines) -> Pausable[None]:
        for batch in self._splitter.batches(lines):
            yield from self._reading.add(batch)
        self._reading.table.report.faults.add(lines.faults)
        self._line += lines.count

    def _skip_long_line(self) -> Pausable[None]:
        if whole_lines := self._rest[: self._rest.rfind(b"\n") + 1]:
            yield from self._parse(Lines(whole_lines, self._line))
        fault = self._line, f"is longer than {MAX_LINE_LENGTH >> 20} MiB, and was skipped"
        self._reading.table.report.faults.add([fault])
        self._line += 1
        self._rest = b""
        self._is_in_long_line = True
