"""Rounds a table's numbers to the digits that mean something."""

import math
from collections.abc import Sequence
from statistics import median_low
from typing import NamedTuple

from tbdesk.features.sweeps.table.model import ResultCell

_MIN_DIGITS, _DIGITS_WITHOUT_SPREAD, _MAX_DIGITS = 3, 4, 5
_PLAIN_RANGE = 1e-3, 1e6
_MAX_RATIO = 1000


class NumberFormat(NamedTuple):
    decimals: int
    exponent: int = 0
    """Numbers are shown in units of this power of ten."""

    def text(self, number: float) -> str:
        if not math.isfinite(number):
            return "inf" if number > 0 else "-inf"
        text = f"{number / 10.0**self.exponent:.{self.decimals}f}"
        return text.removeprefix("-") if float(text) == 0 else text


def _spread(cell: ResultCell) -> float:
    spread = cell.high / 2 - cell.low / 2
    return spread if math.isfinite(spread) else 0


def _size(cell: ResultCell) -> float:
    return max(abs(cell.centre), _spread(cell))


def _power(number: float) -> int:
    return max(math.floor(math.log10(number)), -307)


def _format_for(cells: Sequence[ResultCell]) -> NumberFormat:
    """The typical spread gets two digits, as far as that leaves the typical centre with three to five."""
    size = median_low([size for size in map(_size, cells) if size] or [1])
    exponent = 0 if _PLAIN_RANGE[0] <= size < _PLAIN_RANGE[1] else _power(size)
    if spreads := [spread for spread in map(_spread, cells) if spread]:
        digits = min(max(_power(size) - _power(median_low(spreads)) + 2, _MIN_DIGITS), _MAX_DIGITS)
    elif not exponent and all(cell.centre.is_integer() for cell in cells):
        return NumberFormat(0)
    else:
        digits = _DIGITS_WITHOUT_SPREAD
    return NumberFormat(max(0, digits - 1 - _power(size) + exponent), exponent)


def formats_for(cells: Sequence[ResultCell], decimals: int | None) -> list[NumberFormat]:
    """The cells of a column share a format, except one that it would round to nothing or make very long.

    Each cell's centre is finite. `decimals` overrides the choice.
    """
    common = _format_for(cells) if decimals is None else NumberFormat(decimals)
    unit = 10.0**common.exponent
    smallest = 10.0 ** (1 - common.decimals) * unit if decimals is None else 0
    largest = _MAX_RATIO * unit if common.exponent else _PLAIN_RANGE[1] * (10 if decimals is None else 1e9)

    def fits(cell: ResultCell) -> bool:
        return not _size(cell) or smallest <= _size(cell) < largest

    return [common if fits(cell) else _format_for([cell]) for cell in cells]
