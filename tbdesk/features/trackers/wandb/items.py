"""The items of a record. Old writers keep a dictionary in one item, and new ones have an item for each value in it."""

import json
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

MAX_NAME_SIZE = 1000
MAX_DEPTH = 50
NUMBER, OTHER = b"n", b"o"
"""The first byte of a cell's name, as in `Kernel.scan_wandb`."""
_STARTS_OF_A_NUMBER = tuple(bytes([byte]) for byte in b"-0123456789NI")

KeyPath = tuple[bytes, ...]


class RowContents(NamedTuple):
    cells: list[tuple[bytes, float]]
    media: dict[bytes, dict[bytes, Any]]
    """The fields of each value that has a `_type`, by its name. `decoded_field` reads them."""


class _Json(NamedTuple):
    """JSON that is parsed only if it is needed, such as the buckets of a histogram."""

    text: bytes


def path_of(item: Any) -> KeyPath:
    return tuple(item.path) or (item.key,)


def parse_json(text: bytes) -> Any:
    """Returns None for what is not JSON. Python's parser accepts the bare NaN and Infinity that W&B writes."""
    try:
        return json.loads(text.decode("utf-8", "backslashreplace"))
    except (ValueError, RecursionError):
        return None


def decoded_field(fields: dict[bytes, Any], name: bytes) -> Any:
    value = fields.get(name)
    return parse_json(value.text) if isinstance(value, _Json) else value


def contents_of(items: Iterable[Any]) -> RowContents:
    leaves = [leaf for item in items for leaf in _leaves(path_of(item)[:MAX_DEPTH], _value_of(item))]
    media: dict[KeyPath, dict[bytes, Any]] = {path[:-1]: {} for path, _ in leaves if path[1:][-1:] == (b"_type",)}
    cells = []
    for path, value in leaves:
        depth = next((depth for depth in range(1, len(path)) if path[:depth] in media), 0) if media else 0
        if depth == 0:
            cells.append((NUMBER + _name(path), value) if isinstance(value, float) else (OTHER + _name(path), 0.0))
        elif depth == len(path) - 1:
            media[path[:depth]][path[-1]] = value
    return RowContents(cells, {_name(path): fields for path, fields in media.items() if fields})


def _name(path: KeyPath) -> bytes:
    return b".".join(path)[:MAX_NAME_SIZE]


def _value_of(item: Any) -> Any:
    if text := item.json or item.typed_json:
        if text.startswith(_STARTS_OF_A_NUMBER):
            try:
                return float(text)
            except ValueError:
                return None
        return parse_json(text) if text.startswith(b"{") else _Json(text)
    match item.WhichOneof("typed"):
        case "integer":
            return float(item.integer)
        case "number":
            return item.number
        case "text":
            return item.text.decode("utf-8", "backslashreplace")
    return None


def _leaves(path: KeyPath, value: Any) -> Iterator[tuple[KeyPath, Any]]:
    if isinstance(value, dict) and len(path) < MAX_DEPTH:
        # Without this cut, a long key above many values would cost its length for each of them.
        path = path if len(_name(path)) < MAX_NAME_SIZE else (_name(path),)
        for key, inner in value.items():
            yield from _leaves((*path, key.encode("utf-8", "backslashreplace")), inner)
    elif type(value) is int:
        yield path, float(str(value))  # As text, a number beyond the range of floats becomes infinite.
    else:
        yield path, value
