"""Vectors in a `.npy` file, a raw file or a checkpoint."""

import io
import math
import warnings
from collections.abc import Callable
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.lib import format as npy_format
from numpy.typing import NDArray

from tbdesk import kernel
from tbdesk.features.embeddings.formats.pieces import bytes_at
from tbdesk.features.embeddings.model import BinaryLayout, EmbeddingError, StoredFile, check_shape
from tbdesk.formats.arrays import BFLOAT16, numbers_in
from tbdesk.kernel.interface import mask
from tbdesk.model.pausing import Pausable
from tbdesk.storage import headroom

_MAX_HEADER_SIZE = 10_000
_BYTES_AT_ONCE = 4 << 20


def npy_header(path: str) -> tuple[tuple[int, ...], bool, np.dtype[Any], int]:
    """Returns the shape, whether it is stored by column, the type, and the header's size. Raises EmbeddingError."""
    head = io.BytesIO(bytes_at(path, 0, _MAX_HEADER_SIZE))
    try:
        is_first_version = npy_format.read_magic(head) == (1, 0)
        read = npy_format.read_array_header_1_0 if is_first_version else npy_format.read_array_header_2_0
        with warnings.catch_warnings(action="ignore"):  # NumPy warns about files from Python 2.
            shape, is_by_column, dtype = read(head)
    except (ValueError, SyntaxError, TypeError, IndexError, TokenError, RecursionError):
        raise EmbeddingError("is not a NumPy array, or its header is damaged") from None
    if dtype.hasobject:
        raise EmbeddingError("holds Python objects, which are never loaded as they could run code")
    return shape, is_by_column, dtype, head.tell()


def npy_layout(path: str) -> BinaryLayout:
    shape, is_by_column, dtype, offset = npy_header(path)
    if len(shape) != 2:
        raise EmbeddingError(f"has the shape {list(shape)}; an embedding has a row of numbers for each point")
    if dtype.kind not in "fiub":
        raise EmbeddingError(f"holds values of type {dtype.name}, not real numbers")
    return BinaryLayout(shape[0], shape[1], dtype.str, offset, is_by_column)


def _stored_type(layout: BinaryLayout) -> np.dtype[Any]:
    return np.dtype("<u2" if layout.type_code == "bfloat16" else layout.type_code)


def complete_rows(file: StoredFile, layout: BinaryLayout, problems: list[str]) -> int:
    """Returns how many vectors the file really holds. Raises EmbeddingError."""
    check_shape(layout.rows, layout.columns)
    rows = max(0, file.status.size - layout.offset) // (layout.columns * _stored_type(layout).itemsize)
    if rows >= layout.rows:
        return layout.rows
    if layout.is_by_column or not rows:
        raise EmbeddingError("is cut off, and none of its vectors is complete")
    problems.append(f"is cut off after {rows:,} of its {layout.rows:,} points")
    return rows


def read_binary_vectors(
    file: StoredFile, layout: BinaryLayout, problems: list[str], report: Callable[[float], None]
) -> Pausable[NDArray[Any]]:
    shape = complete_rows(file, layout, problems), layout.columns
    stored = _stored_type(layout)
    dtype = np.dtype(np.float64 if stored.itemsize > 4 else np.float32)
    headroom.require(math.prod(shape) * dtype.itemsize)
    values = np.empty(math.prod(shape), dtype)
    checksum, at_once = 0, _BYTES_AT_ONCE // stored.itemsize
    for start in range(0, len(values), at_once):
        piece = values[start : start + at_once]
        data = bytes_at(file.path, layout.offset + start * stored.itemsize, len(piece) * stored.itemsize)
        if len(data) < len(piece) * stored.itemsize:
            raise EmbeddingError("became shorter while it was being read")
        with np.errstate(all="ignore"):
            piece[:] = numbers_in(data, BFLOAT16) if layout.type_code == "bfloat16" else np.frombuffer(data, stored)
        if layout.checksum is not None:
            checksum = kernel.default().crc32c(data, checksum)
        report(start / len(values))
        yield
    if layout.checksum is not None and shape[0] == layout.rows and mask(checksum) != layout.checksum:
        problems.append("fails its checksum, so some of the vectors are wrong")
    return values.reshape(shape, order="F" if layout.is_by_column else "C")
