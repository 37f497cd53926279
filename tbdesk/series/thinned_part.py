"""What an overview keeps of one part of a long line."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.series.reduction import Floats, Indices
from tbdesk.series.thinning import thinned

MAX_STRETCHES = 32
"""A line whose x goes back this often is drawn in order of x."""


class LineColumns(NamedTuple):
    """Arrays of equal length."""

    x: NDArray[Any]
    steps: NDArray[np.int64]
    lines: tuple[Floats, ...]
    """The logged values; the values to draw, if those are smoothed; then any others, such as the edges of a band."""
    is_smoothed: bool

    @property
    def drawn(self) -> Floats:
        return self.lines[1 if self.is_smoothed else 0]

    def at(self, index: NDArray[Any] | slice) -> "LineColumns":
        return LineColumns(self.x[index], self.steps[index], tuple(y[index] for y in self.lines), self.is_smoothed)

    def backward_steps(self) -> Indices:
        """Returns the indices of the points whose x is lower than the one before."""
        return np.flatnonzero(self.x[1:] < self.x[:-1]) + 1

    def by_x(self) -> "LineColumns":
        return self.at(self.x.argsort(kind="stable"))


def joined_columns(parts: Sequence[LineColumns]) -> LineColumns:
    x, steps = np.concatenate([part.x for part in parts]), np.concatenate([part.steps for part in parts])
    lines = tuple(map(np.concatenate, zip(*(part.lines for part in parts), strict=True)))
    return LineColumns(x, steps, lines, parts[0].is_smoothed)


class PartFacts(NamedTuple):
    size: int
    hidden_by_x: int
    backward_steps: int
    not_positive: int
    """The finite logged values that a log axis cannot show."""
    first_x: float
    last_x: float
    first_drawn: float
    """`first_x`, `last_x` and `first_drawn` are in logged order."""


@dataclass(frozen=True, eq=False)
class ThinnedPart:
    points: LineColumns
    blocks: Floats
    """Four rows: each block's lowest x, highest x, size, and first drawn value."""
    facts: PartFacts
    state: Floats


def thinned_part(
    columns: LineColumns, drawable: NDArray[np.bool_] | None, block_size: int, state: Floats
) -> ThinnedPart:
    size = len(columns.x)
    if drawable is not None:
        columns = columns.at(drawable)
    if not (count := len(columns.x)):
        facts = PartFacts(size, size, 0, 0, math.nan, math.nan, math.nan)
        return ThinnedPart(columns.at(np.empty(0, np.intp)), np.empty((4, 0)), facts, state)
    backward = columns.backward_steps()
    ends = float(columns.x[0]), float(columns.x[-1]), float(columns.drawn[0])
    starts = np.arange(0, count, block_size)
    if len(backward) >= MAX_STRETCHES:
        columns = columns.by_x()
    elif len(backward):
        starts = np.union1d(starts, backward)
    points = columns.at(thinned(columns.lines, starts))
    not_positive = 0
    if (points.lines[0] <= 0).any():
        not_positive = int(np.count_nonzero((columns.lines[0] <= 0) & (columns.lines[0] > -np.inf)))
    stops = np.append(starts[1:], count)
    blocks = np.array([columns.x[starts], columns.x[stops - 1], stops - starts, columns.drawn[starts]], np.float64)
    return ThinnedPart(points, blocks, PartFacts(size, size - count, len(backward), not_positive, *ends), state)
