"""Typed access to a JSON document. A field of the wrong type is reported, and reads as missing."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tbdesk.model.problem import Problem
from tbdesk.model.text import encodable_text

_MAX_LISTED = 20


class Fields:
    def __init__(self, path: str, problems: list[Problem], value: Any, place: str = "") -> None:
        self._path, self._problems, self._place = path, problems, place
        self._entries = {key.lower(): item for key, item in value.items()} if isinstance(value, dict) else {}

    def __bool__(self) -> bool:
        return bool(self._entries)

    def report(self, key: str, fault: str) -> None:
        if len(self._problems) < _MAX_LISTED:
            self._problems.append(Problem(self._path, f"{self._place}{key} {fault}, and was skipped"))

    def _typed(self, key: str, kinds: tuple[type, ...], expected: str) -> Any:
        value = self._entries.get(key)
        if value is None or (isinstance(value, kinds) and not isinstance(value, bool)):
            return value
        self.report(key, f"is not {expected}")
        return None

    def child(self, key: str) -> "Fields":
        return Fields(self._path, self._problems, self._typed(key, (dict,), "an object"), f"{self._place}{key}.")

    def children(self, key: str) -> list["Fields"]:
        items = enumerate(self._typed(key, (list,), "a list of objects") or ())
        return [Fields(self._path, self._problems, item, f"{self._place}{key}[{index}].") for index, item in items]

    def text(self, key: str) -> str | None:
        value = self._typed(key, (str,), "text")
        return None if value is None else encodable_text(value)

    def number(self, key: str) -> float | None:
        value: float | None = self._typed(key, (int, float), "a number")
        if value is None:
            return None
        if abs(value) < 2**53:
            return value if value % 1 else int(value)
        self.report(key, "is out of range")
        return None

    def integer(self, key: str) -> int | None:
        value = self.number(key)
        if value is None:
            return None
        if value == math.floor(value):
            return int(value)
        self.report(key, "is not a whole number")
        return None

    def series(self, key: str, may_have_gaps: bool = False) -> NDArray[Any] | None:
        """Returns None for an empty list too. A gap is a null, which is how MindSpore writes NaN."""
        values = self._typed(key, (list, np.ndarray), "a list of numbers")
        if values is None or not len(values):
            return None
        if isinstance(values, list) and all(item is None or (type(item) in (int, float)) for item in values):
            values = np.array([item if item is not None and abs(item) < 2**53 else np.nan for item in values])
        if isinstance(values, np.ndarray):
            if values.dtype.kind == "i":
                return values
            usable = abs(values) < 2**53
            if usable.all():
                return values
            if may_have_gaps:
                return np.where(usable, values, np.nan)
        self.report(key, "is not a list of finite numbers")
        return None
