"""Parses formulas that may name each other, such as `gap = val/loss - train/loss`."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from tbdesk.expressions.parsing import expression_from
from tbdesk.expressions.syntax import Arithmetic, BadExpression, Call, Expression, Name, Summary, names_in
from tbdesk.expressions.tokens import NUMBER
from tbdesk.model.formulas import Formula

STEP, WALL_TIME = "step", "wall_time"
MAX_FORMULAS = 200
MAX_LEVELS = 64
"""The most levels of operations in a formula, together with those of the formulas that it names."""
_MAX_NAME_LENGTH = 200
_DEFINITION = re.compile(r"""\s*+(?:"([^"]*)"|'([^']*)'|([^="']*+))\s*+=(?!=)(.*)""", re.DOTALL)


class ParsedFormulas(NamedTuple):
    trees: dict[str, Expression]
    """The valid formulas by name. Each comes after those that it names."""
    errors: dict[str, BadExpression]
    """The others. A place is in the formula's expression."""


def formula_from(text: str) -> Formula:
    """Divides `NAME = EXPRESSION`. Raises BadExpression."""
    if not (match := _DEFINITION.fullmatch(text)):
        raise BadExpression("a formula is written as NAME = EXPRESSION, such as ppl = exp(val/loss)")
    return Formula((match[1] or match[2] or match[3] or "").strip(), match[4].strip())


def is_built_in(name: Name) -> bool:
    """A tag or hyperparameter with one of these names needs quotes."""
    return name.text in (STEP, WALL_TIME) and not name.is_quoted


def name_mistake(name: str) -> str:
    """Returns why a formula cannot have this name, or ""."""
    if not name.strip():
        return "a formula needs a name"
    if name in (STEP, WALL_TIME) or re.fullmatch(NUMBER, name[:_MAX_NAME_LENGTH]):
        return f"“{name}” has a meaning already, so it cannot be the name of a formula"
    if len(name) > _MAX_NAME_LENGTH or not name.isprintable():
        return f"the name of a formula must be one line of at most {_MAX_NAME_LENGTH} characters"
    return ""


def parse_formulas(formulas: Sequence[Formula], known: Collection[str]) -> ParsedFormulas:
    """`known` are the tags and hyperparameters. A name that is not known is no error here."""
    names = {STEP, WALL_TIME, *(formula.name for formula in formulas)}
    trees: dict[str, Expression] = {}
    errors: dict[str, BadExpression] = {}
    for number, formula in enumerate(formulas):
        try:
            if number >= MAX_FORMULAS:
                raise BadExpression(f"there may be at most {MAX_FORMULAS} formulas")
            if formula.name in trees or formula.name in errors:
                raise BadExpression(f"two formulas are named “{formula.name}”")
            if mistake := name_mistake(formula.name):
                raise BadExpression(mistake)
            trees[formula.name] = expression_from(formula.expression, lambda word: word in names or word in known)
        except BadExpression as error:
            errors[formula.name] = error
            trees.pop(formula.name, None)
    ordering = _Ordering(trees, errors)
    for name in trees:
        ordering.visit([name])
    return ParsedFormulas({name: trees[name] for name in ordering.levels}, errors)


class _Ordering:
    """Puts formulas after those that they name. Adds an error for each that is in a cycle, or nested too deeply."""

    def __init__(self, trees: dict[str, Expression], errors: dict[str, BadExpression]) -> None:
        self._trees, self._errors = trees, errors
        self.levels: dict[str, int] = {}

    def visit(self, path: list[str]) -> None:
        """Each formula in `path` names the next. The last is the one to visit."""
        name = path[-1]
        if name in self.levels or name in self._errors:
            return
        for used in names_in(self._trees[name]):
            if used.text in path:
                self._refuse_cycle(path[path.index(used.text) :])
            elif used.text in self._trees:
                self.visit([*path, used.text])
            if used.text in self._errors and not is_built_in(used):
                self._errors.setdefault(name, BadExpression(f"the formula “{used.text}” has a mistake", used.place))
            if name in self._errors:
                return
        if (levels := self._levels_of(self._trees[name])) > MAX_LEVELS:
            self._errors[name] = BadExpression("the formula is nested too deeply, with the formulas that it names")
        else:
            self.levels[name] = levels

    def _refuse_cycle(self, cycle: list[str]) -> None:
        for start, name in enumerate(cycle):
            names = [*cycle[start:], *cycle[: start + 1]]
            place = next(used.place for used in names_in(self._trees[name]) if used.text == names[1])
            message = f"a formula cannot depend on itself, but this is a cycle: {' → '.join(names)}"
            self._errors[name] = BadExpression(message, place)

    def _levels_of(self, node: Expression) -> int:
        if isinstance(node, Name):
            return 1 + self.levels.get(node.text, 0)
        if isinstance(node, Summary):
            return 1 + self._levels_of(node.operand)
        return 1 + max(map(self._levels_of, node.operands)) if isinstance(node, Arithmetic | Call) else 1
