"""Names that come from logs, and counts: how they are decoded, ordered and shown."""

import re
from collections.abc import Collection
from functools import lru_cache
from itertools import count

# A fraction, unless it is part of a version or of a layer's path.
_NUMBER = re.compile(r"(?<![v.])[0-9]{1,9}(?:(?:\.[0-9]{1,17})?e-[0-9]{1,2}|\.[0-9]{1,20})(?!\.?[0-9]|\.[a-z])|[0-9]+")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\ud800-\udfff\ufffe\uffff]")


def decoded(name: bytes) -> str:
    return name.decode("utf-8", "backslashreplace")


def encodable(path: str) -> str:
    """A file name with its undecodable bytes spelled out."""
    return path if path.isascii() else decoded(path.encode("utf-8", "surrogateescape"))


def encodable_text(text: str) -> str:
    """From JSON or YAML, whose escapes can make half a character."""
    return text if text.isascii() else text.encode("utf-8", "backslashreplace").decode()


def printable(text: str) -> str:
    """One harmless line, for a terminal, a label or an SVG."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


@lru_cache(maxsize=1 << 16)
def natural_key(name: str) -> tuple[str, str]:
    """Sorts `run2` before `run10`, and `3e-4` before `0.003` before `0.01`, whatever the case."""
    return _NUMBER.sub(_padded, name.casefold()), name


def _padded(number: re.Match[str]) -> str:
    if (text := number[0]).isdigit():
        return text.zfill(20)
    whole, _, fraction = f"{float(text):.24f}".partition(".")
    return whole.zfill(20) + f"\U0010ffff{fraction}" * bool(int(fraction))


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def harmless(cell: str) -> str:
    """So that a spreadsheet takes it as text, never as a formula."""
    return "'" + cell if cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r")) else cell


def unused(name: str, taken: Collection[str]) -> str:
    return next(one for number in count(1) if (one := name + f" ({number})" * (number > 1)) not in taken)
