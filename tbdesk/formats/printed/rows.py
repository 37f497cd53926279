"""The numbers that were read from lines, before it is decided which of them is the step."""

from collections.abc import Mapping
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from tbdesk.formats.printed.failures import FailureLine
from tbdesk.formats.printed.kinds import LineKind
from tbdesk.formats.printed.scanning import Flags, Floats, Indices


class Role(Enum):
    VALUE = auto()
    MEAN = auto()
    COUNTER = auto()
    TOTAL = auto()
    EPOCH = auto()
    """The line's own, or else that of the last line that had one."""
    HEADING = auto()
    """The counter of the last line that had a counter and no values."""
    BAR = auto()
    """The position of the last progress bar that had no values."""
    TIME = auto()


class ColumnKey(NamedTuple):
    role: Role
    name: str = ""


EPOCH, HEADING, BAR, TIME = (ColumnKey(role) for role in (Role.EPOCH, Role.HEADING, Role.BAR, Role.TIME))


class Stream(NamedTuple):
    """The lines of one kind that one process printed in one loop."""

    kind: LineKind
    rank: str = ""
    total: int = 0
    """The length of the progress bar. Bars for training and validation may differ in nothing else."""


class Rows(NamedTuple):
    offsets: Indices
    columns: Mapping[ColumnKey, Floats]
    presence: Mapping[ColumnKey, Flags] = {}
    """For the columns that some rows lack. NaN cannot say so, as it is also a value."""

    def column(self, key: ColumnKey) -> Floats:
        return self.columns[key] if key in self.columns else np.full(len(self.offsets), np.nan)

    def has(self, key: ColumnKey) -> Flags:
        return self.presence[key] if key in self.presence else np.full(len(self.offsets), key in self.columns)

    def chosen(self, which: Flags | Indices | slice) -> "Rows":
        columns = {key: column[which] for key, column in self.columns.items()}
        return Rows(self.offsets[which], columns, {key: flags[which] for key, flags in self.presence.items()})

    def followed_by(self, other: "Rows") -> "Rows":
        keys = {**self.columns, **other.columns}
        return Rows(
            np.concatenate((self.offsets, other.offsets)),
            {key: np.concatenate((self.column(key), other.column(key))) for key in keys},
            {key: np.concatenate((self.has(key), other.has(key))) for key in keys},
        )


class LineCount(NamedTuple):
    """Some lines, and the offset of the first."""

    lines: int = 0
    first: int = 0

    def plus(self, other: "LineCount") -> "LineCount":
        if not (self.lines and other.lines):
            return self if self.lines else other
        return LineCount(self.lines + other.lines, min(self.first, other.first))


def count_of(offsets: Indices) -> LineCount:
    return LineCount(len(offsets), int(offsets[0]) if len(offsets) else 0)


class PrintedBatch(NamedTuple):
    """All that was read from one piece of the file."""

    rows: Mapping[Stream, Rows]
    failures: tuple[FailureLine, ...] = ()
    not_understood: LineCount = LineCount()
    with_unnamed: Mapping[LineKind, LineCount] = {}
    assumptions: tuple[tuple[LineKind, str], ...] = ()
    """What was assumed about the times of a kind of line."""
    latest: Mapping[ColumnKey, float] = {}
    """The epoch, heading and bar that hold for the start of the next piece."""
