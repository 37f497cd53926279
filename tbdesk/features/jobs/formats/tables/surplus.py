"""sacct quotes nothing, so a value with the delimiter in it adds fields. This puts them together again."""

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
_SHAPES = {"submit": _TIME, "start": _TIME, "end": _TIME, "state": re.compile(r"[A-Z_]+( by \d+)?\+?|")}


def rejoined(keys: Sequence[str], separator: str, row: list[str]) -> list[str]:
    """The surplus goes to the first column of free text with which the times and the state fall into place."""
    if separator == "," and any("tres" in key for key in keys):
        row = _with_whole_lists(row)
    if (extra := len(row) - len(keys)) <= 0:
        return row
    for place in (keys.index(key) for key in _FREE_TEXT if key in keys):
        own = [*row[:place], separator.join(row[place : place + extra + 1]), *row[place + extra + 1 :]]
        if all(_SHAPES[key].fullmatch(cell) for key, cell in zip(keys, own, strict=True) if key in _SHAPES):
            return own
    return row


def _with_whole_lists(row: list[str]) -> list[str]:
    """A resource that comes again begins the next column's list."""
    cells, seen = list[str](), set[str]()
    for cell in row:
        match = _RESOURCE.fullmatch(cell)
        if match and seen and match[1] not in seen:
            cells[-1] += "," + cell
        else:
            cells.append(cell)
            seen = set()
        seen.update([match[1]] if match else [])
    return cells
