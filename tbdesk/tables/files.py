"""Writes a table as CSV, JSON or Parquet, with every value exact to the last bit."""

import importlib.util
import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import repeat
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.model.text import harmless
from tbdesk.tables.groups import GroupTable
from tbdesk.tables.scalars import LONG_COLUMNS, ScalarTable

SUFFIXES = (".csv", ".json", ".parquet")
_CELLS_AT_ONCE = 100_000  # Bounds memory, and how long another thread waits for the GIL.
_Batches = Iterator[tuple[int, Sequence[Iterable[str]]]]


class MissingExtra(Exception):
    pass


class _CellFormat(NamedTuple):
    text: Callable[[str], str]
    non_finite: Callable[[str], str]
    blank: str


def csv_text(text: str) -> str:
    text = harmless(text)
    return '"' + text.replace('"', '""') + '"' if any(mark in text for mark in '",;\t\r\n') else text


_CSV = _CellFormat(csv_text, str, "")
_JSON = _CellFormat(json.dumps, json.dumps, "null")


def suffix_of(path: str) -> str:
    return os.path.splitext(path)[1].lower()


def require_support(suffix: str) -> None:
    if suffix == ".parquet" and not importlib.util.find_spec("pyarrow"):
        if getattr(sys, "frozen", False):
            raise MissingExtra("Parquet is not part of the packaged app, whose size it would double; use CSV or JSON")
        raise MissingExtra("Parquet needs the optional extra `parquet`; add it with: pip install pyarrow")


def write_table(
    table: ScalarTable, wide: bool, suffix: str, file: BinaryIO, report: Callable[[int], None] | None = None
) -> None:
    """`report` is told how many points have been written."""
    if suffix == ".parquet":
        from tbdesk.tables.frames import long_frame, wide_frame

        (wide_frame if wide else long_frame)(table).to_parquet(file, index=False)
        return
    names = table.wide_columns() if wide else [*LONG_COLUMNS, *(["superseded"] if table.all_points else [])]
    batches = (_wide_batches if wide else _long_batches)(table, _JSON if suffix == ".json" else _CSV)
    _write_rows(names, batches, suffix == ".json", file, report)


def write_groups(table: GroupTable, suffix: str, file: BinaryIO, report: Callable[[int, int], None]) -> None:
    """`report` is told how many of how many pairs of group and tag have been written."""

    def batches(spelling: _CellFormat) -> _Batches:
        for done, (group, tag, columns) in enumerate(table.blocks()):
            report(done, len(table.pairs))
            for rows in _batches(len(columns[0]), len(table.columns)):
                numbers = [_numbers(column[rows], spelling) for column in columns]
                yield len(numbers[0]), [repeat(spelling.text(group)), repeat(spelling.text(tag)), *numbers]

    if suffix == ".parquet":
        from tbdesk.tables.frames import group_frame

        group_frame(table).to_parquet(file, index=False)
    else:
        _write_rows(table.columns, batches(_JSON if suffix == ".json" else _CSV), suffix == ".json", file, None)


def _write_rows(
    names: list[str], batches: _Batches, as_json: bool, file: BinaryIO, report: Callable[[int], None] | None
) -> None:
    keys = [json.dumps(name).replace("%", "%%") for name in names]
    template = "{" + ", ".join(f"{key}: %s" for key in keys) + "}"
    file.write(b"[" if as_json else (",".join(map(csv_text, names)) + "\n").encode())
    written = 0
    for points, columns in batches:
        rows = zip(*columns, strict=False)
        if as_json:
            file.write(((",\n" if written else "\n") + ",\n".join([template % row for row in rows])).encode())
        else:
            file.write(("\n".join(map(",".join, rows)) + "\n").encode())
        written += points
        if report:
            report(written)
    file.write(b"\n]\n" if as_json else b"")


def _long_batches(table: ScalarTable, spelling: _CellFormat) -> _Batches:
    for block in table.blocks():
        for rows in _batches(len(block.steps), len(LONG_COLUMNS)):
            numbers = [_numbers(column[rows], spelling) for column in (block.steps, block.wall_times, block.values)]
            flags = [_flags(block.superseded[rows])] if table.all_points else []
            yield (
                len(numbers[0]),
                [repeat(spelling.text(block.run)), repeat(spelling.text(block.tag)), *numbers, *flags],
            )


def _wide_batches(table: ScalarTable, spelling: _CellFormat) -> _Batches:
    for block in table.wide_blocks():
        for rows in _batches(len(block.steps), len(table.tags)):
            steps, points = _numbers(block.steps[rows], spelling), 0
            columns: list[Iterable[str]] = [repeat(spelling.text(block.run)), steps]
            if table.all_points:
                columns.append(_flags(block.superseded[rows]))
            for tag in table.tags:
                cells = np.full(len(steps), spelling.blank, object)
                if tag in block.cells:
                    places, values = block.cells[tag]
                    own = slice(*places.searchsorted([rows.start, rows.stop]))
                    cells[places[own] - rows.start] = _numbers(values[own], spelling)
                    points += own.stop - own.start
                columns.append(cells.tolist())
            yield points, columns


def _batches(rows: int, width: int) -> Iterator[slice]:
    height = max(100, _CELLS_AT_ONCE // width)
    return (slice(start, start + height) for start in range(0, rows, height))


def _numbers(array: NDArray[Any], spelling: _CellFormat) -> list[str]:
    cells = list(map(repr, array.tolist()))
    for index in np.flatnonzero(~np.isfinite(array)):
        cells[index] = spelling.non_finite(cells[index])
    return cells


def _flags(array: NDArray[np.bool_]) -> list[str]:
    return ["true" if flag else "false" for flag in array.tolist()]
