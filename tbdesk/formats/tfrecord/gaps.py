"""Stretches of a file that hold no sound record, and how they are told to the user."""

import re
from enum import Enum, auto
from typing import NamedTuple

from tbdesk.model.problem import Problem
from tbdesk.model.text import counted
from tbdesk.storage.window import FileWindow

MAX_LISTED = 100
_EDGE = 16
_WATCHED_WHOLE = 512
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
    """The record stops short. At the end of a file that is no damage: the rest is still to be written."""


class Gap(NamedTuple):
    start: int
    end: int
    cause: GapCause
    watched: tuple[int, ...]
    """Places inside it where data may be yet to arrive."""
    edges: bytes
    """The bytes at its start, at those places and at its end, by which to notice that it has been overwritten."""

    def is_overwritten(self, window: FileWindow) -> bool:
        return make_gap(window, self.start, self.end, self.cause, self.watched) != self

    def problem(self, path: str, file_size: int) -> Problem:
        place, size = f"at byte {self.start:,}", counted(self.end - self.start, "byte")
        if not any(self.edges):
            message = f"a hole of zeros {place}, {size} long; whatever was written there is missing"
        elif self.cause is GapCause.PAYLOAD:
            message = f"the record {place} fails its checksum; {size} skipped"
        elif self.cause is GapCause.TORN:
            message = f"the record {place} was cut short; {size} skipped"
        elif self.start == 0 and self.end == file_size:
            known = (hint for magic, hint in _OTHER_FORMATS.items() if self.edges.startswith(magic))
            message = f"no record in its {size}: {next(known, 'it is in another format, or wholly damaged')}"
        else:
            message = f"no valid record header {place}; {size} skipped"
        return Problem(path, message, self.start)


def make_gap(window: FileWindow, start: int, end: int, cause: GapCause, watched: tuple[int, ...]) -> Gap:
    if end - start <= _WATCHED_WHOLE:
        return Gap(start, end, cause, watched, window.peek(start, end - start))
    places = (start, *(place for place in watched if place + _EDGE <= end), end - _EDGE)
    return Gap(start, end, cause, watched, b"".join(window.peek(place, _EDGE) for place in places))


def places_to_watch(record: memoryview, start: int) -> tuple[int, ...]:
    """A hole that begins in a record either takes its end too, or is likely to be its longest run of zeros."""
    longest = max(_ZEROS.finditer(record), key=lambda run: run.end() - run.start(), default=None)
    return (start + len(record) - _EDGE, *([start + (longest.start() + longest.end()) // 2] if longest else []))


class Gaps:
    """The gaps that have sound records after them. Only the first MAX_LISTED are kept."""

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

    def overwritten(self, window: FileWindow) -> bool:
        return any(gap.is_overwritten(window) for gap in self.listed)

    def problems(self, path: str, file_size: int) -> list[Problem]:
        problems = [gap.problem(path, file_size) for gap in self.listed]
        if self._unlisted:
            places, after = counted(self._unlisted, "more damaged place"), self.listed[-1].end
            problems.append(
                Problem(path, f"{places} after byte {after:,}; {self._unlisted_bytes:,} bytes skipped", after)
            )
        return problems
