"""Metrics as JSON objects. Only the keys that a row has are stored, as each row may have others."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np

from tbdesk.formats.lines.cells import CellColumn
from tbdesk.formats.lines.parser import Lines
from tbdesk.formats.metrics import documents
from tbdesk.formats.metrics.batches import ColumnNumbers, RowBatch, Rows, numbers_in
from tbdesk.formats.metrics.documents import JsonRow
from tbdesk.formats.metrics.sample import TextRow

_NUMBER_TYPES = {int, float, bool}


class JsonBatch:
    def __init__(self, lines: Sequence[int], rows: Sequence[JsonRow]) -> None:
        self._lines = np.array(lines, np.intp)
        self._rows = list(map(documents.flat_row, rows))
        self._columns: dict[str, tuple[list[int], list[Any]]] = {}
        for index, row in enumerate(self._rows):
            for name, value in row.items():
                if (column := self._columns.get(name)) is None:
                    column = self._columns[name] = [], []
                column[0].append(index)
                column[1].append(value)

    @property
    def lines(self) -> Rows:
        return self._lines

    @property
    def names(self) -> Collection[str]:
        return self._columns

    def cells(self, name: str) -> CellColumn:
        return CellColumn.of([documents.value_text(row.get(name)) for row in self._rows])

    def numbers(self, name: str) -> ColumnNumbers:
        indices, values = self._columns.get(name, ([], []))
        rows = np.array(indices, np.intp)
        if set(map(type, values)) <= _NUMBER_TYPES:
            return ColumnNumbers(rows, np.array(values, np.float64), rows[:0])
        cells = CellColumn.of(list(map(documents.value_text, values)))
        found = numbers_in(cells.floats(), lambda: cells, ".", np.arange(len(cells)))
        return ColumnNumbers(rows[found.rows], found.values, rows[found.bad_rows])

    def text(self, row: int, name: str) -> str:
        return documents.value_text(self._rows[row].get(name))

    def text_row(self, row: int) -> TextRow:
        return documents.text_row(self._rows[row])


class JsonLinesSplitter:
    def batches(self, lines: Lines) -> Iterator[RowBatch]:
        numbers, rows = [], []
        for number, line in enumerate(lines.text.split("\n"), lines.first):
            if not line.strip():
                continue
            if (row := documents.row_in(line)) is not None:
                numbers.append(number)
                rows.append(row)
            else:
                lines.skip(number, "is not a JSON object")
        if rows:
            yield JsonBatch(numbers, rows)
