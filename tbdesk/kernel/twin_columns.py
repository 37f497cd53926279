"""The Python twin's columns, and its specification of how they are packed into a page."""

from __future__ import annotations

import math
from array import array
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any

from crcmod.predefined import mkPredefinedCrcFun

from tbdesk.kernel.interface import PointEncoding
from tbdesk.kernel.pages import COLUMNS_COMPARED, MAX_EVEN_STEP, NAME, SUMMARY, column_names

if TYPE_CHECKING:
    from typing_extensions import Buffer

_STEPS, _TIMES, _VALUES = range(3)
_crc32c = mkPredefinedCrcFun("crc-32c")


def crc32c(data: Buffer, crc: int = 0, /) -> int:
    return int(_crc32c(data, crc))


class _PointColumn:
    def __init__(self, is_scalar: bool) -> None:
        self.is_scalar = is_scalar
        self.plugin = b""
        self.steps = array("q")
        self.times = array("d")
        self.values: array[Any] = array("d" if is_scalar else "q")

    def stored_arrays(self) -> tuple[bytes, bytes, bytes]:
        steps, values = self.steps, self.values.tobytes()
        strides = {after - before for before, after in pairwise(steps)}
        is_even = len(strides) <= 1 and max(map(abs, steps), default=0) <= MAX_EVEN_STEP
        if self.is_scalar and array("d", narrow := array("f", self.values)).tobytes() == values:
            values = narrow.tobytes()
        return b"" if is_even else steps.tobytes(), self.times.tobytes(), values

    def summary(self) -> tuple[float, ...]:
        steps, times, values = self.steps, self.times, self.values
        time_range = (min(times), max(times)) if all(map(math.isfinite, times)) else (math.nan, math.nan)
        places = steps[0], steps[-1], min(steps), max(steps), times[0], times[-1], *time_range
        if not self.is_scalar:
            return len(steps), 0, *places, 0, 0, 0, 0, 0
        numbers = [value for value in values if not math.isnan(value)]
        finite = list(filter(math.isfinite, values))
        *_, total = accumulate(finite, initial=0.0)  # From Python 3.12 on, `sum` rounds differently than C does.
        extremes = min(numbers, default=math.nan), max(numbers, default=math.nan)
        return len(steps), len(values) - len(finite), *places, values[0], values[-1], *extremes, total

    def shares(self, other: _PointColumn, which: int) -> bool:
        if which == _VALUES or self.is_scalar != other.is_scalar:
            return False
        return self.steps == other.steps if which == _STEPS else self.times.tobytes() == other.times.tobytes()


class Columns:
    def __init__(self, first_offset: int, mindspore: bool, /) -> None:
        self._columns: dict[tuple[bytes, int], _PointColumn] = {}

    def scan(self, chunk: Buffer, offset: int, horizon: int, ends_step: bool = False, /) -> int:
        """Reads nothing, so every record goes through protobuf, and comes back through `append`."""
        return 0

    def append(self, tag: bytes, encoding: int, plugin: bytes, step: int, wall_time: float, value: float, /) -> None:
        column = self._column(tag, encoding, plugin)
        column.steps.append(step)
        column.times.append(wall_time)
        column.values.append(value)

    def declare(self, names: bytes, /) -> None:
        for name in column_names(names):
            self._column(*name)

    def _column(self, tag: bytes, encoding: int, plugin: bytes) -> _PointColumn:
        column = self._columns.get((tag, encoding))
        if column is None:
            column = self._columns[tag, encoding] = _PointColumn(encoding == PointEncoding.SCALAR)
        column.plugin = column.plugin or plugin
        return column

    def count(self) -> int:
        return len(self._columns)

    def names(self) -> bytes:
        return b"".join(
            NAME.pack(encoding, len(tag), len(column.plugin)) + tag + column.plugin
            for (tag, encoding), column in self._columns.items()
        )

    def pack(self) -> tuple[bytes, Buffer, int, int]:
        columns = list(self._columns.values())
        arrays = [column.stored_arrays() for column in columns]
        places: dict[tuple[int, int], tuple[int, int]] = {}
        data = bytearray()

        def write(of_scalars: bool, which: int) -> None:
            for index, column in enumerate(columns):
                if not column.steps or column.is_scalar != of_scalars:
                    continue
                recent = reversed(range(max(0, index - COLUMNS_COMPARED), index))
                origin = next((other for other in recent if column.shares(columns[other], which)), None)
                if origin is not None:
                    places[index, which] = places[origin, which]
                    continue
                stored = arrays[index][which]
                places[index, which] = len(data), crc32c(stored)
                data.extend(stored + bytes(-len(stored) % 8))

        def summary(index: int) -> bytes:
            if not (size := len(columns[index].steps)):
                return bytes(SUMMARY.size)
            own_places = *places[index, _STEPS], *places[index, _TIMES], *places[index, _VALUES]
            widths = len(arrays[index][_STEPS]) // size, len(arrays[index][_VALUES]) // size
            return SUMMARY.pack(*columns[index].summary(), *own_places, *widths)

        for which in (_STEPS, _TIMES, _VALUES):
            write(False, which)
        media_end = len(data)
        write(True, _STEPS)
        write(True, _VALUES)
        values_end = len(data)
        write(True, _TIMES)
        return b"".join(map(summary, range(len(columns)))), bytes(data), media_end, values_end

    def clear(self, offset: int, /) -> None:
        for column in self._columns.values():
            del column.steps[:], column.times[:], column.values[:]
