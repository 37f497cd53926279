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
_BLANK = -1.2345e-300  # Stands for a cell with no value, since NaN is one.


class MetricsTableParser:
    def __init__(self, head: Head, layout: TableLayout) -> None:
        self._path, self._layout, sample = head.path, layout, layout.sample(head)
        self._names = _distinct(layout.names)
        self._roles, self._tags = roles_of(self._names), TagCodes()
        self._mark = spelling.decimal_mark((cell for row in sample for cell in row), layout.separator)
        self._numeric: set[str] = set()
        """A column that has never held a number is one of text, and has no faults."""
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
        if self._mark == "," and "e" in word and "." not in word:  # `spelling` takes no number above 1e19.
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
        """Also which cells hold one."""
        if self._mark == "." and (values := column.parsed(Field.DECIMAL)) is not None:
            return values, ~np.isnan(values), {}
        values, flaws = one_by_one(column, self._number)
        (is_there := values != _BLANK)[list(flaws)] = False
        return values, is_there, flaws

    def _column(self, cells: Cells, name: str) -> CellColumn:
        return cells.column(self._names.index(name))

    def parse(self, lines: Lines) -> Columns:
        cells, roles = split(lines, self._layout), self._roles
        steps, is_placed, _ = self._numbers(column := self._column(cells, roles.step))
        is_placed &= abs(steps) < 2**63
        for row in np.flatnonzero(~is_placed).tolist():
            lines.skip(
                int(cells.numbers[row]), f"has {quoted(column.text(row))} as {quoted(roles.step)}, which is no step"
            )
        cells, steps = cells.only(is_placed), steps[is_placed]
        times = (
            one_by_one(self._column(cells, roles.clock), self._time)[0] if roles.clock else np.full(len(steps), np.nan)
        )
        prefixes, places = self._prefixes(cells)
        parts = [point_columns(*[()] * 5)]
        for index, name in enumerate(self._names):
            if name == roles.clock or not (tag := roles.tag_of(name)) or (roles.tag and name != roles.value):
                continue
            values, is_there, flaws = self._numbers(column := cells.column(index))
            self._numeric.update([name] * (int(is_there.sum()) > len(flaws)))
            if flaws and name not in self._numeric and all(cause == "is no number" for cause in flaws.values()):
                continue
            for row, cause in flaws.items():
                fault = f"has {quoted(column.text(row))} as {quoted(name)}, which {cause}; that cell was skipped"
                lines.faults.append((int(cells.numbers[row]), fault))
            used, own = np.unique(places[is_there], return_inverse=True)
            codes = np.array([self._tags.code(prefixes[one] + tag * (not roles.tag)) for one in used], np.int32)[own]
            parts.append(
                point_columns(cells.numbers[is_there], steps[is_there], times[is_there], codes, values[is_there])
            )
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def _prefixes(self, cells: Cells) -> tuple[list[str], NDArray[np.intp]]:
        """What the run and tag columns add to each row's tags, and each row's place among those."""
        runs, tags = (self._column(cells, name).texts_at(slice(None)) if name else None for name in self._roles[2:4])
        if runs is None and tags is None:
            return [""], np.zeros(len(cells.numbers), np.intp)
        blanks = [""] * len(cells.numbers)
        texts = [
            f"{run}/" * (run not in ("", ".")) + tag for run, tag in zip(runs or blanks, tags or blanks, strict=True)
        ]
        return CellColumn.of(texts).distinct()

    def build(self, columns: Columns, troubles: list[str]) -> MetricsFile:
        return MetricsFile(self._tags.segments(self._path, columns, self._roles.step, troubles))


def _distinct(names: tuple[str, ...]) -> list[str]:
    seen, found = Counter[str](), []
    for name in map(str.strip, names):
        seen[name] += 1
        found.append(name + f" ({seen[name]})" * (seen[name] > 1 and bool(name)))
    return found
