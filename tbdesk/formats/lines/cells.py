"""A table's cells, kept as offsets into the file's bytes until their text is needed."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tbdesk import kernel
from tbdesk.kernel.interface import Field


class CellColumn:
    def __init__(self, data: bytes, bounds: NDArray[np.int32]) -> None:
        """`bounds` has the start and end of each cell."""
        self._data, self._bounds = data, np.ascontiguousarray(bounds)

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        return cls(*_packed(texts))

    def __len__(self) -> int:
        return len(self._bounds)

    def text(self, row: int) -> str:
        return self._data[slice(*self._bounds[row].tolist())].decode("utf-8", "replace").strip()

    def texts_at(self, rows: NDArray[np.intp] | slice) -> list[str]:
        return [self._data[start:end].decode("utf-8", "replace").strip() for start, end in self._bounds[rows].tolist()]

    def parsed(self, kind: Field) -> NDArray[np.float64] | None:
        """Returns None unless the kernel can parse every cell."""
        values = np.empty(len(self))
        if not len(self):
            return values
        count = kernel.default().parse_fields(self._data, self._bounds.data, kind, values.data)
        return values if count == len(self) else None

    def whole_numbers(self) -> NDArray[np.float64]:
        """Returns NaN for each cell that is not a whole number in its plain printed form."""
        return self._always_parsed(Field.WHOLE)

    def floats(self) -> NDArray[np.float64]:
        """Returns NaN for each empty cell, and an infinity for each that is not a number as programs print it."""
        return self._always_parsed(Field.FLOAT)

    def only(self, rows: NDArray[np.intp]) -> "CellColumn":
        return CellColumn(self._data, self._bounds[rows])

    def _always_parsed(self, kind: Field) -> NDArray[np.float64]:
        values = self.parsed(kind)
        assert values is not None
        return values

    def distinct(self) -> tuple[list[str], NDArray[np.intp]]:
        """Returns the distinct texts, and each row's index into them."""
        cells, indices = self.distinct_bytes()
        return list(map(cell_text, cells)), indices

    def distinct_bytes(self) -> tuple[list[bytes], NDArray[np.intp]]:
        first_rows = self._always_parsed(Field.LABEL)
        is_first = first_rows == np.arange(len(self))
        data = self._data
        cells = [data[start:end] for start, end in zip(*self._bounds[is_first].T.tolist(), strict=True)]
        return cells, (np.cumsum(is_first) - 1)[first_rows.astype(np.intp)]


def cell_text(cell: bytes) -> str:
    return cell.decode("utf-8", "replace").strip()


class Cells(NamedTuple):
    numbers: NDArray[np.intp]
    """The line number of each row."""
    data: bytes
    bounds: NDArray[np.int32]
    """The start and end of each cell, by row and column."""

    @classmethod
    def of(cls, numbers: Sequence[int], flat: Sequence[str], width: int) -> Self:
        data, bounds = _packed(flat)
        return cls(np.array(numbers, np.intp), data, bounds.reshape(-1, width, 2))

    def column(self, index: int) -> CellColumn:
        return CellColumn(self.data, self.bounds[:, index])

    def only(self, rows: NDArray[np.bool_]) -> Self:
        return self._replace(numbers=self.numbers[rows], bounds=self.bounds[rows])


def bounds_from(ends: NDArray[np.int32]) -> NDArray[np.int32]:
    """Returns the start and end of cells that have one byte between them."""
    bounds = np.zeros((len(ends), 2), np.int32)
    bounds[1:, 0], bounds[:, 1] = ends[:-1] + 1, ends
    return bounds


def _packed(texts: Sequence[str]) -> tuple[bytes, NDArray[np.int32]]:
    joined = "\n".join(texts)
    sizes = map(len, texts) if joined.isascii() else (len(text.encode()) for text in texts)
    ends = np.cumsum(np.fromiter(sizes, np.int32, len(texts)) + 1, dtype=np.int32) - 1
    return joined.encode(), bounds_from(ends)
