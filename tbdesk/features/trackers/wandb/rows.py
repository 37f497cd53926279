"""Collects rows from the kernel and from protobuf, and turns them into columns."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

MAX_KEYS = 100_000
_LEFT_OUT = b""  # The name of every key beyond the limit.


class RowColumn(NamedTuple):
    rows: NDArray[np.intp]
    values: NDArray[np.float64]


class RowTable(NamedTuple):
    offsets: NDArray[np.int64]
    """Where each row's record starts in the file, in increasing order."""
    columns: dict[bytes, RowColumn]

    def filled(self, name: bytes) -> NDArray[np.float64]:
        """Returns a value for each row, which is NaN where the row has none."""
        values = np.full(len(self.offsets), np.nan)
        if column := self.columns.get(name):
            values[column.rows] = column.values
        return values


class RowPiece(NamedTuple):
    offsets: NDArray[np.int64]
    sizes: NDArray[Any]
    """The number of cells in each row."""
    codes: NDArray[Any]
    values: NDArray[np.float64]


class WandbRows:
    def __init__(self) -> None:
        self.cell_count = 0
        self.has_too_many_keys = False
        self._names = [_LEFT_OUT]
        self._codes = {_LEFT_OUT: 0}
        self._pieces: list[RowPiece] = []
        self._rows: list[tuple[int, int]] = []
        self._cells: list[tuple[bytes, float]] = []

    def add_row(self, offset: int, cells: list[tuple[bytes, float]]) -> None:
        self._rows.append((offset, len(cells)))
        self._cells += cells
        self.cell_count += len(cells)

    def add_piece(self, piece: RowPiece, names: Sequence[bytes]) -> None:
        """The piece's codes are indices into `names`."""
        codes = np.zeros(len(names), np.int32)
        for index in np.flatnonzero(np.bincount(piece.codes)).tolist():
            codes[index] = self._code(names[index])
        self._pieces.append(piece._replace(codes=codes[piece.codes]))
        self.cell_count += len(piece.codes)

    def take(self) -> RowTable:
        """Returns the rows that were added since the last call."""
        is_mixed = bool(self._rows and self._pieces)
        offsets, sizes, codes, values = map(np.concatenate, zip(*self._pieces, self._single_rows(), strict=True))
        self._pieces, self._rows, self._cells, self.cell_count = [], [], [], 0
        sorted_offsets = np.sort(offsets)
        rows = np.repeat(sorted_offsets.searchsorted(offsets), sizes)
        if is_mixed:
            order = rows.argsort(kind="stable")
            rows, codes, values = rows[order], codes[order], values[order]
        # NumPy sorts 16-bit numbers in linear time.
        order = codes.astype(np.uint16 if len(self._names) < 1 << 16 else np.int32).argsort(kind="stable")
        rows, values = rows[order], values[order]
        counts = np.bincount(codes)
        ends = counts.cumsum()
        columns = {}
        for code in np.flatnonzero(counts).tolist():
            part = slice(ends[code] - counts[code], ends[code])
            columns[self._names[code]] = RowColumn(rows[part], values[part])
        columns.pop(_LEFT_OUT, None)
        return RowTable(sorted_offsets, columns)

    def _single_rows(self) -> RowPiece:
        offsets, sizes = np.array(self._rows, np.int64).reshape(-1, 2).T
        codes = np.array([self._code(name) for name, _ in self._cells], np.int32)
        return RowPiece(offsets, sizes, codes, np.array([value for _, value in self._cells], np.float64))

    def _code(self, name: bytes) -> int:
        if (code := self._codes.get(name)) is None:
            if len(self._names) > MAX_KEYS:
                self.has_too_many_keys = True
                return self._codes[_LEFT_OUT]
            code = self._codes[name] = len(self._names)
            self._names.append(name)
        return code
