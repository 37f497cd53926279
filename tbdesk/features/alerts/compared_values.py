"""Finds the tag and the value that an alert about a condition names."""

import math
from collections.abc import Sequence

from tbdesk.expressions.syntax import Comparison, Condition, Expression, Name, names_in, parts_of
from tbdesk.model.chunks import Chunk
from tbdesk.model.run import Run
from tbdesk.runs.derived.series import DerivedSeries
from tbdesk.runs.rhythm import rhythm_of


class ComparedValues:
    """Every method may raise OSError."""

    def __init__(self, run: Run, series: DerivedSeries, condition: Condition) -> None:
        self._run, self._series = run, series
        self._comparisons = [
            part for part in parts_of(condition) if isinstance(part, Comparison) and self._tag_in(part)
        ]
        self._lines: dict[Expression | Condition, list[list[Chunk]]] = {}

    def at(self, line: int, step: int) -> tuple[str, float]:
        """Returns the tag of the first comparison that holds at the step, and the value of that tag's side."""
        if not self._comparisons:  # The condition is only about `step` or `wall_time`.
            rhythm = rhythm_of(self._run)
            return (rhythm.tag, self._value(Name(rhythm.tag, True), line, step)) if rhythm else ("", math.nan)
        holding = (comparison for comparison in self._comparisons if self._value(comparison, line, step) > 0)
        comparison = next(holding, self._comparisons[0])
        left, right = comparison.left, comparison.right
        side = left if self._tag_in(left) or isinstance(right, str) else right
        return self._tag_in(side), self._value(side, line, step)

    def _tag_in(self, node: Expression | Condition) -> str:
        return next((name.text for name in names_in(node) if name.text in self._run.scalar_tags), "")

    def _value(self, node: Expression | Condition, line: int, step: int) -> float:
        if node not in self._lines:
            self._lines[node] = self._series.chunks(node)
        lines = self._lines[node]
        return _value_at(lines[min(line, len(lines) - 1)], step) if lines else math.nan


def _value_at(chunks: Sequence[Chunk], step: int) -> float:
    """Returns NaN if there is no point at this very step."""
    for chunk in chunks:
        if chunk.summary.low_step <= step <= chunk.summary.high_step and (matches := chunk.steps() == step).any():
            return float(chunk.values()[matches.argmax()])
    return math.nan
