"""Rewrites a pattern of Python's `re` so that the `regex` package gives it the same meaning.

The two read some texts differently: for `regex`, `a{e}` is a fuzzy match, `[[:digit:]]` is a POSIX class, and `\\w`
has other characters. So `re` parses the pattern, and each part is written again in a form that has only one meaning.
"""

import re
from importlib import import_module
from typing import Any, NamedTuple

_UNICODE_CLASSES = {"DIGIT": r"\p{Nd}", "SPACE": r"\s\x1c-\x1f", "WORD": r"\p{L}\p{N}_"}
_ASCII_CLASSES = {"DIGIT": "0-9", "SPACE": r"\t-\r\x20", "WORD": "0-9A-Za-z_"}
_REPEAT_ENDINGS = {"MAX_REPEAT": "", "MIN_REPEAT": "?", "POSSESSIVE_REPEAT": "+"}
_NO_MAXIMUM = 2**31 - 1
_FORMS_OF_I = "iI\u0130\u0131"  # When case is ignored, `re` takes the two Turkish letters for an i.


class Translation(NamedTuple):
    text: str
    size: int = 1
    """The number of parts, with `a{3}` counted as `aaa`. `regex` needs time and memory for each."""
    choices: int = 0
    """0 if the pattern never backtracks, 1 if it does so only in one simple repeat, and otherwise more."""


def translated(pattern: re.Pattern[str]) -> Translation:
    """The result needs no flags other than ASCII. Raises re.error and RecursionError."""
    # Python has no public name for its parser.
    parts = import_module("re._parser").parse(pattern.pattern, pattern.flags & ~re.DEBUG)
    names = {number: name for name, number in pattern.groupindex.items()}
    result = _sequence(parts, pattern.flags, names)
    return result._replace(text=f"(?i:{result.text})") if pattern.flags & re.IGNORECASE else result


def _sequence(parts: Any, flags: int, names: dict[int, str]) -> Translation:
    return _joined([_part(str(operation), value, flags, names) for operation, value in parts], "")


def _joined(parts: list[Translation], separator: str) -> Translation:
    text = separator.join(part.text for part in parts)
    return Translation(text, sum(part.size for part in parts), sum(part.choices for part in parts))


def _enclosed(opening: str, inner: Translation, more_choices: int = 0) -> Translation:
    return Translation(f"{opening}{inner.text})", inner.size + 1, inner.choices + more_choices)


def _part(operation: str, value: Any, flags: int, names: dict[int, str]) -> Translation:
    match operation:
        case "LITERAL":
            return Translation(_set([("LITERAL", value)], flags))
        case "NOT_LITERAL":
            return Translation(_set([("NEGATE", None), ("LITERAL", value)], flags))
        case "IN":
            return Translation(_set([(str(kind), item) for kind, item in value], flags))
        case "ANY":
            return Translation("(?s:.)" if flags & re.DOTALL else ".")
        case "AT":
            return Translation(_anchor(str(value), flags))
        case "FAILURE":
            return Translation("(?!)")
        case "GROUPREF":
            return Translation(rf"\g<{value}>", choices=1)
        case "BRANCH":
            return _enclosed("(?:", _joined([_sequence(branch, flags, names) for branch in value[1]], "|"), 2)
        case "GROUPREF_EXISTS":
            number, *branches = value
            inner = _joined([_sequence(branch or (), flags, names) for branch in branches], "|")
            return _enclosed(f"(?({number})", inner)
        case "ATOMIC_GROUP":
            return _enclosed("(?>", _sequence(value, flags, names))
        case "ASSERT" | "ASSERT_NOT":
            direction, body = value
            opening = "(?<" if direction < 0 else "(?"
            return _enclosed(opening + ("=" if operation == "ASSERT" else "!"), _sequence(body, flags, names))
        case "SUBPATTERN":
            return _group(value, flags, names)
        case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
            least, most, body = value
            inner = _sequence(body, flags, names)
            count = f"{least}," if most >= _NO_MAXIMUM else f"{least},{most}"
            text = f"(?:{inner.text}){{{count}}}{_REPEAT_ENDINGS[operation]}"
            choices = 2 * inner.choices if least == most else 2 * inner.choices + 1
            return Translation(text, (least + 1) * (inner.size + 1), choices)
    raise re.error(f"{operation} is not supported")


def _group(value: Any, flags: int, names: dict[int, str]) -> Translation:
    number, added, removed, body = value
    if added & re.UNICODE:
        removed |= re.ASCII
    inner = _sequence(body, (flags | added) & ~removed, names)
    if number:
        return _enclosed(f"(?P<{names[number]}>" if number in names else "(", inner)
    if added & re.IGNORECASE:
        return _enclosed("(?i:", inner)
    return _enclosed("(?-i:" if removed & re.IGNORECASE else "(?:", inner)


def _classes(flags: int) -> dict[str, str]:
    return _ASCII_CLASSES if flags & re.ASCII else _UNICODE_CLASSES


def _anchor(name: str, flags: int) -> str:
    word = f"[{_classes(flags)['WORD']}]"
    return {
        "AT_BEGINNING": "(?m:^)" if flags & re.MULTILINE else r"\A",
        "AT_END": "(?m:$)" if flags & re.MULTILINE else "$",
        "AT_BEGINNING_STRING": r"\A",
        "AT_END_STRING": r"\Z",
        "AT_BOUNDARY": f"(?(?<={word})(?!{word})|(?={word}))",
        "AT_NON_BOUNDARY": f"(?(?<={word})(?={word})|(?!{word}))",
    }[name]


def _character(code: int) -> str:
    return chr(code) if chr(code).isalnum() else rf"\U{code:08x}"


def _set(items: list[tuple[str, Any]], flags: int) -> str:
    """Returns a pattern for one character."""
    members, opposites = [], []
    for kind, value in items:
        if kind == "CATEGORY":
            characters = _classes(flags)[str(value).rpartition("_")[2]]
            if "_NOT_" in str(value):
                opposites.append(f"[^{characters}]")
            else:
                members.append(characters)
        elif kind != "NEGATE":
            first, last = value if kind == "RANGE" else (value, value)
            members.append(_character(first) if first == last else f"{_character(first)}-{_character(last)}")
            if flags & re.IGNORECASE and not flags & re.ASCII and any(first <= ord(i) <= last for i in _FORMS_OF_I):
                members.append(_FORMS_OF_I)
    text = _one_of(members, opposites, is_negated=items[0][0] == "NEGATE")
    has_only_classes = all(kind in ("CATEGORY", "NEGATE") for kind, _ in items)
    # `regex` would add other cases of a class's letters to it, such as the Kelvin sign to an ASCII `\w`.
    return f"(?-i:{text})" if has_only_classes and flags & re.IGNORECASE else text


def _one_of(members: list[str], opposites: list[str], is_negated: bool) -> str:
    """`members` go inside one pair of brackets. Each of `opposites` is a set by itself, as sets cannot be nested."""
    if not opposites:
        return f"[{'^' if is_negated else ''}{''.join(members)}]"
    sets = [*opposites, f"[{''.join(members)}]"] if members else opposites
    any_of = sets[0] if len(sets) == 1 else f"(?>{'|'.join(sets)})"
    return f"(?:(?!{any_of})(?s:.))" if is_negated else any_of
