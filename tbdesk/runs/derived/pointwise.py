"""Computes an expression or a condition at each point of one series."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from tbdesk.expressions.arithmetic import computed
from tbdesk.expressions.conditions import OPERATORS, text_comparison
from tbdesk.expressions.formulas import STEP, is_built_in
from tbdesk.expressions.syntax import Comparison, Condition, Expression, Logic, Name
from tbdesk.expressions.tokens import as_number
from tbdesk.model.chunks import Chunk, size_of, steps_of, times_of, values_of
from tbdesk.model.pacing import paced
from tbdesk.runs.derived.chunk import ALL, ComputedValues, DerivedChunk, Kept, batches_of, kept_by
from tbdesk.runs.derived.interpolation import StepInterpolator


class PointRecipe(NamedTuple):
    """Says what each input of `tree` stands for in one run. It does not refer to the run."""

    tree: Expression | Condition
    first: Expression | None
    """The input that has the steps of the result, if the tree reads its values."""
    constants: Mapping[Expression, Any]
    inlined: Mapping[Expression, Expression]
    """The formulas that name no series, such as `hours = wall_time / 3600`. They can be computed at any point."""


def at_each_point(
    recipe: PointRecipe, chunks: Sequence[Chunk], others: Mapping[Expression, StepInterpolator]
) -> list[Chunk]:
    """`chunks` give the steps. Those outside the range of any of `others` give no point. May raise OSError."""
    results: list[Chunk] = []
    recipe_key = repr(recipe).encode()
    ranges = [other.step_range for other in others.values()]
    for batch in paced(batches_of(chunks)):
        summaries = [chunk.summary for chunk in batch]
        span = min(summary.low_step for summary in summaries), max(summary.high_step for summary in summaries)
        low, high = max(low for low, _ in [span, *ranges]), min(high for _, high in [span, *ranges])
        if low > high:
            continue
        keys = [recipe_key, f"{low} {high}".encode(), *(other.fingerprint(low, high) for other in others.values())]
        limits = None if (low, high) == span else (low, high)
        result = DerivedChunk(batch, b" ".join(keys), partial(_compute, recipe, batch, others, limits))
        if result.size:
            results.append(result)
    return results


def _compute(
    recipe: PointRecipe,
    batch: Sequence[Chunk],
    others: Mapping[Expression, StepInterpolator],
    limits: tuple[int, int] | None,
) -> ComputedValues:
    kept: Kept = ALL
    size = size_of(batch)
    if limits:
        steps = steps_of(batch)
        is_inside = (steps >= limits[0]) & (steps <= limits[1])
        kept, size = kept_by(is_inside), int(np.count_nonzero(is_inside))
    with np.errstate(all="ignore"):
        result = np.asarray(_evaluated(recipe.tree, _PointInputs(recipe, batch, kept, others).read), np.float64)
    return ComputedValues(result if result.ndim else np.full(size, result), kept)


class _PointInputs:
    """Reads each input once."""

    def __init__(
        self, recipe: PointRecipe, batch: Sequence[Chunk], kept: Kept, others: Mapping[Expression, StepInterpolator]
    ) -> None:
        self._recipe, self._batch, self._kept, self._others = recipe, batch, kept, others
        self._known = dict(recipe.constants)

    def read(self, node: Expression) -> Any:
        if node not in self._known:
            self._known[node] = self._value_of(node)
        return self._known[node]

    def _value_of(self, node: Expression) -> Any:
        if node in self._recipe.inlined:
            return computed(self._recipe.inlined[node], self.read)
        if node in self._others:
            return self._others[node].at_points_of(self._batch, self._kept)
        if isinstance(node, Name) and is_built_in(node):
            column = steps_of(self._batch) if node.text == STEP else times_of(self._batch)
            return column[self._kept].astype(np.float64, copy=False)
        return values_of(self._batch)[self._kept]


def _evaluated(tree: Expression | Condition, read: Callable[[Expression], Any]) -> Any:
    if isinstance(tree, Logic):
        results = [_evaluated(operand, read) for operand in tree.operands]
        if tree.word == "not":
            return np.logical_not(results[0])
        return reduce(np.logical_and if tree.word == "and" else np.logical_or, results)
    if not isinstance(tree, Comparison):
        return computed(tree, read)
    left = computed(tree.left, read)
    if not isinstance(tree.right, str):
        return OPERATORS[tree.symbol](left, computed(tree.right, read))
    if not isinstance(left, np.ndarray):
        return text_comparison(tree.symbol, tree.right)(left.item() if isinstance(left, np.generic) else left)
    number = None if tree.symbol == "~" else as_number(tree.right)
    is_equal = number is not None and (np.isnan(left) if math.isnan(number) else left == number)
    return np.logical_not(is_equal) if tree.symbol == "!=" else is_equal
