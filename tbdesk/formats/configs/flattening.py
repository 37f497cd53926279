"""Nested settings as hyperparameters with dotted names."""

import json
from collections.abc import Iterator
from typing import Any

from tbdesk.model.text import encodable_text

MAX_KEYS = 2000
MAX_DEPTH = 50
_MAX_TEXT_LENGTH = 1000
_MAX_ITEMS = 50
_MAX_VISITS = 200_000


def flattened(settings: Any, prefix: str, problems: list[str]) -> dict[str, Any]:
    """Returns numbers, texts, flags, None, or short lists of those. `settings` may have shared parts and cycles."""
    if not isinstance(settings, dict):
        if settings is not None:
            problems.append("it is not a mapping of names to values")
        return {}
    hparams: dict[str, Any] = {}
    visits = iter(range(_MAX_VISITS))  # Each value uses up one item, which bounds the work.
    for key, value in _leaves(settings, prefix, 0, visits):
        if len(hparams) == MAX_KEYS:
            problems.append(f"only its first {MAX_KEYS:,} settings were read")
            break
        hparams[encodable_text(key[:_MAX_TEXT_LENGTH])] = value
    if next(visits, None) is None:
        problems.append(f"only its first {_MAX_VISITS:,} values were read")
    return hparams


def _leaves(settings: dict[Any, Any], prefix: str, depth: int, visits: Iterator[int]) -> Iterator[tuple[str, Any]]:
    for (key, value), _ in zip(settings.items(), visits, strict=False):
        if isinstance(value, dict) and depth < MAX_DEPTH:
            yield from _leaves(value, f"{prefix}{key}."[:_MAX_TEXT_LENGTH], depth + 1, visits)
        else:
            yield f"{prefix}{key}", _value(value, 0, visits)


def _value(value: Any, depth: int, visits: Iterator[int]) -> Any:
    if isinstance(value, dict | list | tuple) and depth >= 3:
        return "…"
    if isinstance(value, list | tuple):
        items = [_value(item, depth + 1, visits) for item, _ in zip(value[:_MAX_ITEMS], visits, strict=False)]
        return [*items, "…"] if len(value) > len(items) else items
    if isinstance(value, dict):
        pairs = zip(range(_MAX_ITEMS), value.items(), visits, strict=False)
        entries = {str(key): _value(item, depth + 1, visits) for _, (key, item), _ in pairs}
        value = json.dumps(entries, ensure_ascii=False)
    if isinstance(value, int) and abs(value) >= 2**63:
        value = hex(value) if abs(value) >= 2**256 else str(value)
    if value is None or isinstance(value, int | float):
        return value
    return encodable_text(str(value)[:_MAX_TEXT_LENGTH])
