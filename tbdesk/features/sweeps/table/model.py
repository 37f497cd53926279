"""A results table, before its numbers are rounded."""

from typing import NamedTuple

from tbdesk.model.groups import Band, Centre
from tbdesk.model.metrics import Metric
from tbdesk.runs.facets import Facet
from tbdesk.runs.goals import Goal


class ResultRow(NamedTuple):
    name: str
    """For programs: the group's or run's full name, unless the user gave it a label."""
    label: str
    """For readers. It may be a MathText."""
    has_diverged: bool = False
    """One of its runs ended in NaN or infinity, and yet has a finite result."""


class ResultColumn(NamedTuple):
    facet: Facet
    result: Metric
    goal: Goal


class ResultCell(NamedTuple):
    """The statistics use only finite values. Those that need more values than there are, are NaN."""

    used: int
    left_out: int
    """The runs whose result is missing, NaN or infinite."""
    mean: float
    std: float
    centre: float
    low: float
    high: float


class ResultsTable(NamedTuple):
    rows: list[ResultRow]
    columns: list[ResultColumn]
    cells: dict[tuple[int, int], ResultCell]
    """By row and column. There is none where no run has the result."""
    row_heading: str
    centre: Centre
    band: Band
    warnings: tuple[str, ...] = ()


LONG_COLUMNS = ("group", "facet", "result", "mean", "std", "count")


def long_rows(table: ResultsTable) -> list[tuple[str, str, str, float, float, int]]:
    rows = []
    for (row, number), cell in sorted(table.cells.items()):
        column = table.columns[number]
        rows.append((str(table.rows[row].name), column.facet.value, str(column.result), cell.mean, cell.std, cell.used))
    return rows
