"""Interprets the debug tensor of each mode. Most tensors give the same few values, so each value is stored once."""

import math
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np

from tbdesk.features.debugger.formats.elements import ELEMENTS
from tbdesk.features.debugger.model import UNCOUNTED, TensorDebugMode, TensorValue
from tbdesk.formats.arrays import DTYPES, STRING, numbers_in, raw_content, shape_of

_USED_ELEMENTS: dict[int, tuple[int, int]] = {2: (1, 2), 3: (1, 5), 4: (2, 8), 5: (1, 10), 8: (0, 3)}
"""For each mode, the range of elements of the summary vector that go into a TensorValue."""
_FLOAT_CODES = {1: "f", 2: "d"}


class TensorLayout(dict[bytes, int]):
    """For tensors of one mode, dtype and shape, maps the bytes `content[start:end]` to the code of their value."""

    def __init__(
        self, table: "ValueTable", mode: int, dtype: int, shape: tuple[int, ...] | None, size: int | None
    ) -> None:
        """`size` is the length of the content in bytes, or None if the content cannot be read."""
        self._table, self._mode, self._dtype = table, mode, dtype
        self.start = self.end = 0
        self.is_full_tensor = False
        """True if the content is the tensor itself, and must be passed to `codes_of_full_tensors`."""
        self._value = TensorValue(mode)
        if mode == TensorDebugMode.FULL_TENSOR and dtype:
            elements = None if shape is None else math.prod(shape)
            self._value = TensorValue(mode, None, dtype, None if shape is None else len(shape), elements, shape)
            if size is not None or dtype == STRING:
                self._value = self._value._replace(is_bad=False, neg_inf=0, pos_inf=0, nan=0)
                self.is_full_tensor = bool(size) and DTYPES[dtype].name.startswith(("float", "bfloat", "complex"))
        elif mode in _USED_ELEMENTS and dtype in _FLOAT_CODES and size and shape == (len(ELEMENTS[mode]),):
            self.start, self.end = (index * size // shape[0] for index in _USED_ELEMENTS[mode])

    def __missing__(self, content: bytes) -> int:
        value = self._value
        if content:
            numbers = [number for (number,) in struct.iter_unpack("<" + _FLOAT_CODES[self._dtype], content)]
            value = _from_vector(self._mode, numbers)
        code = self[content] = self._table.code(value)
        return code

    def codes_of_full_tensors(self, contents: Sequence[bytes]) -> list[int]:
        rows = numbers_in(b"".join(contents), self._dtype).reshape(len(contents), -1)
        is_finite = np.isfinite(rows).all(axis=1)
        codes = np.full(len(rows), self[b""] if is_finite.any() else 0)
        bad = rows[~is_finite]
        if len(bad):
            is_nan = np.isnan(bad)
            is_neg_inf = np.isneginf(bad.real)
            if bad.dtype.kind == "c":
                is_neg_inf |= np.isneginf(bad.imag)
            is_neg_inf &= ~is_nan
            is_pos_inf = np.isinf(bad) & ~is_nan & ~is_neg_inf
            counts = zip(*(mask.sum(axis=1).tolist() for mask in (is_neg_inf, is_pos_inf, is_nan)), strict=True)
            mode, _, dtype, rank, size, shape, *_ = self._value
            codes[~is_finite] = [
                self._table.code(TensorValue(mode, True, dtype, rank, size, shape, neg_inf, pos_inf, nan))
                for neg_inf, pos_inf, nan in counts
            ]
        result: list[int] = codes.tolist()
        return result


def _from_vector(mode: int, numbers: list[float]) -> TensorValue:
    if mode == TensorDebugMode.REDUCE_INF_NAN_THREE_SLOTS:
        neg_inf, pos_inf, nan = (0 if math.isfinite(number) else UNCOUNTED for number in numbers)
        return TensorValue(mode, bool(neg_inf or pos_inf or nan), neg_inf=neg_inf, pos_inf=pos_inf, nan=nan)
    if not all(0 <= number < 2**62 for number in numbers):
        return TensorValue(mode)
    integers = list(map(int, numbers))
    if mode == TensorDebugMode.CURT_HEALTH:
        return TensorValue(mode, bool(integers[0]))
    if mode == TensorDebugMode.SHAPE:
        dtype, rank, size, *dimensions = integers
        return TensorValue(mode, None, dtype, rank, size, tuple(dimensions[:rank]))
    *dtype_and_rank, size, neg_inf, pos_inf, nan = integers
    is_bad = bool(neg_inf or pos_inf or nan)
    if not dtype_and_rank:
        return TensorValue(mode, is_bad, None, None, size, None, neg_inf, pos_inf, nan)
    dtype, rank = dtype_and_rank
    shape = {0: (), 1: (size,)}.get(rank)  # The size gives the shape only for a scalar or a vector.
    return TensorValue(mode, is_bad, dtype, rank, size, shape, neg_inf, pos_inf, nan)


class ValueTable:
    """Gives each distinct TensorValue a code, which is its index in `distinct`."""

    def __init__(self) -> None:
        self.distinct: list[TensorValue] = []
        self._codes: dict[TensorValue, int] = {}
        self._layouts: dict[tuple[Any, ...], TensorLayout] = {}

    def code(self, value: TensorValue) -> int:
        code = self._codes.setdefault(value, len(self.distinct))
        if code == len(self.distinct):
            self.distinct.append(value)
        return code

    def layout(self, mode: int, tensor: Any, content: bytes | None) -> TensorLayout:
        key = mode, tensor.dtype, shape_of(tensor), None if content is None else len(content)
        if key not in self._layouts:
            self._layouts[key] = TensorLayout(self, *key)
        return self._layouts[key]

    def code_of(self, mode: int, tensor: Any) -> int:
        content = raw_content(tensor)
        layout = self.layout(mode, tensor, content)
        if layout.is_full_tensor and content:
            return layout.codes_of_full_tensors([content])[0]
        return layout[(content or b"")[layout.start : layout.end]]
