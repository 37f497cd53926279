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
    """A tag's points in one attempt or rank of a run."""

    name: str
    """Empty if the run has only one curve."""
    number: int
    line: PointArrays
    out_of_order: PointArrays | None
    """Evaluation points whose steps do not fit the order of the line."""
    abandoned: list[tuple[int, PointArrays]]
    """Branches of superseded points, each with the index at which it leaves the line."""
    restarts: list[tuple[int, float]]
    """The step and wall time of the first point on the line after each restart."""
    all_finite: bool

    def in_time_order(self) -> PointArrays:
        """Returns the line together with the out-of-order points, sorted by wall time."""
        points = _joined([self.line, self.out_of_order] if self.out_of_order else [self.line])
        return points.at(np.argsort(points.wall_times, kind="stable"))


def curves(run: Run, tag: str) -> list[Curve]:
    run_history = history(run)
    by_line: defaultdict[int, list[tuple[PlacedSegment, PointBlock, Mask | None]]] = defaultdict(list)
    for piece in run_history.pieces(tag):
        by_line[piece[0].line].append(piece)
    return [_curve(run_history.line_name(pieces[0][0]), line, pieces) for line, pieces in sorted(by_line.items())]


def _curve(name: str, number: int, pieces: Sequence[tuple[PlacedSegment, PointBlock, Mask | None]]) -> Curve:
    in_order, out_of_order, abandoned, restarts = [], [], [], []
    size, last_step = 0, np.iinfo(np.int64).min
    for (segment, block, superseded), next_training_step in zip(pieces, _next_training_steps(pieces), strict=True):
        points = PointArrays(block.steps, block.wall_times, block.values)
        if superseded is not None:
            abandoned.append((size + int(superseded.argmax()), points.at(superseded)))
            points = points.at(~superseded)
        if segment.is_evaluation and len(pieces) > 1:
            ahead = points.steps > next_training_step
            highest_so_far = np.maximum.accumulate(np.where(ahead, last_step, np.maximum(points.steps, last_step)))
            is_out_of_order = ahead | (points.steps < highest_so_far)
            if is_out_of_order.any():
                out_of_order.append(points.at(is_out_of_order))
                points = points.at(~is_out_of_order)
        in_order.append(points)
        if len(points.steps):
            size += len(points.steps)
            last_step = int(points.steps[-1])
            if segment.restart_step is not None:
                restarts.append((int(points.steps[0]), float(points.wall_times[0])))
    all_finite = not any(block.non_finite for _, block, _ in pieces)
    extra_points = _joined(out_of_order) if out_of_order else None
    return Curve(name, number, _joined(in_order), extra_points, abandoned, restarts, all_finite)


def _next_training_steps(pieces: Sequence[tuple[PlacedSegment, PointBlock, Mask | None]]) -> list[int]:
    """Returns, for each piece, the step at which training next logs the tag."""
    steps = [int(np.iinfo(np.int64).max)]
    for segment, block, _ in reversed(pieces[1:]):
        steps.append(steps[-1] if segment.is_evaluation else int(block.steps[0]))
    return steps[::-1]


def _joined(parts: Sequence[PointArrays]) -> PointArrays:
    return parts[0] if len(parts) == 1 else PointArrays(*map(np.concatenate, zip(*parts, strict=True)))
