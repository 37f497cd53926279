"""Reads one cell of a table of metrics as a number."""

import math
import re

from tbdesk.formats.lines import spelling

_WORDS = {"true": 1.0, "false": 0.0, "nan": math.nan, "-nan": math.nan, "∞": math.inf, "-∞": -math.inf}
_WRAPPED = re.compile(
    r"(?:(?:tf\.)?tensor|(?:device)?array|(?:np|numpy)\.[a-z]+[0-9]*_?)\(\[*([^\s,\[\]()]+)\]*(?:, *[a-z_]+=.*)?\)"
    r"|\[+ *([^\s,\[\]]+) *\]+"
)
_MAX_LENGTH = 400


def cell_number(cell: str, mark: str | None = ".") -> float | None:
    """Returns None for a missing value. NaN is a value. Raises BadCell."""
    if len(cell) > _MAX_LENGTH:
        raise spelling.BadCell(spelling.NOT_A_NUMBER)
    cell = cell.rstrip().removesuffix("%").replace("\N{MINUS SIGN}", "-")
    word = spelling.tidied(cell).lower()
    if word.endswith((")", "]")) and (wrapped := _WRAPPED.fullmatch(word)):
        return cell_number(wrapped[1] or wrapped[2])
    if word in _WORDS or word in spelling.MISSING:
        return _WORDS.get(word)
    if (mark == "." or "." not in word) and "_" not in word:
        # `spelling` rejects numbers above 1e19.
        try:
            return float(word.replace(",", ".") if mark == "," and "e" in word else word)
        except ValueError:
            pass
    return spelling.number(cell, mark)


def number_or_none(cell: str, mark: str | None = ".") -> float | None:
    try:
        return cell_number(cell, mark)
    except spelling.BadCell:
        return None


def is_whole(number: float) -> bool:
    return abs(number) < 2**63 and number.is_integer()
