"""Tests runs with conditions such as `lr < 1e-3 and optimizer == adam`."""

import operator
import re
from collections.abc import Callable
from typing import Any

from tbdesk.expressions.arithmetic import computed, inputs_of, is_computed_by_point
from tbdesk.expressions.parsing import condition_from
from tbdesk.expressions.syntax import BadExpression, Comparison, Condition, Expression, Name, Summary
from tbdesk.expressions.tokens import as_number
from tbdesk.model.metrics import Metric, Statistic
from tbdesk.model.run import Run
from tbdesk.model.run_configs import value_as_text

Test = Callable[[Run], bool]
Read = Callable[[Run], Any]
Lookup = Callable[[str | Metric], Read]
"""Returns the function that reads a column from a run. Raises BadExpression if there is no such column."""
Summarise = Callable[[Summary], Read]
"""Like Lookup, for a series that has to be computed first, as in `min(ema(loss, 0.9))`."""

OPERATORS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


def is_condition(text: str) -> bool:
    """A `=` without spaces around it does not count, as it is common in the names of runs."""
    return re.search(r"[<>]|[=!]=|\s[~=]\s", text) is not None and "(?" not in text


def parse_condition(text: str, lookup: Lookup, summarise: Summarise | None = None) -> Test:
    def is_name(word: str) -> bool:
        try:
            lookup(word)
        except BadExpression:
            return False
        return True

    return run_test(condition_from(text, is_name), lookup, summarise)


def run_test(condition: Condition, lookup: Lookup, summarise: Summarise | None = None) -> Test:
    if isinstance(condition, Comparison):
        return _comparison_test(condition, lookup, summarise)
    tests = [run_test(operand, lookup, summarise) for operand in condition.operands]
    if condition.word == "not":
        return lambda run: not tests[0](run)
    combine = all if condition.word == "and" else any
    return lambda run: combine(test(run) for test in tests)


def text_comparison(symbol: str, text: str) -> Callable[[Any], bool]:
    """Returns the test for `==`, `!=` or `~` with a word. A missing value equals `none`."""
    target = as_number(text)
    folded = text.casefold()
    if symbol == "~":
        return lambda value: value is not None and folded in value_as_text(value).casefold()

    def equals(value: Any) -> bool:
        if isinstance(value, tuple):
            return any(map(equals, value))
        return value_as_text(value).casefold() == folded or (target is not None and as_number(value) == target)

    if symbol == "!=":
        return lambda value: not equals(value)
    return equals


def _comparison_test(comparison: Comparison, lookup: Lookup, summarise: Summarise | None) -> Test:
    symbol, right = comparison.symbol, comparison.right
    read_left = _reader(comparison.left, lookup, summarise)
    if isinstance(right, str):
        compare = text_comparison(symbol, right)
        return lambda run: compare(read_left(run))
    try:
        read_right = _reader(right, lookup, summarise)
    except BadExpression:
        if isinstance(right, Name):
            raise BadExpression(f"{symbol} needs a number, not “{right.text}”", right.place) from None
        raise

    def test(run: Run) -> bool:
        first, second = as_number(read_left(run)), as_number(read_right(run))
        if first is None or second is None:  # A missing value is neither above nor below anything.
            return symbol == "!="
        return bool(OPERATORS[symbol](first, second))

    return test


def _reader(node: Expression, lookup: Lookup, summarise: Summarise | None) -> Read:
    if is_computed_by_point(node):
        readers = {part: _reader(part, lookup, summarise) for part in inputs_of(node)}

        def read(run: Run) -> float | None:
            numbers = {part: as_number(reader(run)) for part, reader in readers.items()}
            return None if None in numbers.values() else float(computed(node, numbers.__getitem__))

        return read
    if isinstance(node, Name):
        return _looked_up(node.text, node, lookup)
    if isinstance(node, Summary) and isinstance(node.operand, Name):
        return _looked_up(Metric(node.operand.text, node.statistic, node.number), node.operand, lookup)
    if summarise is None:
        raise BadExpression("a whole series cannot be computed here")
    return summarise(node if isinstance(node, Summary) else Summary(node, Statistic.LAST))


def _looked_up(column: str | Metric, name: Name, lookup: Lookup) -> Read:
    try:
        return lookup(column)
    except BadExpression as error:
        raise BadExpression(str(error), name.place) from None
