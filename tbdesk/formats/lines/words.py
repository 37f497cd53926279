"""One line of numbers, read leniently. It needs no NumPy, so files can be recognised by it."""

import math
import re

_SEPARATORS = re.compile(r"[\s,;\"]+")
_OTHER_THAN_COMMAS = re.compile(r"[0-9](?:[;\t]| +[-0-9])")


def loose_numbers(line: str) -> list[float] | None:
    """Also with exponents, and with the separators and decimal commas that a spreadsheet puts in."""
    if "," in line and _OTHER_THAN_COMMAS.search(line):
        line = line.replace(",", ".")
    try:
        numbers = [float(word) for word in _SEPARATORS.split(line) if word]
    except ValueError:
        return None
    return numbers if all(map(math.isfinite, numbers)) and not (numbers and line.startswith(";")) else None
