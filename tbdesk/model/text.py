"""Decodes, sorts and formats names that come from logs, and formats counts."""

import re
from collections.abc import Callable, Collection
from functools import lru_cache
from itertools import islice

# Matches a decimal fraction as one number, unless it is part of a version or of a layer's path.
_NUMBER = re.compile(r"(?<![v.])[0-9]{1,9}(?:(?:\.[0-9]{1,17})?e-[0-9]{1,2}|\.[0-9]{1,20})(?!\.?[0-9]|\.[a-z])|[0-9]+")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\ud800-\udfff\ufffe\uffff]")


def decoded(name: bytes) -> str:
    return name.decode("utf-8", "backslashreplace")


def encodable(path: str) -> str:
    """Writes the undecodable bytes of a file name as escapes."""
    return path if path.isascii() else decoded(path.encode("utf-8", "surrogateescape"))


def encodable_text(text: str) -> str:
    """Writes lone surrogates as escapes. Text from JSON or YAML can contain them."""
    return text if text.isascii() else text.encode("utf-8", "backslashreplace").decode()


def printable(text: str) -> str:
    """Escapes control characters, to give one line that is safe in a terminal, a label or an SVG."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


@lru_cache(maxsize=1 << 16)
def natural_key(name: str) -> tuple[str, str]:
    """Sorts `run2` before `run10`, and `3e-4` before `0.003` before `0.01`, whatever the case."""
    return _NUMBER.sub(_padded, name.casefold()), name


def _padded(number: re.Match[str]) -> str:
    if (text := number[0]).isdigit():
        return text.zfill(20)
    whole, _, fraction = f"{float(text):.24f}".partition(".")
    if int(fraction) == 0:
        return whole.zfill(20)
    return f"{whole.zfill(20)}\U0010ffff{fraction}"


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, it leaves the other letters as they are."""
    return text[:1].upper() + text[1:]


def counted(count: int, noun: str, plural: str = "") -> str:
    if count != 1:
        noun = plural or f"{noun}s"
    return f"{count:,} {noun}"


def listed(names: Collection[str], limit: int, show: Callable[[str], str] = str) -> str:
    """Returns a text such as "a, b, c and 7 more". `show` writes one name."""
    text = ", ".join(map(show, islice(names, limit)))
    return f"{text} and {len(names) - limit:,} more" if len(names) > limit else text


def in_quotes(name: str) -> str:
    return f"“{name}”"


def name_words(name: str) -> list[str]:
    """Splits `ValLoss` and `val/loss_2` alike, into "val" and "loss"."""
    return [word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


def escape_formula(cell: str) -> str:
    """Marks a cell as text if a spreadsheet would otherwise run it as a formula."""
    return "'" + cell if cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r")) else cell


def unique_name(name: str, taken: Collection[str]) -> str:
    """Returns `name`, followed by (2), (3) and so on if it is already taken."""
    candidate = name
    number = 1
    while candidate in taken:
        number += 1
        candidate = f"{name} ({number})"
    return candidate
