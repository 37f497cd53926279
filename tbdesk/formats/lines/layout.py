"""Finds a table's header and separator, below any title rows. This module avoids NumPy."""

import csv
import re
import unicodedata
from collections.abc import Callable, Iterator
from typing import NamedTuple

from tbdesk.formats.colours import without_colours
from tbdesk.formats.lines.parser import Head

MAX_COLUMNS = 2000
_MAX_TITLE_LINES = 30
_SAMPLE_LINES = 200
_SEPARATORS = (",", ";", "\t", "|")
_DASHES = re.compile(r"-+(?: +-+)+ *")
_AFTER_JOB_ID = re.compile(r"\bJobID(?:Raw)?([^\w\s\"]+)\w|\w([^\w\s\"]+)JobID\b")


class TableLayout(NamedTuple):
    names: tuple[str, ...]
    line: int
    """The number of the last line before the data."""
    separator: str = ""
    spans: tuple[tuple[int, int], ...] = ()
    """The start and end of each column, if the columns have fixed widths."""
    has_quotes: bool = True
    rejoin: Callable[[list[str]], list[str]] | None = None
    """Repairs a row that has too many fields."""

    def cells(self, line: str) -> list[str]:
        row = self._split(line)
        return self.rejoin(row) if self.rejoin and len(row) > len(self.names) else row

    def _split(self, line: str) -> list[str]:
        if "\x1b" in line:
            line = without_colours(line)
        if self.spans:
            return self._fixed_width_cells(line)
        if self.has_quotes and '"' in line and len(self.separator) == 1:
            try:
                reader = csv.reader([line], delimiter=self.separator, skipinitialspace=True)
                return [cell.strip() for cell in next(reader)]
            except csv.Error:
                pass
        return [cell.strip() for cell in line.split(self.separator)]

    def _fixed_width_cells(self, line: str) -> list[str]:
        """A cell that is too wide moves the later ones. Cutting such a row by position would mix up its numbers."""
        if self._fits(line):
            return [line[start:end].strip() for start, end in self.spans]
        if self._fits(data := line.encode(errors="replace")):  # Programs in C pad by bytes, not by letters.
            return [data[start:end].decode(errors="replace").strip() for start, end in self.spans]
        return line.split()

    def _fits(self, line: str | bytes) -> bool:
        """Whether the line is blank outside the columns."""
        gap_start = 0
        for start, end in self.spans:
            if line[gap_start:start].strip():
                return False
            gap_start = end
        return not line[gap_start:].strip()

    def rows(self, head: Head) -> list[list[str]]:
        """Returns the first rows that are not blank, of any width."""
        rows = (self.cells(line) for line in head.lines(self.line + _SAMPLE_LINES)[self.line :])
        return [row for row in rows if any(row) and tuple(row) != self.names]

    def sample(self, head: Head) -> list[list[str]]:
        return [row for row in self.rows(head) if len(row) == len(self.names)]


def folded(name: str) -> str:
    """Returns one key for `Submit Time`, `submit_time` and `SubmitTime`."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def candidates(
    head: Head, hint: re.Pattern[str] | None = None, max_columns: int = MAX_COLUMNS
) -> Iterator[TableLayout]:
    """Yields each way to read one of the first lines as a header, the most likely first."""
    lines = head.lines(_MAX_TITLE_LINES + 1)
    for index, line in enumerate(lines[:_MAX_TITLE_LINES]):
        if not line.strip() or (hint and not hint.search(line)):
            continue
        if index + 1 < len(lines) and _DASHES.fullmatch(lines[index + 1]):
            fixed_width = TableLayout(
                (), index + 2, spans=tuple(run.span() for run in re.finditer("-+", lines[index + 1]))
            )
            yield fixed_width._replace(names=tuple(fixed_width.cells(line)))
            continue
        match = _AFTER_JOB_ID.search(line)
        custom = [match[1] or match[2]] if match else []
        present = [mark for mark in dict.fromkeys([*_SEPARATORS, *custom]) if 0 < line.count(mark) < max_columns]
        for separator in sorted(present, key=lambda mark: -line.count(mark) * len(mark)) or [","]:
            layout = TableLayout((), index + 1, separator)
            yield layout._replace(names=tuple(layout.cells(line)))
