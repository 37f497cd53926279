"""Splits, searches and compares logged text. Do not call these functions on the GUI thread."""

import difflib
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

from numpy.typing import NDArray

from tbdesk.formats.events.media import tensor_at
from tbdesk.model.media import MediaError
from tbdesk.runs.tracks import Track

MAX_COMPARED_LINES = 3000
MAX_HITS = 500
T = TypeVar("T")


class Hit(NamedTuple):
    step: int
    context: str


def as_rows(array: NDArray[Any]) -> list[list[str]]:
    """A single text becomes one cell, a list becomes a column, and further dimensions add rows."""
    width = array.shape[-1] if array.ndim > 1 else 1
    return [list(map(str, row)) for row in array.reshape(-1, width)] if array.size else []


def plain_text(array: NDArray[Any]) -> str:
    return "\n".join("\t".join(row) for row in as_rows(array))


def search(tracks: Iterable[tuple[T, Track]], query: str, should_stop: Callable[[], bool]) -> Iterator[tuple[T, Hit]]:
    """Searches the text of every step, ignoring case."""
    for owner, track in tracks:
        for point in track.points():
            if should_stop():
                return
            with suppress(MediaError):
                text = plain_text(tensor_at(point).array)
                if match := re.search(re.escape(query), text, re.IGNORECASE):
                    yield owner, Hit(point.step, " ".join(text[max(0, match.start() - 16) : match.end() + 60].split()))


def difference(before: str, after: str) -> list[tuple[str, str]]:
    """Returns pairs of a sign and a line. The sign is `-`, `+`, a space for context, or `@` for a remark."""
    old, new = before.splitlines(), after.splitlines()
    changes = (n for n, (old_line, new_line) in enumerate(zip(old, new, strict=False)) if old_line != new_line)
    first_change = next(changes, min(len(old), len(new)))
    start = max(0, first_change - 3)
    part = slice(start, start + MAX_COMPARED_LINES)
    lines = [
        (line[0], "…" if line[0] == "@" else line[1:])
        for line in list(difflib.unified_diff(old[part], new[part], lineterm=""))[3:]
    ]
    if max(len(old), len(new)) > start + MAX_COMPARED_LINES and old != new:
        lines.append(("@", f"Only {MAX_COMPARED_LINES:,} lines were compared, starting at the first difference."))
    return lines or [("@", "The two texts are the same.")]
