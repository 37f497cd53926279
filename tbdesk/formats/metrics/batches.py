"""Rows that are read together, whatever the form of their file."""

from collections.abc import Callable, Collection
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from tbdesk.formats.lines import spelling
from tbdesk.formats.lines.cells import CellColumn
from tbdesk.formats.lines.columns import Floats, one_by_one
from tbdesk.formats.metrics.numbers import cell_number
from tbdesk.formats.metrics.sample import TextRow

Rows = NDArray[np.intp]
_BLANK = -1.2345e-300  # Marks a cell with no value, because NaN is a value.
_CHECKED_TEXTS = 30


class ColumnNumbers(NamedTuple):
    """The cells of one column of a batch that hold numbers."""

    rows: Rows
    values: Floats
    bad_rows: Rows
    """The cells that are filled, but hold no number."""

    def spread(self, size: int) -> Floats:
        """Returns a value for each row of the batch, and NaN where there is none."""
        if len(self.rows) == size:
            return self.values.copy()
        values = np.full(size, np.nan)
        values[self.rows] = self.values
        return values


class RowBatch(Protocol):
    @property
    def lines(self) -> Rows:
        """The line number of each row."""

    @property
    def names(self) -> Collection[str]: ...

    def cells(self, name: str) -> CellColumn:
        """Returns a cell for each row. They are empty if the batch lacks the column."""

    def numbers(self, name: str) -> ColumnNumbers: ...

    def text(self, row: int, name: str) -> str: ...

    def text_row(self, row: int) -> TextRow: ...


def numbers_in(floats: Floats, get_cells: Callable[[], CellColumn], mark: str | None, all_rows: Rows) -> ColumnNumbers:
    """`floats` is what the kernel made of the cells. It reads ordinary numbers, and Python reads the other cells."""
    has_value = np.isfinite(floats)
    if mark != ".":
        has_value[:] = False
    elif has_value.all():
        return ColumnNumbers(all_rows, floats, all_rows[:0])
    bad_rows = others = np.flatnonzero(~has_value & ~np.isnan(floats))
    if len(others) and not _are_text(cells := get_cells(), others, mark):

        def convert(cell: str) -> float:
            return _BLANK if (number := cell_number(cell, mark)) is None else number

        converted, flaws = one_by_one(cells.only(others), convert)
        floats[others], has_value[others] = converted, converted != _BLANK
        bad_rows = others[list(flaws)]
        has_value[bad_rows] = False
    return ColumnNumbers(np.flatnonzero(has_value), floats[has_value], bad_rows)


def _are_text(cells: CellColumn, rows: Rows, mark: str | None) -> bool:
    """A column of paths or dates has a new text in each row, and trying them all would take most of the time."""
    if len(rows) < max(10 * _CHECKED_TEXTS, len(cells) / 2):
        return False
    return all(why_no_number(text, mark) for text in cells.texts_at(rows[:: len(rows) // _CHECKED_TEXTS]))


def why_no_number(cell: str, mark: str | None) -> str:
    try:
        cell_number(cell, mark)
    except spelling.BadCell as error:
        return str(error)
    return ""
