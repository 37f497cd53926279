"""What a line-oriented format must provide."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from tbdesk.formats.text import lines_as_utf8

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from tbdesk.model.answers import Answers

Columns = dict[str, "NDArray[Any]"]
_LONGEST_QUOTE = 40


class Head(NamedTuple):
    """The start of a file, to recognise it by."""

    path: str
    text: str
    """With LF line ends. Its last line is whole, unless the file ends there."""
    is_alone: bool
    """It was opened by itself, so it is meant to be a log."""
    answers: Callable[[], Answers]

    def lines(self, most: int) -> list[str]:
        return self.text.split("\n", most)[:most]


class Lines:
    """Some lines of a file as UTF-8, each ending in LF."""

    def __init__(self, data: bytes, first: int, may_be_cut: bool = False) -> None:
        self.data = lines_as_utf8(data)
        self.first = first
        """The first one's number, from 1."""
        self.count = data.count(b"\n")
        self.cut = first + self.count - 1 if may_be_cut else None
        """The number of the last line, if it has no end in the file, and so may be half written."""
        self.faults: list[tuple[int, str]] = []

    @cached_property
    def text(self) -> str:
        text = self.data.decode(errors="replace")
        return text.replace("\r\n", "\n") if "\r" in text else text

    def skip(self, number: int, cause: str) -> None:
        self.faults.append((number, f"{'is cut off' if number == self.cut else cause}, and was skipped"))


class StartOver(Exception):
    """The parser has learnt something that bears on the lines before."""


class LineParser(Protocol):
    """A file's unended last line is parsed again when it has grown, so `parse` must keep no rows."""

    def parse(self, lines: Lines) -> Columns:
        """The same keys every time."""

    def build(self, columns: Columns, troubles: list[str]) -> Any:
        """The contents, from all the columns so far. `troubles` takes what is wrong with the file as a whole."""


def quoted(cell: str) -> str:
    return f"“{cell[:_LONGEST_QUOTE]}{'…' * (len(cell) > _LONGEST_QUOTE)}”"
