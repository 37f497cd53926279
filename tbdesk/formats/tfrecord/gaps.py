"""The parts of a file that have no valid record, and their messages."""

import re
from enum import Enum, auto
from typing import Any, NamedTuple

from tbdesk.model.problem import Problem
from tbdesk.model.text import counted
from tbdesk.storage.window import FileWindow

MAX_LISTED = 100
_EDGE_SIZE = 16
_MAX_WATCHED_WHOLE = 512
_ZEROS = re.compile(b"\0" * 64 + b"+")
_OTHER_FORMATS = {
    b"\x1f\x8b": "it is compressed with gzip; unpack it first",
    b"PK\x03\x04": "it is a zip archive; unpack it first",
    b"version https://": "it is a Git LFS pointer; fetch the real file with `git lfs pull`",
}


class GapCause(Enum):
    HEADER = auto()
    PAYLOAD = auto()
    TORN = auto()
    """The record is incomplete. At the end of a file this is not damage: the rest is still to be written."""


class Gap(NamedTuple):
    start: int
    end: int
    cause: GapCause
    watched: tuple[int, ...]
    """Offsets inside the gap where data may still arrive."""
    edges: bytes
    """The bytes at the gap's start, watched offsets and end. A change in them shows that the gap was overwritten."""

    def is_overwritten(self, window: FileWindow) -> bool:
        return make_gap(window, self.start, self.end, self.cause, self.watched) != self

    def problem(self, path: str, file_size: int) -> Problem:
        place = f"at byte {self.start:,}"
        size = counted(self.end - self.start, "byte")
        if not any(self.edges):
            message = f"a hole of zeros {place}, {size} long; whatever was written there is missing"
        elif self.cause is GapCause.PAYLOAD:
            message = f"the record {place} fails its checksum; {size} skipped"
        elif self.cause is GapCause.TORN:
            message = f"the record {place} was cut short; {size} skipped"
        elif self.start == 0 and self.end == file_size:
            hints = (hint for magic, hint in _OTHER_FORMATS.items() if self.edges.startswith(magic))
            message = f"no record in its {size}: {next(hints, 'it is in another format, or completely damaged')}"
        else:
            message = f"no valid record header {place}; {size} skipped"
        return Problem(path, message, self.start)


def make_gap(window: FileWindow, start: int, end: int, cause: GapCause, watched: tuple[int, ...]) -> Gap:
    if end - start <= _MAX_WATCHED_WHOLE:
        return Gap(start, end, cause, watched, window.peek(start, end - start))
    places = (start, *(place for place in watched if place + _EDGE_SIZE <= end), end - _EDGE_SIZE)
    return Gap(start, end, cause, watched, b"".join(window.peek(place, _EDGE_SIZE) for place in places))


def places_to_watch(record: memoryview, start: int) -> tuple[int, ...]:
    """A hole that begins in a record either covers the record's end, or is probably its longest run of zeros."""
    longest = max(_ZEROS.finditer(record), key=lambda run: run.end() - run.start(), default=None)
    near_end = start + len(record) - _EDGE_SIZE
    if not longest:
        return (near_end,)
    return near_end, start + (longest.start() + longest.end()) // 2


class Gaps:
    """The gaps that have valid records after them. Only the first MAX_LISTED are kept."""

    def __init__(self) -> None:
        self.listed: list[Gap] = []
        self._unlisted = self._unlisted_bytes = 0

    def add(self, window: FileWindow, start: int, end: int, cause: GapCause, watched: tuple[int, ...]) -> None:
        if self.listed and self.listed[-1].end == start:
            start, _, cause, watched, _ = self.listed.pop()
        if len(self.listed) < MAX_LISTED:
            self.listed.append(make_gap(window, start, end, cause, watched))
        else:
            self._unlisted += 1
            self._unlisted_bytes += end - start

    def checkpoint(self) -> tuple[Any, ...]:
        listed = [(gap.start, gap.end, gap.cause.name, gap.watched, gap.edges) for gap in self.listed]
        return listed, self._unlisted, self._unlisted_bytes

    @classmethod
    def restored(cls, checkpoint: tuple[Any, ...]) -> "Gaps":
        gaps = cls()
        listed, gaps._unlisted, gaps._unlisted_bytes = checkpoint
        gaps.listed = [Gap(start, end, GapCause[cause], *rest) for start, end, cause, *rest in listed]
        return gaps

    def overwritten(self, window: FileWindow) -> bool:
        return any(gap.is_overwritten(window) for gap in self.listed)

    def problems(self, path: str, file_size: int) -> list[Problem]:
        problems = [gap.problem(path, file_size) for gap in self.listed]
        if self._unlisted:
            places = counted(self._unlisted, "more damaged place")
            after = self.listed[-1].end
            problems.append(
                Problem(path, f"{places} after byte {after:,}; {self._unlisted_bytes:,} bytes skipped", after)
            )
        return problems
