"""Some rows of a table, as text, from which the meaning of its columns is worked out."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property

from tbdesk.formats.lines import spelling
from tbdesk.formats.metrics.numbers import is_whole, number_or_none

TextRow = Mapping[str, str]
"""A row's cells by the names of their columns."""


class SampleColumn:
    def __init__(self, texts: dict[int, str], mark: str | None) -> None:
        self.texts = texts
        """The cells that are filled, by row."""
        self._mark = mark

    @cached_property
    def numbers(self) -> dict[int, float]:
        parsed = {text: number_or_none(text, self._mark) for text in set(self.texts.values())}
        return {row: number for row, text in self.texts.items() if (number := parsed[text]) is not None}

    @property
    def is_numeric(self) -> bool:
        return bool(self.numbers) and 2 * len(self.numbers) >= len(self.texts)

    @cached_property
    def is_whole(self) -> bool:
        """Most columns fail at their first cell, so that is checked before the others are parsed."""
        first = number_or_none(next(iter(self.texts.values()), ""), self._mark)
        if first is not None and abs(first) < 2**63 and not first.is_integer():
            return False
        return self.is_numeric and all(is_whole(number) for number in self.numbers.values() if abs(number) < 2**63)

    @property
    def starts_with_number(self) -> bool:
        return any(
            number_or_none(text, self._mark) is not None for text, _ in zip(self.texts.values(), range(5), strict=False)
        )

    @cached_property
    def distinct_count(self) -> int:
        return len(set(self.texts.values()))


class TableSample:
    def __init__(self, header: Sequence[str], rows: Sequence[TextRow], mark: str | None) -> None:
        """The rows are in the file's order, but some may be missing between them."""
        texts: defaultdict[str, dict[int, str]] = defaultdict(dict, {name: {} for name in header})
        for index, row in enumerate(rows):
            for name, cell in row.items():
                cells = texts[name]
                if cell and (len(cell) > 7 or cell.lower() not in _MISSING):
                    cells[index] = cell
        self.size = len(rows)
        self.columns = {name: SampleColumn(cells, mark) for name, cells in texts.items()}


_MISSING = spelling.MISSING - {"nan"}
