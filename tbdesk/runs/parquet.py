"""Writes the scalars of runs, or of groups of runs, as Parquet."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tbdesk.formats.parquet.partitions import DATA_FILE, FULL_NAME_KEY, TAG_KEY, run_of
from tbdesk.runs.scalar_table import LONG_COLUMNS, ScalarRows, ScalarTable, WideRows
from tbdesk.storage.output import replacing
from tbdesk.tables.parquet import ROW_GROUP_BYTES, NamedRows, columns_of, number_column, row_groups_of, write_row_groups

_TEXT = pa.large_string()
_TYPES = dict.fromkeys(("run", "group", "facet", "tag"), _TEXT)
_TYPES |= {"step": pa.int64(), "count": pa.int64(), "superseded": pa.bool_()}
_MIN_WIDE_ROWS = 1000  # Each column of each row group has an entry in the footer, which stays in memory.

_RowGroups = Iterator[list[pa.Array]]


def write_scalars(table: ScalarTable, wide: bool, file: BinaryIO, report: Callable[[int], None]) -> None:
    """`report` is called with the number of points taken so far."""
    if wide:
        row_groups = _wide_row_groups(table, _reported_wide(table.wide_blocks(), report), has_run=True)
    else:
        row_groups = _long_row_groups(table, _reported_long(table.blocks(), report), has_run=True)
    write_row_groups(_schema(table, wide), row_groups, file)


def write_partitions(table: ScalarTable, wide: bool, folders: Mapping[str, str], report: Callable[[int], None]) -> None:
    """Writes a file into each run's folder, which must exist. The files have no column for the run."""
    schema = _schema(table, wide).remove(0)
    if wide:
        wide_runs = groupby(_reported_wide(table.wide_blocks(), report), lambda block: block.run)
        runs = ((run, _wide_row_groups(table, blocks, has_run=False)) for run, blocks in wide_runs)
    else:
        long_runs = groupby(_reported_long(table.blocks(), report), lambda block: block.run)
        runs = ((run, _long_row_groups(table, blocks, has_run=False)) for run, blocks in long_runs)
    for run, row_groups in runs:
        is_shortened = run_of(os.path.basename(folders[run])) != run
        with replacing(os.path.join(folders[run], DATA_FILE)) as file:
            write_row_groups(schema.with_metadata({FULL_NAME_KEY: run}) if is_shortened else schema, row_groups, file)


def write_statistics(
    names: list[str], blocks: Iterable[tuple[tuple[str, ...], list[NDArray[Any]]]], file: BinaryIO
) -> None:
    """Takes the columns and the blocks of a GroupTable."""
    schema = pa.schema(map(_field, names))
    types = [np.int64 if field.type == pa.int64() else np.float64 for field in list(schema)[names.index("step") :]]
    typed = (
        NamedRows(texts, [np.asarray(column, kind) for column, kind in zip(numbers, types, strict=True)])
        for texts, numbers in blocks
    )
    write_row_groups(schema, row_groups_of(typed), file)


def _field(name: str) -> pa.Field:
    return pa.field(name, _TYPES.get(name, pa.float64()))


def _schema(table: ScalarTable, wide: bool) -> pa.Schema:
    if not wide:
        return pa.schema(map(_field, [*LONG_COLUMNS, "superseded"] if table.all_points else LONG_COLUMNS))
    names = table.wide_columns()
    fixed = len(names) - len(table.tags)
    fields = list(map(_field, names[:fixed]))
    for name, tag in zip(names[fixed:], table.tags, strict=True):
        is_ambiguous = name != tag or name == "wall_time"
        fields.append(pa.field(name, pa.float64(), metadata={TAG_KEY: tag} if is_ambiguous else None))
    return pa.schema(fields)


def _reported_long(blocks: Iterable[ScalarRows], report: Callable[[int], None]) -> Iterator[ScalarRows]:
    done = 0
    for block in blocks:
        yield block
        done += len(block.steps)
        report(done)


def _reported_wide(blocks: Iterable[WideRows], report: Callable[[int], None]) -> Iterator[WideRows]:
    done = 0
    for block in blocks:
        yield block
        done += sum(len(rows) for rows, _ in block.cells.values())
        report(done)


def _long_row_groups(table: ScalarTable, blocks: Iterable[ScalarRows], has_run: bool) -> _RowGroups:
    def named_rows(block: ScalarRows) -> NamedRows:
        flags = [block.superseded] if table.all_points else []
        names = (block.run, block.tag) if has_run else (block.tag,)
        return NamedRows(names, [block.steps, block.wall_times, block.values, *flags])

    return row_groups_of(map(named_rows, blocks))


class _WideRowGroup:
    """Gathers rows of a wide table. Only the tags that have a value in them take memory."""

    def __init__(self, table: ScalarTable, has_run: bool) -> None:
        self.height = 0
        self._table = table
        self._has_run = has_run
        self._fixed: list[NamedRows] = []
        self._cells: defaultdict[str, list[tuple[NDArray[np.intp], NDArray[np.float64]]]] = defaultdict(list)

    def room_for(self, block: WideRows) -> int:
        """Returns how many more rows fit, if they are like this block's."""
        row_bytes = 8 * (2 + len(self._cells.keys() | block.cells.keys())) + len(block.run)
        return max(_MIN_WIDE_ROWS, ROW_GROUP_BYTES // row_bytes) - self.height

    def add(self, block: WideRows, start: int, end: int) -> None:
        flags = [block.superseded[start:end]] if self._table.all_points else []
        self._fixed.append(NamedRows([block.run] if self._has_run else [], [block.steps[start:end], *flags]))
        for tag, (rows, values) in block.cells.items():
            within = slice(*rows.searchsorted([start, end]))
            self._cells[tag].append((rows[within] - start + self.height, values[within]))
        self.height += end - start

    def columns(self) -> list[pa.Array]:
        blank = pa.nulls(self.height, pa.float64())
        return columns_of(self._fixed) + [
            self._column(tag) if tag in self._cells else blank for tag in self._table.tags
        ]

    def _column(self, tag: str) -> pa.Array:
        column = np.full(self.height, np.nan)
        for rows, values in self._cells.pop(tag):
            column[rows] = values
        return number_column(column)


def _wide_row_groups(table: ScalarTable, blocks: Iterable[WideRows], has_run: bool) -> _RowGroups:
    row_group = _WideRowGroup(table, has_run)
    for block in blocks:
        start = 0
        while start < len(block.steps):
            if (room := row_group.room_for(block)) > 0:
                end = min(len(block.steps), start + room)
                row_group.add(block, start, end)
                start = end
            else:
                yield row_group.columns()
                row_group = _WideRowGroup(table, has_run)
    if row_group.height:
        yield row_group.columns()
