"""Writes the scalars of runs, or of groups of runs, to a file."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, repeat
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from tbdesk.runs.group_table import GroupTable
from tbdesk.runs.scalar_table import LONG_COLUMNS, ScalarTable
from tbdesk.tables.files import (
    CSV_CELLS,
    JSON_CELLS,
    CellFormat,
    RowBatches,
    flag_cells,
    number_cells,
    row_slices,
    write_rows,
)


def write_table(
    table: ScalarTable, wide: bool, suffix: str, file: BinaryIO, report: Callable[[int], None] | None = None
) -> None:
    """`report` is called with the number of points written so far."""
    if suffix == ".parquet":
        from tbdesk.runs.parquet import write_scalars

        write_scalars(table, wide, file, report or (lambda done: None))
        return
    as_json = suffix == ".json"
    cell_format = JSON_CELLS if as_json else CSV_CELLS
    batches = _wide_batches(table, cell_format) if wide else _long_batches(table, cell_format)
    write_rows(column_names(table, wide), batches, as_json, file, report)


def column_names(table: ScalarTable, wide: bool) -> list[str]:
    if wide:
        return table.wide_columns()
    return [*LONG_COLUMNS, "superseded"] if table.all_points else list(LONG_COLUMNS)


def write_groups(table: GroupTable, suffix: str, file: BinaryIO, report: Callable[[int, int], None]) -> None:
    """`report` is called with the number of series written so far, and their total."""

    def reported_blocks() -> Iterator[tuple[tuple[str, ...], list[NDArray[Any]]]]:
        for done, (_, blocks) in enumerate(groupby(table.blocks(), lambda block: block[0])):
            report(done, len(table.series))
            yield from blocks

    def batches(cell_format: CellFormat) -> RowBatches:
        for texts, columns in reported_blocks():
            for rows in row_slices(len(columns[0]), len(table.columns)):
                numbers = [number_cells(column[rows], cell_format) for column in columns]
                yield len(numbers[0]), [*(repeat(cell_format.text(text)) for text in texts), *numbers]

    if suffix == ".parquet":
        from tbdesk.runs.parquet import write_statistics

        write_statistics(table.columns, reported_blocks(), file)
    else:
        as_json = suffix == ".json"
        write_rows(table.columns, batches(JSON_CELLS if as_json else CSV_CELLS), as_json, file, None)


def _long_batches(table: ScalarTable, cell_format: CellFormat) -> RowBatches:
    for block in table.blocks():
        for rows in row_slices(len(block.steps), len(LONG_COLUMNS)):
            numbers = [
                number_cells(column[rows], cell_format) for column in (block.steps, block.wall_times, block.values)
            ]
            flags = [flag_cells(block.superseded[rows])] if table.all_points else []
            yield (
                len(numbers[0]),
                [repeat(cell_format.text(block.run)), repeat(cell_format.text(block.tag)), *numbers, *flags],
            )


def _wide_batches(table: ScalarTable, cell_format: CellFormat) -> RowBatches:
    for block in table.wide_blocks():
        for rows in row_slices(len(block.steps), len(table.tags)):
            steps = number_cells(block.steps[rows], cell_format)
            points = 0
            columns: list[Iterable[str]] = [repeat(cell_format.text(block.run)), steps]
            if table.all_points:
                columns.append(flag_cells(block.superseded[rows]))
            for tag in table.tags:
                cells = np.full(len(steps), cell_format.blank, object)
                if tag in block.cells:
                    tag_rows, values = block.cells[tag]
                    in_batch = slice(*tag_rows.searchsorted([rows.start, rows.stop]))
                    cells[tag_rows[in_batch] - rows.start] = number_cells(values[in_batch], cell_format)
                    points += in_batch.stop - in_batch.start
                columns.append(cells.tolist())
            yield points, columns
