"""What a shape of line means: which of its numbers are values, counters and parts of a time."""

from enum import Enum, auto
from typing import NamedTuple

FIRST_MARK = 0xE000
MAX_NUMBERS = 1000
"""While a shape is parsed, each number is a character of Unicode's private area that tells its place in the line."""
NUMBER = "[\ue000-\uefff]"
ABSENT, NOT_A_NUMBER, INFINITY, MINUS_INFINITY = -1, -2, -3, -4
"""Places for what is not written in digits."""
POSITION = "position"
"""The name of a counter that has none, as in “[50/500]”."""


def place_of(mark: str | None) -> int:
    if not mark:
        return ABSENT
    if len(mark) == 1:
        return ord(mark) - FIRST_MARK
    if "nan" in mark.lower():
        return NOT_A_NUMBER
    return MINUS_INFINITY if mark.startswith("-") else INFINITY


class NamedNumber(NamedTuple):
    name: str
    place: int
    """The index among the line's numbers."""
    partner: int = ABSENT
    """The place of a counter's total, or of the mean that follows a value in brackets."""
    unit: str = ""
    scale: float = 1.0


class ClockForm(NamedTuple):
    """The places of the parts of a time."""

    date: tuple[int, ...]
    time: tuple[int, ...]
    named_month: int = 0
    fixed_day: int = 0
    zone: tuple[int, ...] = ()
    zone_sign: int = 0
    half: str = ""
    """AM or PM."""


class BarStyle(Enum):
    NONE = auto()
    PERCENT = auto()
    """`40%|████  | 4/10`, followed by the latest values."""
    MEANS = auto()
    """`4/10 [===>...]`, followed by the means of the epoch so far."""


class LineForm(NamedTuple):
    label: tuple[str, ...] = ()
    """The words before the first value that are no part of a name."""
    values: tuple[NamedNumber, ...] = ()
    counters: tuple[NamedNumber, ...] = ()
    epoch: NamedNumber | None = None
    bar: BarStyle = BarStyle.NONE
    clock: ClockForm | None = None
    rank: str = ""
    rank_place: int = ABSENT
    has_unnamed: bool = False
    """Some numbers have no name, and are left out."""
    has_numbers: bool = False
    """There are numbers besides those of the logger's prefix."""
