"""The rows of a CSV of metrics, any of whose cells may be blank."""

import math
from collections import Counter

import numpy as np
from numpy.typing import NDArray

from tbdesk.formats.lines import spelling
from tbdesk.formats.lines.cells import CellColumn, Cells
from tbdesk.formats.lines.columns import Flaws, Floats, one_by_one
from tbdesk.formats.lines.layout import TableLayout
from tbdesk.formats.lines.parser import Columns, Head, Lines, quoted
from tbdesk.formats.lines.splitting import split
from tbdesk.formats.metrics.points import TagCodes, clock_time, point_columns
from tbdesk.formats.metrics.recognition import roles_of
from tbdesk.kernel.interface import Field
from tbdesk.model.run import MetricsFile

_WORDS = {"true": 1.0, "false": 0.0, "nan": math.nan, "-nan": math.nan, "∞": math.inf, "-∞": -math.inf}
_BLANK = -1.2345e-300  # Marks a cell with no value, because NaN is a value.


class MetricsTableParser:
    def __init__(self, head: Head, layout: TableLayout) -> None:
        self._path, self._layout = head.path, layout
        sample = layout.sample(head)
        self._names = _distinct(layout.names)
        self._roles = roles_of(self._names)
        self._tags = TagCodes()
        self._mark = spelling.decimal_mark((cell for row in sample for cell in row), layout.separator)
        self._numeric: set[str] = set()
        """The columns that have held numbers. The others are text, so their cells are not reported."""
        stamps = [row[self._names.index(self._roles.clock)] for row in sample] if self._roles.clock else []
        if not any(math.isfinite(self._time(cell)) for cell in stamps):
            self._roles = self._roles._replace(clock="")

    def _number(self, cell: str) -> float:
        cell = cell.rstrip().removesuffix("%")
        if (word := spelling.tidied(cell).lower()) in _WORDS or word in spelling.MISSING:
            return _WORDS.get(word, _BLANK)
        if (self._mark == "." or "." not in word) and "_" not in word:
            try:
                return float(word)
            except ValueError:
                pass
        if self._mark == "," and "e" in word and "." not in word:  # `spelling` rejects numbers above 1e19.
            try:
                return float(word.replace(",", "."))
            except ValueError:
                pass
        return spelling.number(cell, self._mark)

    def _time(self, cell: str) -> float:
        try:
            return clock_time(self._number(cell))
        except spelling.BadCell:
            return clock_time(cell)

    def _numbers(self, column: CellColumn) -> tuple[Floats, NDArray[np.bool_], Flaws]:
        """Returns the values, which cells have one, and what is wrong with the bad cells."""
        if self._mark == "." and (values := column.parsed(Field.DECIMAL)) is not None:
            return values, ~np.isnan(values), {}
        values, flaws = one_by_one(column, self._number)
        has_value = values != _BLANK
        has_value[list(flaws)] = False
        return values, has_value, flaws

    def _column(self, cells: Cells, name: str) -> CellColumn:
        return cells.column(self._names.index(name))

    def parse(self, lines: Lines) -> Columns:
        cells = split(lines, self._layout)
        roles = self._roles
        column = self._column(cells, roles.step)
        steps, has_step, _ = self._numbers(column)
        has_step &= abs(steps) < 2**63
        for row in np.flatnonzero(~has_step).tolist():
            cause = f"has {quoted(column.text(row))} as {quoted(roles.step)}, which is not a valid step"
            lines.skip(int(cells.numbers[row]), cause)
        cells, steps = cells.only(has_step), steps[has_step]
        times = (
            one_by_one(self._column(cells, roles.clock), self._time)[0] if roles.clock else np.full(len(steps), np.nan)
        )
        prefixes, prefix_indices = self._prefixes(cells)
        parts = [point_columns((), (), (), (), ())]
        for index, name in enumerate(self._names):
            tag = roles.tag_of(name)
            if name == roles.clock or not tag or (roles.tag and name != roles.value):
                continue
            column = cells.column(index)
            values, has_value, flaws = self._numbers(column)
            if has_value.sum() > len(flaws):
                self._numeric.add(name)
            if name not in self._numeric and set(flaws.values()) == {spelling.NOT_A_NUMBER}:
                continue
            for row, cause in flaws.items():
                fault = f"has {quoted(column.text(row))} as {quoted(name)}, which {cause}; that cell was skipped"
                lines.faults.append((int(cells.numbers[row]), fault))
            used, inverse = np.unique(prefix_indices[has_value], return_inverse=True)
            suffix = "" if roles.tag else tag
            codes = np.array([self._tags.code(prefixes[prefix] + suffix) for prefix in used], np.int32)[inverse]
            parts.append(
                point_columns(cells.numbers[has_value], steps[has_value], times[has_value], codes, values[has_value])
            )
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def _prefixes(self, cells: Cells) -> tuple[list[str], NDArray[np.intp]]:
        """Returns the distinct tag prefixes that the run and tag columns make, and each row's index into them."""
        names = self._roles.run, self._roles.tag
        runs, tags = (self._column(cells, name).texts_at(slice(None)) if name else None for name in names)
        if runs is None and tags is None:
            return [""], np.zeros(len(cells.numbers), np.intp)
        blanks = [""] * len(cells.numbers)
        texts = [
            tag if run in ("", ".") else f"{run}/{tag}" for run, tag in zip(runs or blanks, tags or blanks, strict=True)
        ]
        return CellColumn.of(texts).distinct()

    def build(self, columns: Columns, problems: list[str]) -> MetricsFile:
        return MetricsFile(self._tags.segments(self._path, columns, self._roles.step, problems))


def _distinct(names: tuple[str, ...]) -> list[str]:
    """Numbers the names that repeat."""
    seen: Counter[str] = Counter()
    distinct = []
    for name in map(str.strip, names):
        seen[name] += 1
        distinct.append(f"{name} ({seen[name]})" if name and seen[name] > 1 else name)
    return distinct
