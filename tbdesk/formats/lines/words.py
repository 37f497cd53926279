"""Reads one line of numbers leniently. This module avoids NumPy, because it is used to recognise files."""

import math
import re

_SEPARATORS = re.compile(r"[\s,;\"]+")
_OTHER_THAN_COMMAS = re.compile(r"[0-9](?:[;\t]| +[-0-9])")


def loose_numbers(line: str) -> list[float] | None:
    """Accepts exponents, and a spreadsheet's separators and decimal commas. Returns None for any other text."""
    if "," in line and _OTHER_THAN_COMMAS.search(line):
        line = line.replace(",", ".")
    try:
        numbers = [float(word) for word in _SEPARATORS.split(line) if word]
    except ValueError:
        return None
    return numbers if all(map(math.isfinite, numbers)) and not (numbers and line.startswith(";")) else None
