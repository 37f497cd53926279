"""Finds a table's header and separator, below whatever title rows it has. It needs no NumPy."""

import csv
import re
import unicodedata
from collections.abc import Callable, Iterator
from typing import NamedTuple

from tbdesk.formats.lines.parser import Head

MOST_COLUMNS = 2000
_MOST_TITLE_LINES = 30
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
    """Where each column lies, if they are of fixed width."""
    has_quotes: bool = True
    rejoin: Callable[[list[str]], list[str]] | None = None
    """For a row with too many fields."""

    def cells(self, line: str) -> list[str]:
        row = self._split(line)
        return self.rejoin(row) if self.rejoin and len(row) > len(self.names) else row

    def _split(self, line: str) -> list[str]:
        if self.spans:
            return [line[start:end].strip() for start, end in self.spans]
        if self.has_quotes and '"' in line and len(self.separator) == 1:
            try:
                return [
                    cell.strip() for cell in next(csv.reader([line], delimiter=self.separator, skipinitialspace=True))
                ]
            except csv.Error:
                pass
        return [cell.strip() for cell in line.split(self.separator)]

    def rows(self, head: Head) -> list[list[str]]:
        """The first rows that are not blank, of whatever width."""
        rows = (self.cells(line) for line in head.lines(self.line + _SAMPLE_LINES)[self.line :])
        return [row for row in rows if any(row) and tuple(row) != self.names]

    def sample(self, head: Head) -> list[list[str]]:
        return [row for row in self.rows(head) if len(row) == len(self.names)]


def folded(name: str) -> str:
    """So that `Submit Time`, `submit_time` and `SubmitTime` are one."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def candidates(head: Head, holding: re.Pattern[str] | None = None) -> Iterator[TableLayout]:
    """Each way to take one of the first lines as a header, the likeliest first."""
    lines = head.lines(_MOST_TITLE_LINES + 1)
    for index, line in enumerate(lines[:_MOST_TITLE_LINES]):
        if not line.strip() or (holding and not holding.search(line)):
            continue
        if index + 1 < len(lines) and _DASHES.fullmatch(lines[index + 1]):
            ruled = TableLayout((), index + 2, spans=tuple(run.span() for run in re.finditer("-+", lines[index + 1])))
            yield ruled._replace(names=tuple(ruled.cells(line)))
            continue
        own = [match[1] or match[2]] if (match := _AFTER_JOB_ID.search(line)) else []
        present = [mark for mark in dict.fromkeys([*_SEPARATORS, *own]) if 0 < line.count(mark) < MOST_COLUMNS]
        for separator in sorted(present, key=lambda mark: -line.count(mark) * len(mark)) or [","]:
            layout = TableLayout((), index + 1, separator)
            yield layout._replace(names=tuple(layout.cells(line)))
