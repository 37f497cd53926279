"""The arrays and texts of one chart, in the compact form that resources/report/data.js reads."""

import base64
import zlib
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

_DOUBLE, _DIFFERENCES = 1, 2
_MAX_EXACT_INTEGER = 2.0**52
_MAX_SHARE_OF_RANGE = 1e-5


class ChartPacker:
    """Equal arrays and equal texts are stored once. The chart refers to them by their numbers."""

    def __init__(self, clean: Callable[[str], str]) -> None:
        self._clean = clean
        self._texts: dict[str, int] = {}
        self._numbers: dict[tuple[int, bytes], int] = {}
        self._directory: list[int] = []
        self._pools: tuple[list[NDArray[Any]], list[NDArray[Any]]] = [np.empty(0, "<f4")], [np.empty(0, "<f8")]

    def text(self, text: str) -> int:
        return self._texts.setdefault(text, len(self._texts))

    def array(self, values: NDArray[Any]) -> int:
        """Whole numbers stay exact. Others keep the seven digits that a chart shows, or more if they lie close."""
        values = np.asarray(values, np.float64)
        with np.errstate(all="ignore"):
            is_whole = bool((abs(values) < _MAX_EXACT_INTEGER).all() and (values == values.round()).all())
            if is_whole:
                values = np.diff(values, prepend=0)
            single = values.astype("<f4")
            fits = np.array_equal(single, values) if is_whole else _is_precise_enough(single, values)
        return self._add(single if fits else values.astype("<f8"), _DIFFERENCES if is_whole else 0)

    def fractions(self, values: NDArray[Any]) -> int:
        """For positions in a plot. They are rounded to about a millionth, which compresses well."""
        return self._add((np.round(np.asarray(values, np.float64) * 2**20) / 2**20).astype("<f4"), 0)

    def _add(self, values: NDArray[Any], kind: int) -> int:
        if values.itemsize == 8:
            kind |= _DOUBLE
        identity = kind, values.tobytes()
        if identity not in self._numbers:
            self._numbers[identity] = len(self._numbers)
            self._directory += [kind, len(values)]
            self._pools[kind & _DOUBLE].append(values)
        return self._numbers[identity]

    def packed(self) -> dict[str, Any]:
        pools = [np.array(self._directory, "<i4"), *map(np.concatenate, self._pools)]
        # The first bytes of all numbers, then their second bytes, and so on: neighbours share their high bytes.
        planes = b"".join(pool.view(np.uint8).reshape(-1, pool.itemsize).T.tobytes() for pool in pools)
        return {
            "lengths": [len(pool) for pool in pools],
            "bytes": base64.b64encode(zlib.compress(planes)).decode(),
            "texts": [self._clean(text) for text in self._texts],
        }


def _is_precise_enough(single: NDArray[Any], values: NDArray[np.float64]) -> bool:
    finite = np.isfinite(values)
    if not finite.any():
        return True
    values = values[finite]
    errors = abs(single[finite] - values)
    span = values.max() - values.min()
    return bool((errors <= abs(values) * 1e-7).all() and (not span or errors.max() <= span * _MAX_SHARE_OF_RANGE))
