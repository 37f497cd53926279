"""Writes the scalars of runs, or of groups of runs, to a file."""

from collections.abc import Callable, Iterable
from itertools import repeat
from typing import BinaryIO

import numpy as np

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
    """`report` is told how many points have been written."""
    if suffix == ".parquet":
        from tbdesk.runs.frames import long_frame, wide_frame

        (wide_frame if wide else long_frame)(table).to_parquet(file, index=False)
        return
    names = table.wide_columns() if wide else [*LONG_COLUMNS, *(["superseded"] if table.all_points else [])]
    batches = (_wide_batches if wide else _long_batches)(table, JSON_CELLS if suffix == ".json" else CSV_CELLS)
    write_rows(names, batches, suffix == ".json", file, report)


def write_groups(table: GroupTable, suffix: str, file: BinaryIO, report: Callable[[int, int], None]) -> None:
    """`report` is told how many of how many pairs of group and tag have been written."""

    def batches(spelling: CellFormat) -> RowBatches:
        for done, (group, tag, columns) in enumerate(table.blocks()):
            report(done, len(table.pairs))
            for rows in row_slices(len(columns[0]), len(table.columns)):
                numbers = [number_cells(column[rows], spelling) for column in columns]
                yield len(numbers[0]), [repeat(spelling.text(group)), repeat(spelling.text(tag)), *numbers]

    if suffix == ".parquet":
        from tbdesk.runs.frames import group_frame

        group_frame(table).to_parquet(file, index=False)
    else:
        write_rows(
            table.columns, batches(JSON_CELLS if suffix == ".json" else CSV_CELLS), suffix == ".json", file, None
        )


def _long_batches(table: ScalarTable, spelling: CellFormat) -> RowBatches:
    for block in table.blocks():
        for rows in row_slices(len(block.steps), len(LONG_COLUMNS)):
            numbers = [number_cells(column[rows], spelling) for column in (block.steps, block.wall_times, block.values)]
            flags = [flag_cells(block.superseded[rows])] if table.all_points else []
            yield (
                len(numbers[0]),
                [repeat(spelling.text(block.run)), repeat(spelling.text(block.tag)), *numbers, *flags],
            )


def _wide_batches(table: ScalarTable, spelling: CellFormat) -> RowBatches:
    for block in table.wide_blocks():
        for rows in row_slices(len(block.steps), len(table.tags)):
            steps, points = number_cells(block.steps[rows], spelling), 0
            columns: list[Iterable[str]] = [repeat(spelling.text(block.run)), steps]
            if table.all_points:
                columns.append(flag_cells(block.superseded[rows]))
            for tag in table.tags:
                cells = np.full(len(steps), spelling.blank, object)
                if tag in block.cells:
                    places, values = block.cells[tag]
                    own = slice(*places.searchsorted([rows.start, rows.stop]))
                    cells[places[own] - rows.start] = number_cells(values[own], spelling)
                    points += own.stop - own.start
                columns.append(cells.tolist())
            yield points, columns
