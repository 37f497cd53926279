"""Finds the rows in JSON: in one object of JSON Lines, or in a whole file of rows or of lists."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from tbdesk.formats.configs.flattening import MAX_DEPTH
from tbdesk.model.pausing import Pausable
from tbdesk.model.text import encodable_text

JsonRow = dict[str, Any]
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"?|[\[\]{},]')
_MAX_PREFIX_LENGTH = 1000
_MAX_TEXT_LENGTH = 500
_DECODER = json.JSONDecoder(parse_int=lambda digits: int(digits) if len(digits) < 20 else float(digits))
_KEY_NAME = "key"


class DocumentTable(NamedTuple):
    rows: Sequence[Any]
    left_out: tuple[str, ...] = ()
    """The keys of the file that are not part of the rows."""
    is_ragged: bool = False
    """The lists differ in length, so the values of one row need not belong to the same step."""


def decoded(text: str) -> Any:
    """Raises ValueError or RecursionError."""
    return _DECODER.decode(text)


def row_in(line: str) -> JsonRow | None:
    """Returns None unless the line is one object. Some scripts put a comma after each."""
    try:
        row = decoded(line.rstrip(", \t\r"))
    except (ValueError, RecursionError):
        return None
    return row if isinstance(row, dict) else None


def flat_row(row: JsonRow) -> JsonRow:
    """Joins nested keys with slashes."""
    return dict(_leaves(row, "", 0)) if dict in map(type, row.values()) else row


def _leaves(row: JsonRow, prefix: str, depth: int) -> Iterator[tuple[str, Any]]:
    for key, value in row.items():
        if isinstance(value, dict) and depth < MAX_DEPTH:
            yield from _leaves(value, f"{prefix}{key}/"[:_MAX_PREFIX_LENGTH], depth + 1)
        else:
            yield prefix + key, value


def value_text(value: Any) -> str:
    """Returns the cell that a CSV would have."""
    if isinstance(value, list):
        return f"[{value[0]}]" if len(value) == 1 and isinstance(value[0], int | float) else "[…]"
    if isinstance(value, dict):
        return "{…}"
    return "" if value is None else encodable_text(str(value)[:_MAX_TEXT_LENGTH]).strip()


def text_row(row: JsonRow) -> dict[str, str]:
    return {name: value_text(value) for name, value in row.items()}


def whole_part(text: str) -> Pausable[Any]:
    """Returns what the start of a JSON file holds, without the row in which the text ends. None if it holds nothing."""
    closers = closers_at_end = ""
    end = 0
    for count, token in enumerate(_TOKEN.finditer(text)):
        if not count % 10_000:
            yield
        mark = token[0]
        if mark in ("[", "{"):
            closers = ("]" if mark == "[" else "}") + closers
            if len(closers) > MAX_DEPTH:
                break
        elif mark in ("]", "}", ","):
            if mark != ",":
                closers = closers[1:]
            if "}]" not in closers:  # An object in a list is a row.
                end, closers_at_end = token.start() if mark == "," else token.end(), closers
            if not closers:
                break
    try:
        return decoded(text[:end] + closers_at_end)
    except (ValueError, RecursionError):
        return None


def table_in(document: Any) -> DocumentTable | None:
    if isinstance(document, list):
        return DocumentTable(document) if _are_rows(document) else None
    if not isinstance(document, dict) or not document:
        return None
    if all(isinstance(value, dict) for value in document.values()) and (table := _keyed_by_number(document)):
        return table
    fields = flat_row(document)
    row_lists = [name for name, value in fields.items() if isinstance(value, list) and _are_rows(value)]
    lists = {name: value for name, value in fields.items() if isinstance(value, list) and _are_cells(value)}
    longest = max([*row_lists, *lists], key=lambda name: len(fields[name]), default=None)
    if longest is None:
        return None
    if longest in row_lists:
        return DocumentTable(fields[longest], tuple(name for name in fields if name != longest))
    rows: list[JsonRow] = [{} for _ in lists[longest]]
    for name, values in lists.items():
        for row, value in zip(rows, values, strict=False):
            row[name] = value
    is_ragged = len(set(map(len, lists.values()))) > 1
    return DocumentTable(rows, tuple(name for name in fields if name not in lists), is_ragged)


def _are_rows(values: list[Any]) -> bool:
    return any(isinstance(value, dict) for value in values[:3])


def _are_cells(values: list[Any]) -> bool:
    return bool(values) and not _are_rows(values) and value_text(values[0]) != "[…]"


def _keyed_by_number(document: dict[str, JsonRow]) -> DocumentTable | None:
    """Reads `{"1": {"loss": 0.5}}`, and `{"loss": {"1": 0.5}}`, which is what pandas writes by default."""
    if all(map(_is_row_key, document)):
        return DocumentTable([{_KEY_NAME: int(key), **row} for key, row in document.items()])
    if not all(column and all(map(_is_row_key, column)) for column in document.values()):
        return None
    rows: dict[int, JsonRow] = {}
    for name, column in document.items():
        for key, value in column.items():
            rows.setdefault(int(key), {_KEY_NAME: int(key)})[name] = value
    return DocumentTable([rows[key] for key in sorted(rows)])


def _is_row_key(key: str) -> bool:
    return key.isascii() and key.isdigit() and len(key) < 19
