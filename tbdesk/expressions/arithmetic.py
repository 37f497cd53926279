"""Computes an expression point by point, for single numbers or for arrays of equal length."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tbdesk.expressions.syntax import POINT_FUNCTIONS, Arithmetic, Call, Expression, Number

_OPERATORS = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "**": np.power}


def is_computed_by_point(node: Expression) -> bool:
    return isinstance(node, Number | Arithmetic) or (isinstance(node, Call) and node.function in POINT_FUNCTIONS)


def inputs_of(node: Expression) -> list[Expression]:
    """Returns the parts that `computed` reads: names, summaries and calls of series functions, in order."""
    if not is_computed_by_point(node):
        return [node]
    operands = node.operands if isinstance(node, Arithmetic | Call) else ()
    return [part for operand in operands for part in inputs_of(operand)]


def computed(node: Expression, read: Callable[[Expression], Any]) -> Any:
    """`read` gives a float or an array of floats for each input. A result that has no value is NaN or infinite."""
    with np.errstate(all="ignore"):
        return _computed(node, read)


def _computed(node: Expression, read: Callable[[Expression], Any]) -> Any:
    if isinstance(node, Number):
        return node.value
    if isinstance(node, Arithmetic):
        result = _computed(node.operands[0], read)
        for symbol, operand in zip(node.operators, node.operands[1:], strict=True):
            result = _OPERATORS[symbol](result, _computed(operand, read))
        return result
    if isinstance(node, Call) and node.function in POINT_FUNCTIONS:  # These have the same names in NumPy.
        return getattr(np, node.function)(*[_computed(operand, read) for operand in node.operands])
    return read(node)
