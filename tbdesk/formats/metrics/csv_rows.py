"""Splits the lines of a CSV of metrics into rows. Each header holds for the rows below it."""

import re
from collections.abc import Callable, Collection, Iterator
from functools import cached_property, partial

import numpy as np

from tbdesk import kernel
from tbdesk.formats.colours import without_colours
from tbdesk.formats.lines.cells import CellColumn, Cells
from tbdesk.formats.lines.columns import Floats
from tbdesk.formats.lines.layout import TableLayout
from tbdesk.formats.lines.parser import Lines
from tbdesk.formats.lines.splitting import split, split_unquoted
from tbdesk.formats.metrics import headers
from tbdesk.formats.metrics.batches import ColumnNumbers, RowBatch, Rows, numbers_in
from tbdesk.formats.metrics.names import counter_rank
from tbdesk.formats.metrics.sample import TextRow

_SOUGHT_NAMES = 3
_NOT_IN_NUMBERS = re.compile(r"[^-+0-9.eE]")


class CsvBatch:
    def __init__(
        self,
        lines: Rows,
        split_cells: Callable[[], Cells],
        floats: Floats | None,
        indices: dict[str, int],
        mark: str | None,
    ) -> None:
        """`floats` has the kernel's reading of each column, if it is known. The cells are then seldom needed."""
        self.lines = lines
        self._split_cells, self._floats, self._indices, self._mark = split_cells, floats, indices, mark
        self._all_rows = np.arange(len(lines))
        self._numbers: dict[str, ColumnNumbers] = {}

    @property
    def names(self) -> Collection[str]:
        return self._indices

    @cached_property
    def _cells(self) -> Cells:
        return self._split_cells()

    def cells(self, name: str) -> CellColumn:
        if name not in self._indices:
            return CellColumn(b"", np.zeros((len(self.lines), 2), np.int32))
        # Copying a cell's two bounds as one number is several times faster.
        bounds = self._cells.bounds.view(np.int64)[:, self._indices[name]].copy()
        return CellColumn(self._cells.data, bounds.view(np.int32))

    def numbers(self, name: str) -> ColumnNumbers:
        if name not in self._numbers:
            if self._floats is None or name not in self._indices:
                floats = self.cells(name).floats()
            else:
                floats = self._floats[self._indices[name]]
            self._numbers[name] = numbers_in(floats, partial(self.cells, name), self._mark, self._all_rows)
        return self._numbers[name]

    def text(self, row: int, name: str) -> str:
        if name not in self._indices:
            return ""
        return CellColumn(self._cells.data, self._cells.bounds[row]).text(self._indices[name])

    def text_row(self, row: int) -> TextRow:
        texts = CellColumn(self._cells.data, self._cells.bounds[row]).texts_at(slice(None))
        return dict(zip(self._indices, texts, strict=True))


class CsvSplitter:
    def __init__(self, layout: TableLayout, mark: str | None) -> None:
        self._mark = mark
        self._known: set[str] = set()
        self._use(layout)

    def _use(self, layout: TableLayout) -> None:
        self._layout = layout
        self._indices = {name: index for index, name in enumerate(headers.distinct_names(layout.names))}
        self._known.update(filter(None, layout.names))
        # A later header is found by searching for a few names, which is much faster than looking at each line.
        words = [name for name in layout.names if _NOT_IN_NUMBERS.search(name)]
        counters = [name for name in words if counter_rank(name) is not None]
        self._sought = [name.encode() for name in {*counters[:_SOUGHT_NAMES], *words[:_SOUGHT_NAMES]}]

    def batches(self, lines: Lines) -> Iterator[RowBatch]:
        title_lines = max(0, self._layout.line - lines.first + 1)
        data = lines.data
        if self._layout.separator == headers.SPACES:
            data = headers.single_spaced(lines.text).encode()
        if b"\x1b" in data:
            data = without_colours(data.decode(errors="replace")).encode()
        if title_lines:
            data = data.split(b"\n", title_lines)[-1]
        first, start = lines.first + title_lines, 0
        for line_start, line_end in self._lines_with_names(data):
            cells = self._layout.cells(data[line_start:line_end].decode(errors="replace").rstrip("\r\n"))
            if headers.is_later_header(cells, self._layout.names, self._known):
                count = data.count(b"\n", start, line_start)
                yield from self._rows(data[start:line_start], first, count, lines)
                first, start = first + count + 1, line_end
                if tuple(cells) != self._layout.names:
                    self._use(self._layout._replace(names=tuple(cells)))
        yield from self._rows(data[start:], first, lines.first + lines.count - first, lines)

    def _lines_with_names(self, data: bytes) -> list[tuple[int, int]]:
        """Returns the start and end of each line in which a cell ends with one of the sought names."""
        spans = set()
        for name in self._sought:
            if max(name) not in data:  # A search for one byte is faster still, and rows of numbers have no letters.
                continue
            pattern = re.compile(re.escape(name) + rb"""(?=["' \r]*[,;|\t\n]| )""")
            end = 0
            while match := pattern.search(data, end):
                end = data.index(b"\n", match.start()) + 1
                spans.add((data.rfind(b"\n", 0, match.start()) + 1, end))
        return sorted(spans)

    def _rows(self, data: bytes, first: int, count: int, lines: Lines) -> Iterator[RowBatch]:
        if count <= 0:
            return
        if batch := self._plain_rows(data, first, count):
            yield batch
            return
        part = Lines(data, first, may_be_cut=lines.cut == first + count - 1)
        cells = split(part, self._layout)
        lines.faults += part.faults
        if len(cells.numbers):
            yield CsvBatch(cells.numbers, lambda: cells, None, self._indices, self._mark)

    def _plain_rows(self, data: bytes, first: int, count: int) -> CsvBatch | None:
        """The fast path for lines that are all rows of the header's width, with no quotes."""
        layout = self._layout
        separator, width = layout.separator.encode(), len(layout.names)
        if len(separator) != 1 or b'"' in data or count * width > len(data):
            return None
        floats = np.empty((width, count))
        if kernel.default().parse_float_rows(data, separator, width, floats.data) < count:
            return None
        # Spreadsheets save an empty row as separators only.
        if np.isnan(floats[0]).any() and np.isnan(floats).all(axis=0).any():
            return None

        def split_cells() -> Cells:
            cells = split_unquoted(data, first, count, layout)
            assert cells is not None
            return cells

        return CsvBatch(np.arange(first, first + count), split_cells, floats, self._indices, self._mark)
