"""The one grammar of filters, formulas and alerts. A text is parsed, and never evaluated as Python.

condition  = term {("and" | "or") term}
term       = "not" term | "(" condition ")" | sum comparison (word | sum)
sum        = product {("+" | "-") product}
product    = signed {("*" | "/") signed}
signed     = ("-" | "+") signed | operand ["**" signed]
operand    = number | name | function "(" sum {"," sum} ")" | "(" sum ")"
"""

import re
from collections.abc import Callable

from tbdesk.expressions.syntax import (
    ANY_OF,
    FUNCTIONS,
    SERIES_FUNCTIONS,
    Arithmetic,
    BadExpression,
    Call,
    Comparison,
    Condition,
    Expression,
    Logic,
    Name,
    Number,
    Summary,
)
from tbdesk.expressions.tokens import NUMBER, OPERATOR, IsName, Token, as_number, operand_length, tokens_of
from tbdesk.model.charts import MAX_WEIGHT
from tbdesk.model.metrics import Statistic

MAX_LENGTH = 2000
MAX_DEPTH = 30
MAX_WINDOW = 100_000
_ORDERINGS = ("<", "<=", ">", ">=")
_COMPARISONS = (*_ORDERINGS, "==", "!=", "=", "~")
_AFTER_A_TERM = ("and", "or", ")", "")


def condition_from(text: str, is_name: IsName) -> Condition:
    """Raises BadExpression. Unknown names are left to the caller."""
    parser = _Parser(text, 0, is_name, "condition")
    condition = parser.condition(0)
    parser.expect_end("“and” or “or”")
    return condition


def expression_from(text: str, is_name: IsName, start: int = 0) -> Expression:
    """Parses the text from `start` on. Raises BadExpression. Unknown names are left to the caller."""
    parser = _Parser(text, start, is_name, "formula")
    expression = parser.sum(0)
    parser.expect_end("an operator such as +")
    return expression


class _Parser:
    def __init__(self, text: str, start: int, is_name: IsName, noun: str) -> None:
        if len(text) > MAX_LENGTH:
            raise BadExpression(f"a {noun} may have at most {MAX_LENGTH:,} characters", (MAX_LENGTH, len(text)))
        self._tokens = tokens_of(text, start)[::-1]
        """The remaining tokens in reverse order, so the next one is last."""
        self._end = Token("", len(text))
        self._is_name = is_name
        self._noun = noun

    def expect_end(self, what: str) -> None:
        if self._tokens:
            raise self._missing(what)

    # Conditions.

    def condition(self, depth: int) -> Condition:
        alternatives = [[self._term(depth)]]
        while word := self._take("and", "or"):
            if word == "or":
                alternatives.append([])
            alternatives[-1].append(self._term(depth))
        return _joined("or", [_joined("and", terms) for terms in alternatives])

    def _term(self, depth: int) -> Condition:
        self._check_depth(depth)
        if self._take("not"):
            return Logic("not", (self._term(depth + 1),))
        if self._is_at_bracketed_condition():
            self._take("(")
            condition = self.condition(depth + 1)
            self._expect(")")
            return condition
        if not (self._peek().is_word or self._peek().text == "("):
            raise self._missing("a column")
        left = self._name_before(*_COMPARISONS) or self.sum(depth)
        if not (symbol := self._take(*_COMPARISONS)):
            raise self._missing("a comparison such as <")
        return Comparison(left, "==" if symbol == "=" else symbol, self._right_side(symbol, depth))

    def _is_at_bracketed_condition(self) -> bool:
        """Tells `(a > 1)` from `(a + 1)`."""
        depth = 0
        for token in reversed(self._tokens):
            depth += (token.text == "(") - (token.text == ")")
            if depth <= 0 or token.text in _COMPARISONS:
                break
        return depth > 0

    def _right_side(self, symbol: str, depth: int) -> Expression | str:
        token = self._peek()
        if not token.is_word and (symbol == "~" or token.text != "("):
            raise self._missing("a value")
        if symbol == "~" or (token.is_word and self._peek(1).text.lower() in _AFTER_A_TERM):
            if symbol not in _ORDERINGS:
                return self._tokens.pop().unquoted
            if (number := as_number(token.unquoted)) is not None:
                self._tokens.pop()
                return Number(number)
        return self.sum(depth)

    def _name_before(self, *symbols: str) -> Name | None:
        """A known name that stands alone needs no quotes, even if it looks like a number or an operator."""
        token = self._peek()
        if token.is_word and self._peek(1).text in symbols and self._is_name(token.unquoted):
            return self._name()
        return None

    # Arithmetic.

    def sum(self, depth: int) -> Expression:
        return self._chain(("+", "-"), lambda: self._chain(("*", "/"), lambda: self._signed(depth)))

    def _chain(self, symbols: tuple[str, ...], operand: Callable[[], Expression]) -> Expression:
        operands, operators = [operand()], []
        while symbol := self._take_operator(*symbols):
            operators.append(symbol)
            operands.append(operand())
        return Arithmetic(tuple(operands), tuple(operators)) if operators else operands[0]

    def _signed(self, depth: int) -> Expression:
        self._check_depth(depth)
        if not self._is_name(self._peek().text) and (sign := self._take_operator("-", "+")):
            value = self._signed(depth + 1)
            if sign == "+":
                return value
            return Number(-value.value) if isinstance(value, Number) else Arithmetic((Number(-1.0), value), ("*",))
        base = self._operand(depth)
        return Arithmetic((base, self._signed(depth + 1)), ("**",)) if self._take_operator("**") else base

    def _operand(self, depth: int) -> Expression:
        if self._take("("):
            inner = self.sum(depth + 1)
            self._expect(")")
            return inner
        token = self._peek()
        if not token.is_word or (token.text[0] == "*" and not self._is_name(token.text)) or token.text == "/":
            raise self._missing("a name or a number")
        if not token.is_quoted:
            self._divide(operand_length(token.text, self._is_name, self._peek(1).text == "("))
            token = self._peek()
        if self._peek(1).text == "(" and not re.fullmatch(NUMBER, token.text):
            return self._summary(depth) if token.unquoted in list(Statistic) else self._call(depth)
        if re.fullmatch(NUMBER, token.text) or (token.text in ("inf", "nan") and not self._is_name(token.text)):
            return Number(float(self._tokens.pop().text))
        return self._name()

    def _name(self) -> Name:
        token = self._tokens.pop()
        return Name(token.unquoted, token.is_quoted, token.place)

    def _call(self, depth: int) -> Call:
        token = self._tokens.pop()
        function = token.text
        if function not in FUNCTIONS:
            message = f"there is no function “{function}”; a name with brackets needs quotes"
            raise BadExpression(f"{message}, and the functions are {', '.join(FUNCTIONS)}", token.place)
        self._expect("(")
        operands = [self.sum(depth + 1)]
        last_start = token.start
        while self._take(","):
            last_start = self._peek().start
            operands.append(self.sum(depth + 1))
        end = self._peek().start
        self._expect(")")
        if function != ANY_OF and len(operands) != FUNCTIONS[function].count(",") + 1:
            raise BadExpression(f"{function} is written as {FUNCTIONS[function]}", (token.start, end + 1))
        if function in SERIES_FUNCTIONS and len(operands) == 2:
            _check_setting(function, operands[1], (last_start, end))
        return Call(function, tuple(operands))

    def _summary(self, depth: int) -> Summary:
        token = self._tokens.pop()
        statistic = Statistic(token.unquoted)
        self._expect("(")
        if not (self._peek().is_word or self._peek().text == "("):
            raise self._missing("a tag")
        is_one_word = self._peek().is_word and self._peek(1).text in (")", ",")
        operand = self._name() if is_one_word else self.sum(depth + 1)
        number = 0
        if statistic in (Statistic.AT, Statistic.MEAN):
            self._expect(",")
            if not (word := self._peek()).is_word:
                raise self._missing("a whole number")
            if not re.fullmatch("-?[0-9]{1,18}", word.unquoted):
                raise BadExpression(f"expected a whole number, not “{word.unquoted}”", word.place)
            number = int(self._tokens.pop().unquoted)
        self._expect(")")
        return Summary(operand, statistic, number, token.place)

    # Tokens.

    def _peek(self, ahead: int = 0) -> Token:
        return self._tokens[-1 - ahead] if ahead < len(self._tokens) else self._end

    def _take(self, *words: str) -> str:
        """Removes and returns the next token if it is one of `words`. Otherwise returns an empty string."""
        return self._tokens.pop().text.lower() if self._peek().text.lower() in words else ""

    def _take_operator(self, *symbols: str) -> str:
        """The operator may be the start of a word, as in `(a + b)/2`."""
        match = re.match(OPERATOR, self._peek().text)
        if not match or match[0] not in symbols:
            return ""
        self._divide(match.end())
        return self._tokens.pop().text

    def _divide(self, length: int) -> None:
        text, start = self._peek()
        if length < len(text):
            self._tokens[-1:] = Token(text[length:], start + length), Token(text[:length], start)

    def _expect(self, symbol: str) -> None:
        if not self._take(symbol):
            raise self._missing(f"“{symbol}”")

    def _missing(self, what: str) -> BadExpression:
        token = self._peek()
        if token.text in ('"', "'"):
            return BadExpression("this quote is not closed", token.place)
        return BadExpression(f"expected {what} {f'before “{token.text}”' if token.text else 'at the end'}", token.place)

    def _check_depth(self, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise BadExpression(f"the {self._noun} is nested too deeply", self._peek().place)


def _joined(word: str, conditions: list[Condition]) -> Condition:
    return conditions[0] if len(conditions) == 1 else Logic(word, tuple(conditions))


def _check_setting(function: str, setting: Expression, place: tuple[int, int]) -> None:
    value = setting.value if isinstance(setting, Number) else -1.0
    if function == "ema":
        if not 0 <= value <= MAX_WEIGHT:
            raise BadExpression(f"the weight of ema must be a number from 0 to {MAX_WEIGHT}", place)
        return
    lowest = 2 if function == "rolling_std" else 1
    if not (lowest <= value <= MAX_WINDOW and value.is_integer()):
        raise BadExpression(f"the window of {function} must be a whole number from {lowest} to {MAX_WINDOW:,}", place)
