"""Logged text: as lines, searched, and compared. None of it is for the GUI thread."""

import difflib
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

from numpy.typing import NDArray

from tbdesk.features.media.analysis.tracks import Track
from tbdesk.formats.events.media import tensor_at
from tbdesk.model.media import MediaError

MOST_COMPARED, MOST_HITS = 3000, 500
T = TypeVar("T")


class Hit(NamedTuple):
    step: int
    context: str


def as_rows(array: NDArray[Any]) -> list[list[str]]:
    """One text is one cell, a list is a column, and further dimensions add rows."""
    width = array.shape[-1] if array.ndim > 1 else 1
    return [list(map(str, row)) for row in array.reshape(-1, width)] if array.size else []


def plain_text(array: NDArray[Any]) -> str:
    return "\n".join("\t".join(row) for row in as_rows(array))


def search(tracks: Iterable[tuple[T, Track]], wanted: str, stopped: Callable[[], bool]) -> Iterator[tuple[T, Hit]]:
    """At every step, in any case."""
    for owner, track in tracks:
        for point in track.points():
            if stopped():
                return
            with suppress(MediaError):
                if match := re.search(re.escape(wanted), text := plain_text(tensor_at(point).array), re.IGNORECASE):
                    yield owner, Hit(point.step, " ".join(text[max(0, match.start() - 16) : match.end() + 60].split()))


def difference(before: str, after: str) -> list[tuple[str, str]]:
    """Lines, each after `-`, `+`, a blank for context, or `@` for a remark."""
    old, new = before.splitlines(), after.splitlines()
    same = next(
        (n for n, (one, other) in enumerate(zip(old, new, strict=False)) if one != other), min(len(old), len(new))
    )
    start = max(0, same - 3)
    part = slice(start, start + MOST_COMPARED)
    lines = [
        (line[0], "…" if line[0] == "@" else line[1:])
        for line in list(difflib.unified_diff(old[part], new[part], lineterm=""))[3:]
    ]
    if max(len(old), len(new)) > start + MOST_COMPARED and old != new:
        lines.append(("@", f"Only {MOST_COMPARED:,} lines from the first difference on were compared."))
    return lines or [("@", "They are the same.")]
