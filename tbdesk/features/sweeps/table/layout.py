"""A results table as readers see it: its headings, rounded numbers and caption. Any thread may call this."""

import math
from collections import defaultdict
from typing import NamedTuple

from tbdesk.features.sweeps.options import TableOptions
from tbdesk.features.sweeps.table.digits import NumberFormat, formats_for
from tbdesk.features.sweeps.table.model import ResultCell, ResultColumn, ResultRow, ResultsTable
from tbdesk.model.groups import BAND_NAMES, CENTRE_NAMES, Band, Centre
from tbdesk.model.pacing import paced
from tbdesk.runs.facets import NO_FACET
from tbdesk.runs.goals import Goal

DAGGER = "†"
FOOTNOTE = "Leaves out runs whose result is missing or not finite."
_ARROWS = {Goal.LOW: "↓", Goal.HIGH: "↑"}


class CellText(NamedTuple):
    centre: str
    spread: tuple[str, ...] = ()
    """One number to follow ±, or the two ends of an interval."""
    exponent: int = 0
    is_best: bool = False
    is_partial: bool = False
    """It gets the footnote's dagger."""
    source: ResultCell | None = None

    @property
    def numbers(self) -> str:
        """The text without its exponent and dagger."""
        if len(self.spread) == 2:
            return f"{self.centre} [{', '.join(self.spread)}]"
        return " ± ".join((self.centre, *self.spread))

    @property
    def text(self) -> str:
        text = self.numbers
        if self.exponent:
            text = f"({text})e{self.exponent}" if self.spread else f"{text}e{self.exponent}"
        return text + DAGGER if self.is_partial else text


_EMPTY_CELL = CellText("–")


class TableHeading(NamedTuple):
    """Both texts may come from logs, and `text` may be a MathText."""

    text: str
    above: str = ""
    """A heading that neighbours share."""

    @property
    def whole(self) -> str:
        return f"{self.text}: {self.above}" if self.above else self.text


class ResultsLayout(NamedTuple):
    corner: str
    columns: list[TableHeading]
    rows: list[TableHeading]
    cells: list[list[CellText]]
    caption: str
    has_footnote: bool


def layout_of(table: ResultsTable, options: TableOptions, on_screen: bool = False) -> ResultsLayout:
    """On screen, a paper's arrow for the best direction would look like the mark of a sorted column."""
    by_column: defaultdict[int, dict[int, ResultCell]] = defaultdict(dict)
    for (row, number), cell in paced(table.cells.items()):
        by_column[number][row] = cell
    texts = [
        _column_texts(table, by_column[number], column.goal, options.decimals)
        for number, column in enumerate(table.columns)
    ]
    has_one_result = len({column.result for column in table.columns}) == 1
    columns = [_heading(column, has_one_result, on_screen) for column in table.columns]
    rows = [TableHeading(row.label + _divergence(row) if on_screen else row.label) for row in table.rows]
    caption = _caption(table, has_one_result)
    has_footnote = any(cell.used and cell.left_out for cell in table.cells.values())
    if options.transposed:
        return ResultsLayout("", rows, columns, texts, caption, has_footnote)
    cells = [list(row) for row in paced(zip(*texts, strict=True))]
    return ResultsLayout(table.row_heading, columns, rows, cells, caption, has_footnote)


def _divergence(row: ResultRow) -> str:
    return " (NaN)" if row.has_diverged else ""


def _heading(column: ResultColumn, has_one_result: bool, on_screen: bool) -> TableHeading:
    result = f"{column.result} {_ARROWS[column.goal]}"
    if on_screen:  # The caption says which way a single result is best.
        result = str(column.result) if has_one_result else f"{column.result}, {column.goal}est is best"
    if column.facet == NO_FACET:
        return TableHeading(result)
    return TableHeading(column.facet.title, "" if has_one_result else result)


def _column_texts(
    table: ResultsTable, cells: dict[int, ResultCell], goal: Goal, decimals: int | None
) -> list[CellText]:
    """All cells that look the same as the best one are bold, since a reader sees no difference between them."""
    texts = [_EMPTY_CELL] * len(table.rows)
    finite = {row: cell for row, cell in cells.items() if math.isfinite(cell.centre)}
    for row in cells.keys() - finite.keys():
        texts[row] = CellText("NaN", source=cells[row])
    formats = formats_for(list(finite.values()), decimals)
    for (row, cell), number_format in paced(zip(finite.items(), formats, strict=True)):
        texts[row] = _cell_text(table, cell, number_format)
    if finite and len(table.rows) > 1:
        best = texts[(min if goal is Goal.LOW else max)(finite, key=lambda row: finite[row].centre)]
        for row in finite:
            if (texts[row].centre, texts[row].exponent) == (best.centre, best.exponent):
                texts[row] = texts[row]._replace(is_best=True)
    return texts


def _is_symmetric(centre: Centre, band: Band) -> bool:
    return band in (Band.STD, Band.SEM) or (band, centre) == (Band.CI95, Centre.MEAN)


def _cell_text(table: ResultsTable, cell: ResultCell, number_format: NumberFormat) -> CellText:
    spread: tuple[float, ...] = ()
    if cell.used > 1 and table.band is not Band.NONE:
        spread = (cell.high - cell.centre,) if _is_symmetric(table.centre, table.band) else (cell.low, cell.high)
    texts = tuple(map(number_format.text, spread))
    return CellText(number_format.text(cell.centre), texts, number_format.exponent, False, bool(cell.left_out), cell)


def _caption(table: ResultsTable, has_one_result: bool) -> str:
    counts = [cell.used for cell in table.cells.values() if cell.used] or [0]
    first = table.columns[0]
    sentences = []
    if max(counts) > 1:
        runs = f"{min(counts):,} to {max(counts):,}" if min(counts) < max(counts) else f"{counts[0]:,}"
        statistic = CENTRE_NAMES[table.centre].capitalize()
        if table.band is not Band.NONE:
            band = BAND_NAMES[table.band]
            statistic += f" ± {band}" if _is_symmetric(table.centre, table.band) else f" [{band}]"
        subject = f" of {first.result}" if has_one_result else ""
        sentences.append(f"{statistic}{subject} over {runs} runs.")
    elif has_one_result:
        sentences.append(f"Values of {first.result}.")
    if len(table.rows) > 1:
        sentences.append(f"The {first.goal}est is bold." if has_one_result else "The best is bold.")
    return " ".join(sentences)
