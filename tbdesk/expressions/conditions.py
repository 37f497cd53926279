"""Conditions such as `lr < 1e-3 and optimizer == adam`. They are parsed, and never given to Python."""

import operator
import re
from collections.abc import Callable
from typing import Any

from tbdesk.model.metrics import Metric, Statistic
from tbdesk.model.run import Run
from tbdesk.model.run_configs import spelling

Test = Callable[[Run], bool]
Lookup = Callable[[str | Metric], Callable[[Run], Any]]
"""Gives the reader of a column. Raises BadCondition if there is none."""

_LONGEST, _DEEPEST = 2000, 30
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_TOKEN = re.compile(r""""[^"]*"|'[^']*'|[<>=!]=|[<>=(),~]|[^\s<>=!(),~"']+|\S""")
_WORDS = {"true": 1.0, "false": 0.0}


class BadCondition(Exception):
    pass


def is_condition(text: str) -> bool:
    """A lone `=` is common in the names of runs."""
    return re.search(r"[<>]|[=!]=|\s[~=]\s", text) is not None and "(?" not in text


def as_number(value: Any) -> float | None:
    try:
        return float(_WORDS.get(value.lower(), value) if isinstance(value, str) else value)
    except (TypeError, ValueError, OverflowError):
        return None


def parse_condition(text: str, lookup: Lookup) -> Test:
    if len(text) > _LONGEST:
        raise BadCondition(f"a condition may have {_LONGEST:,} characters at most")
    parser = _Parser(_TOKEN.findall(text)[::-1], lookup)
    test = parser.either(0)
    if parser.tokens:
        raise BadCondition(f"expected “and” or “or” before “{parser.tokens[-1]}”")
    return test


class _Parser:
    def __init__(self, tokens: list[str], lookup: Lookup) -> None:
        self.tokens, self._lookup = tokens, lookup

    def either(self, depth: int) -> Test:
        choices = [[self._single(depth)]]
        while word := self._take("and", "or"):
            choices += [[]] * (word == "or")
            choices[-1].append(self._single(depth))
        return lambda run: any(all(test(run) for test in tests) for tests in choices)

    def _single(self, depth: int) -> Test:
        if depth > _DEEPEST:
            raise BadCondition("it is nested too deeply")
        if self._take("not"):
            negated = self._single(depth + 1)
            return lambda run: not negated(run)
        if self._take("("):
            test = self.either(depth + 1)
            self._expect(")")
            return test
        read = self._lookup(self._column())
        sign = self._expect(*_ORDERS, "==", "!=", "=", "~")
        holds = _comparison(sign, self._word("a value"))
        return lambda run: holds(read(run))

    def _column(self) -> str | Metric:
        name = self._word("a column")
        if name not in list(Statistic) or not self._take("("):
            return name
        tag, number = self._word("a tag"), "0"
        if name in (Statistic.AT, Statistic.MEAN):
            self._expect(",")
            if not re.fullmatch("-?[0-9]{1,18}", number := self._word("a whole number")):
                raise BadCondition(f"expected a whole number, not “{number}”")
        self._expect(")")
        return Metric(tag, Statistic(name), int(number))

    def _take(self, *words: str) -> str:
        return self.tokens.pop().lower() if self.tokens and self.tokens[-1].lower() in words else ""

    def _expect(self, *words: str) -> str:
        if not (word := self._take(*words)):
            raise self._missing("a comparison such as <" if len(words) > 1 else f"“{words[0]}”")
        return word

    def _word(self, what: str) -> str:
        if not self.tokens or re.fullmatch(r"""[<>=!(),~"']=?""", self.tokens[-1]):
            raise self._missing(what)
        return (token := self.tokens.pop())[slice(1, -1) if token[0] in "\"'" else slice(None)]

    def _missing(self, what: str) -> BadCondition:
        return BadCondition(f"expected {what} " + (f"before “{self.tokens[-1]}”" if self.tokens else "at the end"))


def _comparison(sign: str, text: str) -> Callable[[Any], bool]:
    """A blank equals `none`, and is neither above nor below anything."""
    wanted, folded = as_number(text), text.casefold()
    if sign in _ORDERS:
        if wanted is None:
            raise BadCondition(f"{sign} needs a number, not “{text}”")
        return lambda value: (number := as_number(value)) is not None and _ORDERS[sign](number, wanted)
    if sign == "~":
        return lambda value: value is not None and folded in spelling(value).casefold()

    def equals(value: Any) -> bool:
        return spelling(value).casefold() == folded or (wanted is not None and as_number(value) == wanted)

    return lambda value: equals(value) != (sign == "!=")
