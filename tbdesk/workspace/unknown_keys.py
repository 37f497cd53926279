"""Keeps the keys of a workspace that this version does not know, so that saving it again loses nothing.

Such keys come from a later version, or from a feature that is not installed. They may be at any depth.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple


class ListItem(NamedTuple):
    """Finds an object in a list again after the list has changed: by its name, or else by all of its known keys."""

    identity: Any


class UnknownKey(NamedTuple):
    path: tuple[str | ListItem, ...]
    """The path to the object that holds the key."""
    key: str
    value: Any


UnknownKeys = tuple[UnknownKey, ...]


def find_unknown(stored: Any, known: Any, path: tuple[str | ListItem, ...] = ()) -> Iterator[UnknownKey]:
    """`known` is what would be written for the file that held `stored`."""
    if isinstance(stored, dict) and isinstance(known, dict):
        for key, value in stored.items():
            if key in known:
                yield from find_unknown(value, known[key], (*path, key))
            else:
                yield UnknownKey(path, key, value)
    elif isinstance(stored, list) and isinstance(known, list | tuple):
        for stored_item, known_item in zip(stored, known, strict=False):
            if isinstance(known_item, dict):
                yield from find_unknown(stored_item, known_item, (*path, ListItem(_identity(known_item))))


def put_back(unknown: UnknownKeys, document: dict[str, Any]) -> None:
    """A key is dropped only if the user has removed what it belonged to, such as a chart."""
    # All places are found first, since adding a key changes the identity of a list item.
    holders = [_find(document, entry.path) for entry in unknown]
    for holder, entry in zip(holders, unknown, strict=True):
        if isinstance(holder, dict):
            holder.setdefault(entry.key, entry.value)


def _identity(item: dict[str, Any]) -> Any:
    return item.get("name", item)


def _find(document: Any, path: tuple[str | ListItem, ...]) -> Any:
    place = document
    for step in path:
        if isinstance(step, ListItem) and isinstance(place, list | tuple):
            place = next((item for item in place if _identity(item) == step.identity), None)
        elif isinstance(step, str) and isinstance(place, dict):
            place = place.setdefault(step, {})  # An object whose known keys all have defaults may have been left out.
        else:
            return None
    return place
