r"""Labels with Greek letters, subscripts and superscripts, which the user writes between dollar signs: `$\alpha_t$`.

Call `formatted` only on what the user typed. A plain `str` is always drawn as it is, so text from logs stays text.
"""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple, Self

from tbdesk.model.math_symbols import ACCENTS, FUNCTIONS, SMALL_GREEK, SUBSCRIPTS, SUPERSCRIPTS, SYMBOLS, UPRIGHT
from tbdesk.model.text import printable

MAX_LENGTH = 400
MAX_DEPTH = 8

# Prices and paths, such as "$5 to $10" and "$HOME/$USER", are not math.
_MATH = re.compile(r"(?<!\\)\$(?![\s$])([^$]+)(?<![\s\\/])\$(?![0-9])")
_TOKEN = re.compile(r"\\[A-Za-z]+ ?|\\.|.", re.DOTALL)
_COMMANDS = {symbol: name for name, symbol in SYMBOLS.items()}


class MathError(ValueError):
    pass


class Span(NamedTuple):
    text: str
    script: str = ""
    """A `^` for each superscript and a `_` for each subscript that the text is in, starting with the outermost."""
    is_italic: bool = False


class _Part(NamedTuple):
    spans: tuple[Span, ...]
    latex: str | None = None
    """None for text that is not math."""


class MathText(str):
    """As a `str`, it is the nearest plain text. Adding a `str` with `+` keeps the math, and an f-string does not."""

    parts: tuple[_Part, ...]

    def __new__(cls, parts: Iterable[_Part]) -> Self:
        parts = tuple(parts)
        text = super().__new__(cls, "".join(_plain(part.spans) for part in parts))
        text.parts = parts
        return text

    def __reduce__(self) -> tuple[object, ...]:
        return MathText, (self.parts,)

    def __add__(self, other: str) -> "MathText":
        return MathText(self.parts + _parts_of(other))

    def __radd__(self, other: str) -> "MathText":
        return MathText(_parts_of(other) + self.parts)


def formatted(typed: str) -> str:
    """Returns a MathText. A text that has no math, or a mistake in its math, is returned as it is."""
    if "$" not in typed or isinstance(typed, MathText):
        return typed
    try:
        return _parsed(typed)
    except MathError:
        return typed


def math_problem(typed: str) -> str:
    """Returns why the math in a text is shown as it was typed, or "" if there is nothing wrong."""
    try:
        parsed = _parsed(typed)
    except MathError as error:
        return str(error)
    outside = "".join(part.spans[0].text for part in _parts_of(parsed) if part.latex is None)
    for name in re.findall(r"\\([A-Za-z]+)", outside):
        if name in SYMBOLS:
            return f"\\{name} needs a dollar sign right before and after it, as in $\\{name}$"
    return ""


def spans_of(text: str) -> list[Span]:
    return [span for part in _parts_of(text) for span in part.spans]


def words_of(text: MathText) -> list[str]:
    """Splits the text at the spaces that are not in math."""
    words: list[str] = [""]
    for part in text.parts:
        if part.latex is None:
            first, *others = part.spans[0].text.split(" ")
            words[-1] += first
            words += others
        else:
            words[-1] += MathText([part])
    return words


def as_latex(text: str, escape: Callable[[str], str]) -> str:
    """`escape` is applied to what is not math. The math needs no LaTeX package."""
    return "".join(escape(part.spans[0].text) if part.latex is None else f"${part.latex}$" for part in _parts_of(text))


def _parts_of(text: str) -> tuple[_Part, ...]:
    return text.parts if isinstance(text, MathText) else (_Part((Span(text),)),)


def _plain(spans: Iterable[Span], depth: int = 0) -> str:
    pieces = []
    for sign, group in groupby(spans, lambda span: span.script[depth : depth + 1]):
        same = list(group)
        text = _plain(same, depth + 1) if sign else "".join(span.text for span in same)
        letters = SUPERSCRIPTS if sign == "^" else SUBSCRIPTS
        if sign and letters.keys() >= set(text):
            text = "".join(letters[letter] for letter in text)
        elif sign:
            text = sign + text if text.isalnum() or len(text) == 1 else f"{sign}({text})"
        pieces.append(text)
    return "".join(pieces)


@lru_cache(maxsize=1024)
def _parsed(typed: str) -> str:
    if len(typed) > MAX_LENGTH and typed.count("$") > 1:
        raise MathError(f"a text with math may have at most {MAX_LENGTH} characters")
    pieces = _MATH.split(typed)
    if len(pieces) == 1:
        return typed
    parts = []
    for index, piece in enumerate(pieces):
        if index % 2:
            parts.append(_MathParser(piece).parse())
        elif piece:
            parts.append(_Part((Span(piece.replace("\\$", "$")),)))
    return MathText(parts)


class _MathParser:
    """Each method takes tokens, adds their spans, and returns the same in LaTeX."""

    def __init__(self, source: str) -> None:
        self._tokens: list[str] = _TOKEN.findall(source)[::-1]
        self._spans: list[Span] = []

    def parse(self) -> _Part:
        latex = self._sequence("", False, 0)
        if self._tokens:
            raise MathError("a } has no { before it")
        alike = groupby(self._spans, lambda span: (span.script, span.is_italic))
        return _Part(tuple(Span("".join(span.text for span in spans), *style) for style, spans in alike), latex)

    def _sequence(self, script: str, is_upright: bool, depth: int) -> str:
        latex, signs = "", ""
        while self._tokens and self._tokens[-1] != "}":
            if self._tokens[-1] in ("^", "_"):
                sign = self._tokens.pop()
                if sign in signs:
                    raise MathError(f"there are two {sign} in a row; use braces, as in $x{sign}{{ab}}$, or write \\_")
                signs += sign
                latex += f"{sign}{{{self._argument(sign, script + sign, is_upright, depth)}}}"
            else:
                item = self._item(script, is_upright, depth)
                signs = signs if item == " " else ""
                latex += item
        return latex

    def _argument(self, of: str, script: str, is_upright: bool, depth: int) -> str:
        while self._tokens and self._tokens[-1] == " ":
            self._tokens.pop()
        if not self._tokens or self._tokens[-1] in ("}", "^", "_"):
            raise MathError(f"{of} needs something after it, as in {of}{{x}}")
        return self._item(script, is_upright, depth + 1)

    def _item(self, script: str, is_upright: bool, depth: int) -> str:
        if depth > MAX_DEPTH:
            raise MathError(f"math may be nested at most {MAX_DEPTH} deep")
        token = self._tokens.pop()
        if token == "{":
            latex = self._sequence(script, is_upright, depth + 1)
            if not self._tokens:
                raise MathError("a { has no } after it")
            self._tokens.pop()
            return f"{{{latex}}}"
        if token.startswith("\\"):
            return self._command(token, script, is_upright, depth)
        shown = token if is_upright else {"-": "−", "'": "\N{PRIME}", "~": " "}.get(token, token)
        is_variable = token.isalpha() and (token.isascii() or token.islower())
        self._spans.append(Span(shown, script, is_variable and not is_upright))
        if token in _COMMANDS and (is_upright or token != " "):
            return _latex_command(_COMMANDS[token])
        return "\\mbox{-}" if is_upright and token == "-" else printable(token).replace("\\", "")

    def _command(self, token: str, script: str, is_upright: bool, depth: int) -> str:
        name = token[1:].strip() or " "
        if name in UPRIGHT:
            return f"\\mathrm{{{self._argument(token.strip(), script, True, depth)}}}"
        if name in ACCENTS:
            latex = self._argument(token.strip(), script, is_upright, depth)
            if self._spans:
                self._spans.append(self._spans[-1]._replace(text=ACCENTS[name]))
            return f"\\{name}{{{latex}}}"
        if name not in SYMBOLS and name not in FUNCTIONS:
            raise MathError(
                f"\\{printable(name)} is not known; try a Greek letter such as \\alpha, ^, _ or \\text{{…}}"
            )
        self._spans.append(Span(SYMBOLS.get(name, name), script, name in SMALL_GREEK and not is_upright))
        # A space that only ends a letter's name is not shown.
        ends_name = name in SMALL_GREEK and bool(self._tokens) and self._tokens[-1].isalnum()
        if len(token) > 2 and token.endswith(" ") and not ends_name:
            self._tokens.append(" ")
        return _latex_command(name)


def _latex_command(name: str) -> str:
    return f"\\{name} " if name.isalpha() else f"\\{name}"
