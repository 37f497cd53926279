"""Parses whole columns as numbers, labels and times: by the kernel if possible, and otherwise cell by cell."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import filterfalse

import numpy as np
from numpy.typing import NDArray

from tbdesk.formats.lines import spelling
from tbdesk.formats.lines.cells import CellColumn, cell_text
from tbdesk.formats.lines.parser import StartOver
from tbdesk.formats.lines.spelling import MIN_UNIX_TIME, SERIAL_DAYS, BadCell
from tbdesk.kernel.interface import Field
from tbdesk.model.categories import CategoryColumn
from tbdesk.model.clock import Clock

Floats = NDArray[np.float64]
Flaws = dict[int, str]
"""What is wrong, by row."""

_NOT_A_TIME = "is not a time: all times must be seconds, or all must be dates such as 2024-03-01 09:15:00"
_ROUNDED = re.compile(r"\d[.,]\d{1,5}E\+\d+")
_SERIAL_1970 = 25569
_FINER_UNITS = ((1e-3, "milliseconds"), (1e-6, "microseconds"), (1e-9, "nanoseconds"))


class CategoryEncoder:
    """Numbers the distinct texts of a column, from 1. The empty text is 0."""

    def __init__(self, tidy: Callable[[str], str] = str) -> None:
        self.numbers = {"": 0}
        self._tidy = tidy
        self._codes_by_cell: dict[bytes, int] = {}

    def codes(self, column: CellColumn) -> NDArray[np.int32]:
        cells, indices = column.distinct_bytes()
        for cell in filterfalse(self._codes_by_cell.__contains__, cells):
            label = self._tidy(unicodedata.normalize("NFC", cell_text(cell)))
            self._codes_by_cell[cell] = self.numbers.setdefault(label, len(self.numbers))
        return np.fromiter(map(self._codes_by_cell.__getitem__, cells), np.int32, len(cells))[indices]

    def labels(self, codes: NDArray[np.int32]) -> CategoryColumn | None:
        return CategoryColumn(codes, tuple(self.numbers)) if codes.any() else None


def one_by_one(column: CellColumn, convert: Callable[[str], float]) -> tuple[Floats, Flaws]:
    """`convert` is called once for each distinct text, and may raise BadCell."""
    texts, indices = column.distinct()
    values = np.full(len(texts), np.nan)
    causes = Flaws()
    for index, text in enumerate(texts):
        try:
            values[index] = convert(text)
        except BadCell as error:
            causes[index] = str(error)
    bad_rows = np.flatnonzero(np.isin(indices, list(causes))).tolist() if causes else []
    return values[indices], {row: causes[int(indices[row])] for row in bad_rows}


def numbers(column: CellColumn, mark: str | None) -> tuple[Floats, Flaws]:
    if mark == "." and (values := column.parsed(Field.DECIMAL)) is not None:
        return values, {}
    return one_by_one(column, lambda cell: spelling.number(cell, mark))


def _are_serial_dates(values: Floats) -> bool:
    """A spreadsheet's serial dates have long fractions, which seconds seldom have."""
    if not (len(values) and SERIAL_DAYS[0] < values.min() and values.max() < SERIAL_DAYS[1]):
        return False
    return bool(np.mean(abs(values * 1000 - np.round(values * 1000)) > 1e-3) > 0.5)


class TimeReader:
    """Reads all the times of one file in one way, which it learns from a sample of them."""

    def __init__(self, sample: Sequence[str], mark: str | None, day_first: bool | None) -> None:
        self.ambiguous_date = ""
        """A date that could be day-first or month-first, for as long as the order is unknown."""
        self.example_date = ""
        """Such a date, if the user has chosen the order."""
        self.note = ""
        self._is_order_chosen = day_first is not None
        self._day_first = day_first
        self._mark = mark
        self._scale, self._shift = 1.0, 0.0
        values, flaws = numbers(CellColumn.of(sample), mark)
        values = values[values > 0]
        clocks = Counter(time.clock for cell in sample if (time := spelling.moment(cell)))
        self._has_dates = bool(clocks) and clocks.total() >= len(values)
        self.can_read = bool(clocks) or any(cell[:1].isdigit() and row not in flaws for row, cell in enumerate(sample))
        if self._has_dates:
            self.clock = clocks.most_common(1)[0][0]
            return
        median = float(np.median(values)) if len(values) else 0
        self.clock = Clock.UTC if median > MIN_UNIX_TIME else Clock.RELATIVE
        if median > 1e11:
            self._scale, unit = next((size, unit) for size, unit in _FINER_UNITS if median * size < 1e10 or size < 1e-8)
            self.note = f"Times are read as {unit} since 1970, and durations as seconds"
        elif _are_serial_dates(values):
            self._scale, self._shift = 86400, -_SERIAL_1970 * 86400
            self.clock = Clock.LOCAL
            self.note = "Times are read as a spreadsheet’s serial dates"

        if median > MIN_UNIX_TIME and any(map(_ROUNDED.fullmatch, sample)):
            self.note = "A spreadsheet has rounded these times to six digits, so durations are wrong"

    def take_as_seconds(self) -> None:
        self._scale, self._shift = 1, 0
        self.clock = Clock.RELATIVE
        self.note = ""

    @property
    def has_serial_dates(self) -> bool:
        return bool(self._shift)

    def read(self, cells: CellColumn) -> tuple[Floats, Flaws]:
        """Raises StartOver when a date shows in which order the earlier, ambiguous dates are."""
        if self._has_dates:
            values = cells.parsed(Field.ZONED_TIME if self.clock is Clock.UTC else Field.LOCAL_TIME)
            values, flaws = one_by_one(cells, self._date) if values is None else (values, {})
            values[abs(values) < 86400] = np.nan  # Zero, written as a date in any time zone, means "not yet".
            return values, flaws
        values, flaws = numbers(cells, self._mark)
        values[(values == -1) | ((values == 0) & (self.clock is not Clock.RELATIVE))] = np.nan
        values = values * self._scale + self._shift
        if self._shift:
            values = np.round(values)
        return values, {row: _NOT_A_TIME if flaw == spelling.NOT_A_NUMBER else flaw for row, flaw in flaws.items()}

    def _date(self, cell: str) -> float:
        if not (time := spelling.moment(cell)):
            if spelling.tidied(cell).lower() in spelling.MISSING or cell.strip() in ("0", "-1"):
                return math.nan
            raise BadCell("is not a date and time")
        if time.clock is not self.clock:
            raise BadCell(f"has {'a' if time.clock is Clock.UTC else 'no'} time zone, unlike the others")
        if self._is_order_chosen and not self.example_date and time.day_first != time.month_first:
            self.example_date = cell.strip()
        if self._day_first is None and time.day_first != time.month_first:
            if time.day_first is not None and time.month_first is not None:
                self.ambiguous_date = self.ambiguous_date or cell.strip()
                return time.day_first
            self._day_first = time.month_first is None
            if self.ambiguous_date:
                self.ambiguous_date = ""
                raise StartOver
        seconds = time.month_first if self._day_first is False else time.day_first
        if seconds is None:
            raise BadCell(f"is not a date with the {'day' if self._day_first else 'month'} first")
        return seconds
