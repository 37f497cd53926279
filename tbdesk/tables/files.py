"""Writes a table as CSV, JSON or Parquet, with every value exact to the last bit."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.formats.parquet.support import missing_support
from tbdesk.model.text import escape_formula

SUFFIXES = (".csv", ".json", ".parquet")
_CELLS_AT_ONCE = 100_000  # Bounds memory, and how long another thread waits for the GIL.
_JSON_START, _JSON_END = b"[", b"\n]\n"
_BYTES_AT_ONCE = 1 << 20
RowBatches = Iterator[tuple[int, Sequence[Iterable[str]]]]
"""Each batch is its number of points, and its formatted cells column by column."""


class MissingExtra(Exception):
    pass


class CellFormat(NamedTuple):
    """How a file format writes text, NaN or infinity, and a missing value."""

    text: Callable[[str], str]
    non_finite: Callable[[str], str]
    blank: str


def csv_text(text: str) -> str:
    text = escape_formula(text)
    return '"' + text.replace('"', '""') + '"' if any(mark in text for mark in '",;\t\r\n') else text


CSV_CELLS = CellFormat(csv_text, str, "")
JSON_CELLS = CellFormat(json.dumps, json.dumps, "null")


def suffix_of(path: str) -> str:
    return os.path.splitext(path)[1].lower()


def require_support(suffix: str) -> None:
    if suffix == ".parquet" and (message := missing_support()):
        raise MissingExtra(message)


def write_rows(
    names: list[str], batches: RowBatches, as_json: bool, file: BinaryIO, report: Callable[[int], None] | None
) -> None:
    keys = [json.dumps(name).replace("%", "%%") for name in names]
    template = "{" + ", ".join(f"{key}: %s" for key in keys) + "}"
    file.write(_JSON_START if as_json else _csv_header(names))
    written = 0
    for point_count, columns in batches:
        rows = zip(*columns, strict=False)
        if as_json:
            separator = ",\n" if written else "\n"
            file.write((separator + ",\n".join([template % row for row in rows])).encode())
        else:
            file.write(("\n".join(map(",".join, rows)) + "\n").encode())
        written += point_count
        if report:
            report(written)
    if as_json:
        file.write(_JSON_END)


def join_files(paths: Sequence[str], names: list[str], suffix: str, file: BinaryIO) -> None:
    """Writes one table with the rows of several, which all have the columns `names`. There must be at least one."""
    if suffix == ".parquet":
        from tbdesk.tables.parquet import join_parquet_files

        join_parquet_files(paths, file)
        return
    start, between, end = (_JSON_START, b",", _JSON_END) if suffix == ".json" else (_csv_header(names), b"", b"")
    file.write(start)
    separator = b""
    for path in paths:
        if left := os.path.getsize(path) - len(start) - len(end):
            file.write(separator)
            separator = between
        with open(path, "rb") as piece:
            piece.seek(len(start))
            while data := piece.read(min(left, _BYTES_AT_ONCE)):
                file.write(data)
                left -= len(data)
    file.write(end)


def _csv_header(names: list[str]) -> bytes:
    return (",".join(map(csv_text, names)) + "\n").encode()


def row_slices(rows: int, width: int) -> Iterator[slice]:
    """Splits the rows of a table with `width` columns into batches."""
    height = max(100, _CELLS_AT_ONCE // width)
    return (slice(start, start + height) for start in range(0, rows, height))


def number_cells(array: NDArray[Any], cell_format: CellFormat) -> list[str]:
    cells = list(map(repr, array.tolist()))
    for index in np.flatnonzero(~np.isfinite(array)):
        cells[index] = cell_format.non_finite(cells[index])
    return cells


def flag_cells(array: NDArray[np.bool_]) -> list[str]:
    return ["true" if flag else "false" for flag in array.tolist()]
