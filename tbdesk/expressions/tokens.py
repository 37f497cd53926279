"""Divides a text into words and symbols. Names often contain / and -, so a word ends only at a space or a symbol."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from tbdesk.expressions.syntax import FUNCTIONS
from tbdesk.model.metrics import Statistic

IsName = Callable[[str], bool]
"""Whether a word is the name of a tag, a hyperparameter or the like. Such a word is never divided."""

NUMBER = r"(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
OPERATOR = r"\*\*|[-+*/]"
_TOKEN = re.compile(r""""[^"]*"|'[^']*'|[<>=!]=|[<>=(),~]|[^\s<>=!(),~"']+|\S""")
_SYMBOL = re.compile(r"""[<>=!(),~"']=?""")
_CALL_AT_END = re.compile(rf"[-/](?:{'|'.join([*FUNCTIONS, *Statistic])})$")
_BOOLEANS = {"true": 1.0, "false": 0.0}


class Token(NamedTuple):
    text: str
    start: int

    @property
    def place(self) -> tuple[int, int]:
        return self.start, self.start + len(self.text)

    @property
    def is_word(self) -> bool:
        return bool(self.text) and not _SYMBOL.fullmatch(self.text)

    @property
    def is_quoted(self) -> bool:
        return self.is_word and self.text[0] in "\"'"

    @property
    def unquoted(self) -> str:
        return self.text[1:-1] if self.is_quoted else self.text


def tokens_of(text: str, start: int = 0) -> list[Token]:
    return [Token(match[0], match.start()) for match in _TOKEN.finditer(text, start)]


def as_number(value: Any) -> float | None:
    try:
        return float(_BOOLEANS.get(value.lower(), value) if isinstance(value, str) else value)
    except (TypeError, ValueError, OverflowError):
        return None


def operand_length(word: str, is_name: IsName, is_before_bracket: bool) -> int:
    """Returns how much of a word is its first operand. That is all of `val/loss`, but only the 2 of `2*loss`."""
    if is_name(word) and not is_before_bracket:
        return len(word)
    if number := re.match(rf"{NUMBER}(?=$|[*+])", word):
        return number.end()
    word = re.split(r"(?<=.)[*+]", word, maxsplit=1)[0]
    if is_before_bracket and (call := _CALL_AT_END.search(word)):
        word = word[: call.start()]
    word = word if is_name(word) else word.rstrip("-/") or word
    if is_name(word):
        return len(word)
    # A / or - divides a word only if it has a number on one side, and a number or a known name on the other.
    if (parts := re.fullmatch(rf"({NUMBER})[-/](.+)", word)) and (is_name(parts[2]) or re.fullmatch(NUMBER, parts[2])):
        return parts.end(1)
    if (parts := re.fullmatch(rf"(.+?)[-/]{NUMBER}", word)) and is_name(parts[1]):
        return parts.end(1)
    return len(word)


def written(name: str) -> str:
    """Returns a name as it is typed in an expression: in quotes if it is an odd one."""
    is_plain = re.fullmatch(r"[^\W\d][\w./@:-]*", name) and name.lower() not in ("not", "step", "wall_time")
    if is_plain:
        return name
    return f"'{name}'" if '"' in name else f'"{name}"'
