"""Writes a table as CSV, JSON or Parquet, with every value exact to the last bit."""

import importlib.util
import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.model.text import escape_formula

SUFFIXES = (".csv", ".json", ".parquet")
_CELLS_AT_ONCE = 100_000  # Bounds memory, and how long another thread waits for the GIL.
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
    if suffix == ".parquet" and not importlib.util.find_spec("pyarrow"):
        if getattr(sys, "frozen", False):
            raise MissingExtra("Parquet is not part of the packaged app, as it would double the size; use CSV or JSON")
        raise MissingExtra("Parquet needs the optional extra `parquet`; add it with: pip install pyarrow")


def write_rows(
    names: list[str], batches: RowBatches, as_json: bool, file: BinaryIO, report: Callable[[int], None] | None
) -> None:
    keys = [json.dumps(name).replace("%", "%%") for name in names]
    template = "{" + ", ".join(f"{key}: %s" for key in keys) + "}"
    file.write(b"[" if as_json else (",".join(map(csv_text, names)) + "\n").encode())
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
        file.write(b"\n]\n")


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
