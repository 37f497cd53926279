"""The parts of a parsed expression or condition."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from tbdesk.model.metrics import Statistic

POINT_FUNCTIONS = {
    "exp": "exp(x)",
    "log": "log(x)",
    "log2": "log2(x)",
    "log10": "log10(x)",
    "sqrt": "sqrt(x)",
    "abs": "abs(x)",
    "clip": "clip(x, low, high)",
}
"""The functions of one point, and how each is written."""
SERIES_FUNCTIONS = {
    "cumsum": "cumsum(x)",
    "cummin": "cummin(x)",
    "cummax": "cummax(x)",
    "diff": "diff(x)",
    "rate": "rate(x)",
    "ema": "ema(x, w)",
    "rolling_mean": "rolling_mean(x, n)",
    "rolling_std": "rolling_std(x, n)",
}
"""The functions that also use earlier points. Their second argument is always a Number."""
ANY_OF = "any_of"
"""It stands for the first of its arguments that a run has."""
FUNCTIONS = POINT_FUNCTIONS | SERIES_FUNCTIONS | {ANY_OF: "any_of(x, y, …)"}


class BadExpression(ValueError):
    def __init__(self, message: str, place: tuple[int, int] | None = None) -> None:
        super().__init__(message)
        self.place = place
        """The start and the end of the mistake in the text."""


@dataclass(frozen=True)
class Number:
    value: float


@dataclass(frozen=True)
class Name:
    text: str
    is_quoted: bool = False
    place: tuple[int, int] = field(default=(0, 0), compare=False, repr=False)


@dataclass(frozen=True)
class Arithmetic:
    """Operations from left to right. There is one operator between each two operands. `-x` is `-1 * x`."""

    operands: tuple[Expression, ...]
    operators: tuple[str, ...]


@dataclass(frozen=True)
class Call:
    function: str
    operands: tuple[Expression, ...]


@dataclass(frozen=True)
class Summary:
    """One number for a whole series, such as `min(val/loss)`."""

    operand: Expression
    statistic: Statistic
    number: int = 0
    place: tuple[int, int] = field(default=(0, 0), compare=False, repr=False)


@dataclass(frozen=True)
class Comparison:
    left: Expression
    symbol: str
    """One of <, <=, >, >=, ==, != and ~."""
    right: Expression | str
    """A single word after ==, != or ~ is text, as in `optimizer == adam` and `seed == 1`."""


@dataclass(frozen=True)
class Logic:
    word: str
    """One of and, or and not."""
    operands: tuple[Condition, ...]


Expression = Number | Name | Arithmetic | Call | Summary
Condition = Comparison | Logic


def parts_of(node: Expression | Condition) -> Iterator[Expression | Condition]:
    """Yields the node and everything in it, in the order of the text."""
    yield node
    if isinstance(node, Summary):
        yield from parts_of(node.operand)
    elif isinstance(node, Comparison):
        yield from parts_of(node.left)
        if not isinstance(node.right, str):
            yield from parts_of(node.right)
    elif not isinstance(node, Number | Name):
        for operand in node.operands:
            yield from parts_of(operand)


def names_in(node: Expression | Condition) -> list[Name]:
    return [part for part in parts_of(node) if isinstance(part, Name)]
