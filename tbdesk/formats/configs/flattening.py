"""Nested settings as hyperparameters with dotted names."""

import json
from collections.abc import Iterator
from typing import Any

from tbdesk.model.text import encodable_text

MOST_KEYS, DEEPEST = 2000, 50
_LONGEST_TEXT, _MOST_ITEMS, _MOST_VISITS = 1000, 50, 200_000


def flattened(settings: Any, prefix: str, troubles: list[str]) -> dict[str, Any]:
    """Values are numbers, texts, flags, None, or short lists of those. Parts may be shared, or hold themselves."""
    if not isinstance(settings, dict):
        troubles += ["it holds no names and values"] * (settings is not None)
        return {}
    found, visits = dict[str, Any](), iter(range(_MOST_VISITS))
    for key, value in _leaves(settings, prefix, 0, visits):
        if len(found) == MOST_KEYS:
            troubles.append(f"only its first {MOST_KEYS:,} settings were read")
            break
        found[encodable_text(key[:_LONGEST_TEXT])] = value
    if next(visits, None) is None:
        troubles.append(f"only its first {_MOST_VISITS:,} values were read")
    return found


def _leaves(settings: dict[Any, Any], prefix: str, depth: int, visits: Iterator[int]) -> Iterator[tuple[str, Any]]:
    for (key, value), _ in zip(settings.items(), visits, strict=False):
        if isinstance(value, dict) and depth < DEEPEST:
            yield from _leaves(value, f"{prefix}{key}."[:_LONGEST_TEXT], depth + 1, visits)
        else:
            yield f"{prefix}{key}", _value(value, 0, visits)


def _value(value: Any, depth: int, visits: Iterator[int]) -> Any:
    if isinstance(value, dict | list | tuple) and depth >= 3:
        return "…"
    if isinstance(value, list | tuple):
        items = [_value(item, depth + 1, visits) for item, _ in zip(value[:_MOST_ITEMS], visits, strict=False)]
        return items + ["…"] * (len(value) > len(items))
    if isinstance(value, dict):
        pairs = zip(range(_MOST_ITEMS), value.items(), visits, strict=False)
        value = json.dumps({str(key): _value(one, depth + 1, visits) for _, (key, one), _ in pairs}, ensure_ascii=False)
    if isinstance(value, int) and abs(value) >= 2**63:
        value = hex(value) if abs(value) >> 256 else str(value)
    if value is None or isinstance(value, int | float):
        return value
    return encodable_text(str(value)[:_LONGEST_TEXT])
