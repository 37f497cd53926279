"""A tag's points in one run, arranged by the run's history into the lines that a chart draws."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.model.run import PointBlock, Run
from tbdesk.runs.restarts import Mask, PlacedSegment, history


class PointArrays(NamedTuple):
    steps: NDArray[np.int64]
    wall_times: NDArray[np.float64]
    values: NDArray[np.float64]

    def at(self, index: NDArray[Any]) -> "PointArrays":
        return PointArrays(self.steps[index], self.wall_times[index], self.values[index])


class Curve(NamedTuple):
    """One attempt or rank."""

    name: str
    """Empty if the run has no other."""
    number: int
    line: PointArrays
    strays: PointArrays | None
    """Evaluations that are out of order with the line."""
    abandoned: list[tuple[int, PointArrays]]
    """Superseded points, each branch with the index on the line at which it left it."""
    restarts: list[tuple[int, float]]
    """The step and wall time of the first point on the line after each restart."""
    all_finite: bool

    def in_time_order(self) -> PointArrays:
        """The line with the strays."""
        both = _joined([self.line, self.strays] if self.strays else [self.line])
        return both.at(np.argsort(both.wall_times, kind="stable"))


def curves(run: Run, tag: str) -> list[Curve]:
    story = history(run)
    by_line: defaultdict[int, list[tuple[PlacedSegment, PointBlock, Mask | None]]] = defaultdict(list)
    for piece in story.pieces(tag):
        by_line[piece[0].line].append(piece)
    return [_curve(story.line_names[line], line, by_line[line]) for line in sorted(by_line)]


def _curve(name: str, number: int, pieces: Sequence[tuple[PlacedSegment, PointBlock, Mask | None]]) -> Curve:
    kept, strays, abandoned, restarts = [], [], [], []
    size, reached = 0, np.iinfo(np.int64).min
    for (part, series, superseded), ceiling in zip(pieces, _ceilings(pieces), strict=True):
        column = PointArrays(series.steps, series.wall_times, series.values)
        if superseded is not None:
            abandoned.append((size + int(superseded.argmax()), column.at(superseded)))
            column = column.at(~superseded)
        if part.is_evaluation and len(pieces) > 1:
            ahead = column.steps > ceiling
            astray = ahead | (
                column.steps < np.maximum.accumulate(np.where(ahead, reached, np.maximum(column.steps, reached)))
            )
            if astray.any():
                strays.append(column.at(astray))
                column = column.at(~astray)
        kept.append(column)
        if len(column.steps):
            size, reached = size + len(column.steps), int(column.steps[-1])
            if part.restart_step is not None:
                restarts.append((int(column.steps[0]), float(column.wall_times[0])))
    all_finite = not any(series.non_finite for _, series, _ in pieces)
    return Curve(name, number, _joined(kept), _joined(strays) if strays else None, abandoned, restarts, all_finite)


def _ceilings(pieces: Sequence[tuple[PlacedSegment, PointBlock, Mask | None]]) -> list[int]:
    """For each piece, the step at which training next logs the tag."""
    ceilings = [int(np.iinfo(np.int64).max)]
    for part, series, _ in reversed(pieces[1:]):
        ceilings.append(ceilings[-1] if part.is_evaluation else int(series.steps[0]))
    return ceilings[::-1]


def _joined(columns: Sequence[PointArrays]) -> PointArrays:
    return columns[0] if len(columns) == 1 else PointArrays(*map(np.concatenate, zip(*columns, strict=True)))
