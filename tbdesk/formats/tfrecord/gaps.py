"""Stretches of a file that hold no sound record, and how they are told to the user."""

from enum import Enum, auto
from typing import NamedTuple

from tbdesk.model.problem import Problem
from tbdesk.model.text import counted
from tbdesk.storage.window import Window

MAX_LISTED = 100
_EDGE = 16
_OTHER_FORMATS = {
    b"\x1f\x8b": "it is compressed with gzip; unpack it first",
    b"PK\x03\x04": "it is a zip archive; unpack it first",
    b"version https://": "it is a Git LFS pointer; fetch the real file with `git lfs pull`",
}


class Cause(Enum):
    HEADER = auto()
    PAYLOAD = auto()
    TORN = auto()
    """The record stops short. At the end of a file that is no damage: the rest is still to be written."""


class Gap(NamedTuple):
    start: int
    end: int
    cause: Cause
    edges: bytes
    """Its first and last bytes, by which to notice that it has been overwritten."""

    def problem(self, path: str, file_size: int) -> Problem:
        place, size = f"at byte {self.start:,}", counted(self.end - self.start, "byte")
        if not any(self.edges):
            message = f"a hole of zeros {place}, {size} long; whatever was written there is missing"
        elif self.cause is Cause.PAYLOAD:
            message = f"the record {place} fails its checksum; {size} skipped"
        elif self.cause is Cause.TORN:
            message = f"the record {place} was cut short; {size} skipped"
        elif self.start == 0 and self.end == file_size:
            known = (hint for magic, hint in _OTHER_FORMATS.items() if self.edges.startswith(magic))
            message = f"no record in its {size}: {next(known, 'it is in another format, or wholly damaged')}"
        else:
            message = f"no valid record header {place}; {size} skipped"
        return Problem(path, message, self.start)


def edges(window: Window, start: int, end: int) -> bytes:
    count = min(_EDGE, end - start)
    return window.peek(start, count) + window.peek(end - count, count)


class Gaps:
    """The gaps that have sound records after them. Only the first MAX_LISTED are kept."""

    def __init__(self) -> None:
        self.listed: list[Gap] = []
        self._unlisted = self._unlisted_bytes = 0

    def add(self, window: Window, start: int, end: int, cause: Cause) -> None:
        if self.listed and self.listed[-1].end == start:
            start, _, cause, _ = self.listed.pop()
        if len(self.listed) < MAX_LISTED:
            self.listed.append(Gap(start, end, cause, edges(window, start, end)))
        else:
            self._unlisted += 1
            self._unlisted_bytes += end - start

    def overwritten(self, window: Window) -> bool:
        return any(edges(window, gap.start, gap.end) != gap.edges for gap in self.listed)

    def problems(self, path: str, file_size: int) -> list[Problem]:
        problems = [gap.problem(path, file_size) for gap in self.listed]
        if self._unlisted:
            places, after = counted(self._unlisted, "more damaged place"), self.listed[-1].end
            problems.append(
                Problem(path, f"{places} after byte {after:,}; {self._unlisted_bytes:,} bytes skipped", after)
            )
        return problems
