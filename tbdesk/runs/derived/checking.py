"""Finds the mistakes in formulas that the user has just given."""

import difflib
import re
from collections.abc import Collection, Sequence

from tbdesk.expressions.formulas import is_built_in, parse_formulas
from tbdesk.expressions.syntax import BadExpression, Name, names_in
from tbdesk.model.formulas import Formula

_MAX_NAMES_TO_COMPARE = 5000


def mistakes_in(formulas: Sequence[Formula], tags: Collection[str], known: Collection[str]) -> dict[str, BadExpression]:
    """`tags` are the logged scalars of all runs. `known` also has their hyperparameters."""
    trees, mistakes = parse_formulas(formulas, known)
    names = {*known, *(formula.name for formula in formulas)}
    for name, tree in trees.items():
        unknown = [used for used in names_in(tree) if used.text not in names and not is_built_in(used)]
        if name in tags:
            mistakes[name] = BadExpression(f"the logs have a scalar “{name}”, so the formula needs another name")
        elif unknown:
            mistakes[name] = _unknown_name(unknown[0], names - {name})
    return mistakes


def _unknown_name(name: Name, names: Collection[str]) -> BadExpression:
    message = f"there is no scalar, hyperparameter or formula “{name.text}”"
    operators = re.finditer("[-/]", name.text)
    divided = [
        found for found in operators if name.text[: found.start()] in names and name.text[found.end() :] in names
    ]
    if divided:
        message += f"; the operator {divided[0][0]} needs spaces around it"
    elif len(names) <= _MAX_NAMES_TO_COMPARE and (close := difflib.get_close_matches(name.text[:100], names, 1, 0.7)):
        message += f"; did you mean “{close[0]}”?"
    return BadExpression(message, name.place)
