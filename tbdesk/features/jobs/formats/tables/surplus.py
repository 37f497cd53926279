"""sacct quotes nothing, so a value with the delimiter in it adds fields. This module joins them again."""

import re
from collections.abc import Sequence

_RESOURCE = re.compile(r"([\w/:.-]+)=\S*")
_FREE_TEXT = (
    "jobname",
    "constraints",
    "comment",
    "nodelist",
    "partition",
    "submitline",
    "workdir",
    "allocgres",
    "flags",
)
_TIME = re.compile(r"\d{4}-\d\d-\d\d.*|\d{9,11}|Unknown|None|")
_PATTERNS = {"submit": _TIME, "start": _TIME, "end": _TIME, "state": re.compile(r"[A-Z_]+( by \d+)?\+?|")}


def rejoined(keys: Sequence[str], separator: str, row: list[str]) -> list[str]:
    """Joins the extra fields into the first free-text column for which the times and the state are then valid."""
    if separator == "," and any("tres" in key for key in keys):
        row = _with_whole_lists(row)
    if (extra := len(row) - len(keys)) <= 0:
        return row
    for index in (keys.index(key) for key in _FREE_TEXT if key in keys):
        joined = [*row[:index], separator.join(row[index : index + extra + 1]), *row[index + extra + 1 :]]
        if all(_PATTERNS[key].fullmatch(cell) for key, cell in zip(keys, joined, strict=True) if key in _PATTERNS):
            return joined
    return row


def _with_whole_lists(row: list[str]) -> list[str]:
    """A repeated resource begins the next column's list."""
    cells: list[str] = []
    seen: set[str] = set()
    for cell in row:
        match = _RESOURCE.fullmatch(cell)
        if match and seen and match[1] not in seen:
            cells[-1] += "," + cell
        else:
            cells.append(cell)
            seen = set()
        if match:
            seen.add(match[1])
    return cells
