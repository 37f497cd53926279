"""Computes the series of an expression in one run. Each attempt or rank is computed by itself."""

import copy
from collections import ChainMap, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, cast

from tbdesk.expressions.arithmetic import inputs_of, is_computed_by_point
from tbdesk.expressions.formulas import is_built_in
from tbdesk.expressions.syntax import (
    ANY_OF,
    Call,
    Comparison,
    Condition,
    Expression,
    Logic,
    Name,
    Summary,
    names_in,
    parts_of,
)
from tbdesk.expressions.tokens import as_number
from tbdesk.model.chunks import Chunk, size_of
from tbdesk.model.metrics import Metric
from tbdesk.model.run import HParams, Kind, PointBlock, Run
from tbdesk.runs.derived.functions import EarlierPoints, applied
from tbdesk.runs.derived.interpolation import StepInterpolator
from tbdesk.runs.derived.pointwise import PointRecipe, at_each_point
from tbdesk.runs.metrics import metric_value
from tbdesk.runs.restarts import densest_tag, history
from tbdesk.series.array_chunk import selected

ChunksBySegment = Mapping[int, Sequence[Chunk]]
_SCRATCH_TAG = "\0"


class NoSeries(Exception):
    """The message says why, and follows the words "a run with"."""


class _LineKey(NamedTuple):
    format_rank: int
    attempt: str
    number: int


class SeriesPiece(NamedTuple):
    """The points of a series in one segment."""

    segment: int
    line: _LineKey
    kept: Sequence[Chunk]
    superseded: Sequence[Chunk]


Pieces = list[SeriesPiece]


class DerivedSeries:
    """Every method may raise OSError."""

    def __init__(self, run: Run, hparams: HParams) -> None:
        self._run, self._hparams = run, hparams
        self._named: dict[str, Pieces] = {}
        self._failures: dict[str, str] = {}
        self._inlined: dict[str, Expression] = {}
        self._summaries: dict[Summary, float] = {}
        self._summarised: list[Pieces] = []
        """Keeps these chunks alive, so that their results can be used for the next version of the run."""

    def chunks(self, tree: Expression | Condition) -> list[list[Chunk]]:
        """Returns the points of each line that no restart superseded. A condition is 1 where it holds, or else 0."""
        try:
            pieces = self._series(tree, self._first_tag(tree))
        except NoSeries:
            return []
        return list(_by_line(pieces).values())

    def define(self, name: str, tree: Expression) -> ChunksBySegment:
        """Computes a formula, which later ones may then name. Raises NoSeries."""
        try:
            pieces = self._series(tree, self._first_tag(tree))
            if not pieces:
                raise NoSeries("too few points, or none at the same steps")
        except NoSeries as error:
            self._failures[name] = str(error)
            raise
        if not any(map(self._is_series, inputs_of(tree))):
            self._inlined[name] = tree
        self._named[name] = pieces
        return _by_segment(pieces)

    def summary(self, node: Summary) -> float:
        """Raises NoSeries."""
        if node not in self._summaries:
            run, operand = self._run, node.operand
            tag = operand.text if isinstance(operand, Name) else _SCRATCH_TAG
            if tag not in run.scalar_tags:
                self._summarised.append(self._series(operand, self._first_tag(operand)))
                run, tag = with_tags(run, {_SCRATCH_TAG: _by_segment(self._summarised[-1])}), _SCRATCH_TAG
            if (value := metric_value(run, Metric(tag, node.statistic, node.number))) is None:
                raise NoSeries(f"no point for {node.statistic}()")
            self._summaries[node] = value
        return self._summaries[node]

    def names_a_tag(self, tree: Expression) -> bool:
        return self._first_tag(tree) is not None

    def summarised_chunks(self) -> object:
        """While the result is kept, the summaries of a grown run cost only its new points."""
        return self._summarised

    def _is_series(self, node: Expression) -> bool:
        if not isinstance(node, Name):
            return isinstance(node, Call)
        is_tag = node.text in self._named or node.text in self._run.scalar_tags
        return is_tag and not is_built_in(node) and node.text not in self._inlined

    def _first_tag(self, tree: Expression | Condition) -> str | None:
        """Gives the steps for the parts of the tree that name no tag, such as `diff(wall_time)`."""
        return next((name.text for name in names_in(tree) if self._is_series(name)), None)

    def _series(self, tree: Expression | Condition, first_tag: str | None) -> Pieces:
        if isinstance(tree, Name) and self._is_series(tree):
            return self._tag(tree.text)
        if isinstance(tree, Call) and tree.function == ANY_OF:
            return self._any_of(tree)
        if isinstance(tree, Call) and not is_computed_by_point(tree):
            return _with_function(tree, self._series(tree.operands[0], first_tag))
        series: dict[Expression, Pieces] = {}
        constants: dict[Expression, Any] = {}
        inlined: dict[Expression, Expression] = {}
        inputs = _inputs(tree)
        for node, may_be_text in inputs:  # The list grows by the inputs of the formulas that are inlined.
            if self._is_series(node):
                if node not in series:
                    series[node] = self._series(node, first_tag)
            elif isinstance(node, Summary):
                constants[node] = self.summary(node)
            elif isinstance(node, Name) and node.text in self._inlined:
                if node not in inlined:
                    inlined[node] = self._inlined[node.text]
                    inputs += _inputs(inlined[node])
            elif isinstance(node, Name) and not is_built_in(node):
                constants[node] = self._hparam(node.text, may_be_text)
        first = next(iter(series), None)
        if first is None:
            pieces = self._tag(densest_tag(self._run.segments) if first_tag is None else first_tag)
        else:
            pieces = series.pop(first)
        return _at_each_point(PointRecipe(tree, first, constants, inlined), pieces, series)

    def _any_of(self, call: Call) -> Pieces:
        for operand in call.operands:
            with suppress(NoSeries):
                if pieces := self._series(operand, self._first_tag(operand)):
                    return pieces
        names = dict.fromkeys(name.text for name in names_in(call))
        raise NoSeries(f"none of {', '.join(names)}")

    def _hparam(self, name: str, may_be_text: bool) -> Any:
        if name in self._failures:
            raise NoSeries(self._failures[name])
        if name not in self._hparams:
            raise NoSeries(f"no {name}")
        number = as_number(self._hparams[name])
        if number is None and not may_be_text:
            raise NoSeries(f"no number for {name}")
        return self._hparams[name] if number is None else number

    def _tag(self, tag: str) -> Pieces:
        if tag not in self._named:
            self._named[tag] = _logged_pieces(self._run, tag)
        return self._named[tag]


def with_tags(run: Run, tags: Mapping[str, ChunksBySegment]) -> Run:
    """Returns a copy of the run with more scalar tags. Their points must have the steps and times of logged ones."""
    blocks: defaultdict[int, dict[str, PointBlock]] = defaultdict(dict)
    for tag, by_segment in tags.items():
        for number, chunks in by_segment.items():
            non_finite = sum(chunk.summary.non_finite for chunk in chunks)
            blocks[number][tag] = PointBlock(Kind.SCALAR, size_of(chunks), non_finite, chunks)
    return with_blocks(run, blocks)


def with_blocks(run: Run, blocks: Mapping[int, dict[str, PointBlock]]) -> Run:
    """Takes the blocks by segment and tag. The run's counts of points stay those of its logs."""
    segments = list(run.segments)
    for number, added in blocks.items():
        segment = segments[number]
        series = {(tag, Kind.SCALAR): block for tag, block in added.items()}
        segments[number] = segment._replace(
            scalars=ChainMap(added, cast(Any, segment.scalars)), series=ChainMap(series, cast(Any, segment.series))
        )
    extended = copy.copy(run)
    extended.segments = tuple(segments)
    extended.scalar_tags = run.scalar_tags.union(*blocks.values())
    return extended


def _inputs(tree: Expression | Condition) -> list[tuple[Expression, bool]]:
    """Returns each input, and whether it may be text, as in `optimizer == adam`."""
    if not isinstance(tree, Comparison | Logic):
        return [(node, False) for node in inputs_of(tree)]
    inputs: list[tuple[Expression, bool]] = []
    for part in parts_of(tree):
        if isinstance(part, Comparison):
            inputs += [(node, node is part.left and isinstance(part.right, str)) for node in inputs_of(part.left)]
            inputs += [] if isinstance(part.right, str) else _inputs(part.right)
    return inputs


def _logged_pieces(run: Run, tag: str) -> Pieces:
    if len(run.segments) == 1:
        block = run.segments[0].scalars.get(tag)
        return [SeriesPiece(0, _LineKey(0, "", 0), block.chunks, ())] if block else []
    run_history = history(run)
    numbers = {id(segment): number for number, segment in enumerate(run.segments)}
    pieces = []
    for part, block in run_history.pieces(tag):
        kept: list[Chunk] = []
        superseded: list[Chunk] = []
        for chunk in block.chunks:
            mask = run_history.superseded(part, chunk)
            if isinstance(mask, bool):
                (superseded if mask else kept).append(chunk)
            else:
                kept += selected(chunk, ~mask)
                superseded += selected(chunk, mask)
        attempt = run_history.line_name(part).partition("writer")[0].rstrip(", ")
        line = _LineKey(part.segment.format_rank, attempt, part.line)
        pieces.append(SeriesPiece(numbers[id(part.segment)], line, kept, superseded))
    return pieces


def _with_function(call: Call, pieces: Pieces) -> Pieces:
    """A function continues across a restart from the last point that survives."""
    earlier: defaultdict[_LineKey, EarlierPoints] = defaultdict(EarlierPoints)
    results = []
    for piece in pieces:
        kept, earlier[piece.line] = applied(call, piece.kept, earlier[piece.line])
        superseded, _ = applied(call, piece.superseded, earlier[piece.line])
        if kept or superseded:
            results.append(piece._replace(kept=kept, superseded=superseded))
    return results


def _at_each_point(recipe: PointRecipe, pieces: Pieces, others: Mapping[Expression, Pieces]) -> Pieces:
    lines = {node: _by_line(other) for node, other in others.items()}
    segments = {node: _by_segment(other) for node, other in others.items()}
    by_line = {
        line: {node: StepInterpolator(chunks) for node in others if (chunks := _chunks_for(line, lines[node]))}
        for line in {piece.line for piece in pieces}
    }
    results = []
    for piece in pieces:
        interpolators = by_line[piece.line]
        kept = at_each_point(recipe, piece.kept, interpolators) if len(interpolators) == len(others) else []
        superseded: list[Chunk] = []
        if piece.superseded:  # They are computed from what the same launch logged, not from what replaced it.
            own = {node: StepInterpolator(same) for node in others if (same := segments[node].get(piece.segment))}
            if len(interpolators := interpolators | own) == len(others):
                superseded = at_each_point(recipe, piece.superseded, interpolators)
        if kept or superseded:
            results.append(piece._replace(kept=kept, superseded=superseded))
    return results


def _chunks_for(line: _LineKey, lines: Mapping[_LineKey, list[Chunk]]) -> list[Chunk]:
    """A rank that lacks a tag takes it from the other ranks. An attempt never takes it from another attempt."""
    if line in lines:
        return lines[line]
    usable = [key for key in lines if key.format_rank != line.format_rank or key.attempt == line.attempt]
    return [chunk for key in usable for chunk in lines[key]]


def _by_line(pieces: Pieces) -> dict[_LineKey, list[Chunk]]:
    lines: dict[_LineKey, list[Chunk]] = {}
    for piece in pieces:
        if piece.kept:
            lines.setdefault(piece.line, []).extend(piece.kept)
    return lines


def _by_segment(pieces: Pieces) -> dict[int, list[Chunk]]:
    return {piece.segment: [*piece.kept, *piece.superseded] for piece in pieces}
