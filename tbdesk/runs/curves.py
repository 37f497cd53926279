"""A tag's points in one run, arranged by the run's history into the lines that a chart draws."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tbdesk.model.chunks import Chunk, points_of, size_of
from tbdesk.model.run import PointBlock, Run
from tbdesk.runs.restarts import PlacedSegment, RunHistory, history
from tbdesk.series.array_chunk import ArrayChunk, selected

_Piece = tuple[PlacedSegment, PointBlock]
_LOWEST_STEP, _HIGHEST_STEP = -(2**63), 2**63 - 1


class Curve(NamedTuple):
    """A tag's points in one attempt or rank of a run. Only a chunk that a restart divides is read to make it."""

    name: str
    """Empty if the run has only one curve."""
    number: int
    line: Sequence[Chunk]
    out_of_order: Sequence[Chunk]
    """Evaluation points whose steps do not fit the order of the line."""
    abandoned: list[tuple[int, Sequence[Chunk]]]
    """Branches of superseded points, each with the index at which it leaves the line."""
    restarts: list[tuple[int, float]]
    """The step and wall time of the first point on the line after each restart."""
    all_finite: bool

    def in_time_order(self) -> Sequence[Chunk]:
        """Returns the line together with the out-of-order points. If there are any, all are sorted by wall time."""
        if not self.out_of_order:
            return self.line
        points = points_of([*self.line, *self.out_of_order])
        return [ArrayChunk(*points.at(np.argsort(points.wall_times, kind="stable")))]


def curves(run: Run, tag: str) -> list[Curve]:
    """May raise OSError, as a chunk may."""
    if len(run.segments) == 1:
        block = run.segments[0].scalars.get(tag)
        return [Curve("", 0, block.chunks, (), [], [], not block.non_finite)] if block else []
    run_history = history(run)
    by_line: defaultdict[int, list[_Piece]] = defaultdict(list)
    for piece in run_history.pieces(tag):
        by_line[piece[0].line].append(piece)
    return [_curve(run_history, line, pieces) for line, pieces in sorted(by_line.items())]


def _curve(run_history: RunHistory, number: int, pieces: Sequence[_Piece]) -> Curve:
    line: list[Chunk] = []
    out_of_order: list[Chunk] = []
    abandoned: list[tuple[int, Sequence[Chunk]]] = []
    restarts = []
    size = 0
    for (segment, block), next_training_step in zip(pieces, _next_training_steps(pieces), strict=True):
        kept, branch, branch_index = _without_superseded(run_history, segment, block)
        if branch:
            abandoned.append((size + branch_index, branch))
        if segment.is_evaluation and len(pieces) > 1:
            last_step = line[-1].summary.last_step if line else _LOWEST_STEP
            kept, misplaced = _without_out_of_order(kept, last_step, next_training_step)
            out_of_order += misplaced
        if kept and segment.restart_step is not None:
            restarts.append((kept[0].summary.first_step, kept[0].summary.first_time))
        line += kept
        size += size_of(kept)
    all_finite = not any(block.non_finite for _, block in pieces)
    return Curve(run_history.line_name(pieces[0][0]), number, line, out_of_order, abandoned, restarts, all_finite)


def _without_superseded(
    run_history: RunHistory, segment: PlacedSegment, block: PointBlock
) -> tuple[list[Chunk], list[Chunk], int]:
    """Returns the points that survive, those that are superseded, and the index of the first of those."""
    kept: list[Chunk] = []
    branch: list[Chunk] = []
    branch_index = 0
    for chunk in block.chunks:
        superseded = run_history.superseded(segment, chunk)
        if superseded is not False and not branch:
            branch_index = size_of(kept) + int(np.argmax(superseded))
        if superseded is False:
            kept.append(chunk)
        elif superseded is True:
            branch.append(chunk)
        else:
            kept += selected(chunk, ~superseded)
            branch += selected(chunk, superseded)
    return kept, branch, branch_index


def _without_out_of_order(chunks: list[Chunk], last_step: int, next_step: int) -> tuple[list[Chunk], list[Chunk]]:
    """Returns the points whose steps rise from `last_step` to `next_step`, and the others."""
    kept: list[Chunk] = []
    others: list[Chunk] = []
    for chunk in chunks:
        steps = chunk.steps()
        ahead = steps > next_step
        highest_so_far = np.maximum.accumulate(np.where(ahead, last_step, np.maximum(steps, last_step)))
        is_out_of_order = ahead | (steps < highest_so_far)
        last_step = int(highest_so_far[-1])
        if is_out_of_order.any():
            kept += selected(chunk, ~is_out_of_order)
            others += selected(chunk, is_out_of_order)
        else:
            kept.append(chunk)
    return kept, others


def _next_training_steps(pieces: Sequence[_Piece]) -> list[int]:
    """Returns, for each piece, the step at which training next logs the tag."""
    steps = [_HIGHEST_STEP]
    for segment, block in reversed(pieces[1:]):
        steps.append(steps[-1] if segment.is_evaluation else block.step_range[0])
    return steps[::-1]
