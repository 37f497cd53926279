"""Conditions such as `lr < 1e-3 and optimizer == adam`. They are parsed, and never evaluated as Python."""

import operator
import re
from collections.abc import Callable
from typing import Any

from tbdesk.model.metrics import Metric, Statistic
from tbdesk.model.run import Run
from tbdesk.model.run_configs import value_as_text

Test = Callable[[Run], bool]
Lookup = Callable[[str | Metric], Callable[[Run], Any]]
"""Returns the function that reads a column from a run. Raises BadCondition if there is no such column."""

_MAX_LENGTH = 2000
_MAX_DEPTH = 30
_ORDERING_OPERATORS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_TOKEN = re.compile(r""""[^"]*"|'[^']*'|[<>=!]=|[<>=(),~]|[^\s<>=!(),~"']+|\S""")
_BOOLEANS = {"true": 1.0, "false": 0.0}


class BadCondition(Exception):
    pass


def is_condition(text: str) -> bool:
    """A `=` without spaces around it does not count, as it is common in the names of runs."""
    return re.search(r"[<>]|[=!]=|\s[~=]\s", text) is not None and "(?" not in text


def as_number(value: Any) -> float | None:
    try:
        return float(_BOOLEANS.get(value.lower(), value) if isinstance(value, str) else value)
    except (TypeError, ValueError, OverflowError):
        return None


def parse_condition(text: str, lookup: Lookup) -> Test:
    if len(text) > _MAX_LENGTH:
        raise BadCondition(f"a condition may have at most {_MAX_LENGTH:,} characters")
    parser = _Parser(_TOKEN.findall(text)[::-1], lookup)
    test = parser.parse_or(0)
    if parser.tokens:
        raise BadCondition(f"expected “and” or “or” before “{parser.tokens[-1]}”")
    return test


class _Parser:
    def __init__(self, tokens: list[str], lookup: Lookup) -> None:
        self.tokens = tokens
        """The remaining tokens in reverse order, so the next one is last."""
        self._lookup = lookup

    def parse_or(self, depth: int) -> Test:
        alternatives = [[self._parse_term(depth)]]
        while word := self._take("and", "or"):
            if word == "or":
                alternatives.append([])
            alternatives[-1].append(self._parse_term(depth))
        return lambda run: any(all(test(run) for test in tests) for tests in alternatives)

    def _parse_term(self, depth: int) -> Test:
        if depth > _MAX_DEPTH:
            raise BadCondition("the condition is nested too deeply")
        if self._take("not"):
            negated = self._parse_term(depth + 1)
            return lambda run: not negated(run)
        if self._take("("):
            test = self.parse_or(depth + 1)
            self._expect(")")
            return test
        read = self._lookup(self._parse_column())
        symbol = self._expect(*_ORDERING_OPERATORS, "==", "!=", "=", "~")
        compare = _comparison(symbol, self._word("a value"))
        return lambda run: compare(read(run))

    def _parse_column(self) -> str | Metric:
        name = self._word("a column")
        if name not in list(Statistic) or not self._take("("):
            return name
        tag = self._word("a tag")
        number = "0"
        if name in (Statistic.AT, Statistic.MEAN):
            self._expect(",")
            number = self._word("a whole number")
            if not re.fullmatch("-?[0-9]{1,18}", number):
                raise BadCondition(f"expected a whole number, not “{number}”")
        self._expect(")")
        return Metric(tag, Statistic(name), int(number))

    def _take(self, *words: str) -> str:
        """Removes and returns the next token if it is one of `words`. Otherwise returns an empty string."""
        return self.tokens.pop().lower() if self.tokens and self.tokens[-1].lower() in words else ""

    def _expect(self, *words: str) -> str:
        if not (word := self._take(*words)):
            raise self._missing("a comparison such as <" if len(words) > 1 else f"“{words[0]}”")
        return word

    def _word(self, what: str) -> str:
        if not self.tokens or re.fullmatch(r"""[<>=!(),~"']=?""", self.tokens[-1]):
            raise self._missing(what)
        token = self.tokens.pop()
        return token[1:-1] if token[0] in "\"'" else token

    def _missing(self, what: str) -> BadCondition:
        return BadCondition(f"expected {what} " + (f"before “{self.tokens[-1]}”" if self.tokens else "at the end"))


def _comparison(symbol: str, text: str) -> Callable[[Any], bool]:
    """A missing value equals `none`, and is neither above nor below anything."""
    target = as_number(text)
    folded = text.casefold()
    if symbol in _ORDERING_OPERATORS:
        if target is None:
            raise BadCondition(f"{symbol} needs a number, not “{text}”")

        def is_in_order(value: Any) -> bool:
            number = as_number(value)
            return number is not None and _ORDERING_OPERATORS[symbol](number, target)

        return is_in_order
    if symbol == "~":
        return lambda value: value is not None and folded in value_as_text(value).casefold()

    def equals(value: Any) -> bool:
        return value_as_text(value).casefold() == folded or (target is not None and as_number(value) == target)

    if symbol == "!=":
        return lambda value: not equals(value)
    return equals
