"""What a debug tensor says in each mode. Few tensors differ in that, so each distinct value is kept once."""

import math
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np

from tbdesk.features.debugger.formats.elements import ELEMENTS
from tbdesk.features.debugger.model import UNCOUNTED, TensorDebugMode, TensorValue
from tbdesk.formats.arrays import DTYPES, STRING, numbers_in, raw_content, shape_of

_KEPT: dict[int, tuple[int, int]] = {2: (1, 2), 3: (1, 5), 4: (2, 8), 5: (1, 10), 8: (0, 3)}
_FLOAT_CODES = {1: "f", 2: "d"}


class TensorLayout(dict[bytes, int]):
    """Tensors of one mode, dtype and shape. It maps the telling part of their content to their value's code."""

    def __init__(self, table: "Values", mode: int, dtype: int, shape: tuple[int, ...] | None, size: int | None) -> None:
        """`size` is the content's, or None if that cannot be read."""
        self._table, self._mode, self._dtype = table, mode, dtype
        self.start = self.end = 0
        self.is_whole = False
        """The content is the tensor itself, and is for `codes_of_whole`."""
        self._value = TensorValue(mode)
        if mode == TensorDebugMode.FULL_TENSOR and dtype:
            elements = None if shape is None else math.prod(shape)
            self._value = TensorValue(mode, None, dtype, None if shape is None else len(shape), elements, shape)
            if size is not None or dtype == STRING:
                self._value = self._value._replace(is_bad=False, neg_inf=0, pos_inf=0, nan=0)
                self.is_whole = bool(size) and DTYPES[dtype].name.startswith(("float", "bfloat", "complex"))
        elif mode in _KEPT and dtype in _FLOAT_CODES and size and shape == (len(ELEMENTS[mode]),):
            self.start, self.end = (index * size // shape[0] for index in _KEPT[mode])

    def __missing__(self, content: bytes) -> int:
        numbers = (
            [number for (number,) in struct.iter_unpack("<" + _FLOAT_CODES[self._dtype], content)] if content else []
        )
        code = self[content] = self._table.code(_from_vector(self._mode, numbers) if numbers else self._value)
        return code

    def codes_of_whole(self, contents: Sequence[bytes]) -> list[int]:
        rows = numbers_in(b"".join(contents), self._dtype).reshape(len(contents), -1)
        is_finite = np.isfinite(rows).all(axis=1)
        codes = np.full(len(rows), self[b""] if is_finite.any() else 0)
        if len(bad := rows[~is_finite]):
            nan = np.isnan(bad)
            negative = ~nan & (np.isneginf(bad.real) | (np.isneginf(bad.imag) if bad.dtype.kind == "c" else False))
            counts = zip(
                *(kind.sum(axis=1).tolist() for kind in (negative, np.isinf(bad) & ~nan & ~negative, nan)), strict=True
            )
            codes[~is_finite] = [
                self._table.code(TensorValue(self._mode, True, *self._value[2:6], *own)) for own in counts
            ]
        result: list[int] = codes.tolist()
        return result


def _from_vector(mode: int, numbers: list[float]) -> TensorValue:
    if mode == TensorDebugMode.REDUCE_INF_NAN_THREE_SLOTS:
        neg_inf, pos_inf, nan = (0 if math.isfinite(number) else UNCOUNTED for number in numbers)
        return TensorValue(mode, bool(neg_inf or pos_inf or nan), neg_inf=neg_inf, pos_inf=pos_inf, nan=nan)
    if not all(0 <= number < 2**62 for number in numbers):
        return TensorValue(mode)
    whole = list(map(int, numbers))
    if mode == TensorDebugMode.CURT_HEALTH:
        return TensorValue(mode, bool(whole[0]))
    if mode == TensorDebugMode.SHAPE:
        dtype, rank, size, *dimensions = whole
        return TensorValue(mode, None, dtype, rank, size, tuple(dimensions[:rank]))
    *described, size, neg_inf, pos_inf, nan = whole
    shape = {0: (), 1: (size,)}.get(described[1]) if described else None
    own_dtype, own_rank = described or (None, None)
    return TensorValue(mode, bool(neg_inf or pos_inf or nan), own_dtype, own_rank, size, shape, neg_inf, pos_inf, nan)


class Values:
    def __init__(self) -> None:
        self.listed: list[TensorValue] = []
        self._codes: dict[TensorValue, int] = {}
        self._forms: dict[tuple[Any, ...], TensorLayout] = {}

    def code(self, value: TensorValue) -> int:
        if (code := self._codes.setdefault(value, len(self.listed))) == len(self.listed):
            self.listed.append(value)
        return code

    def form(self, mode: int, tensor: Any, content: bytes | None) -> TensorLayout:
        key = mode, tensor.dtype, shape_of(tensor), None if content is None else len(content)
        if key not in self._forms:
            self._forms[key] = TensorLayout(self, *key)
        return self._forms[key]

    def code_of(self, mode: int, tensor: Any) -> int:
        form = self.form(mode, tensor, content := raw_content(tensor))
        return (
            form.codes_of_whole([content])[0]
            if form.is_whole and content
            else form[(content or b"")[form.start : form.end]]
        )
