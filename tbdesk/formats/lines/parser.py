"""What a line-oriented format must provide."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from tbdesk.formats.text import lines_as_utf8

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from tbdesk.model.answers import Answers

_MIN_SIZE_FOR_NUMPY = 256 << 10  # NumPy counts four times as fast, but small files are not worth its import.

Columns = dict[str, "NDArray[Any]"]
_MAX_QUOTE_LENGTH = 40


class Head(NamedTuple):
    """The start of a file, by which its format is recognised."""

    path: str
    text: str
    """Lines end in LF. The last line is whole, unless the file ends there."""
    is_alone: bool
    """The file was opened by itself, so the user takes it for a log."""
    answers: Callable[[], Answers]

    def lines(self, limit: int) -> list[str]:
        return self.text.split("\n", limit)[:limit]


def count_line_ends(data: bytes) -> int:
    if len(data) < _MIN_SIZE_FOR_NUMPY:
        return data.count(b"\n")
    import numpy as np

    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))


class Lines:
    """Some lines of a file as UTF-8, each ending in LF."""

    def __init__(self, data: bytes, first: int, may_be_cut: bool = False, may_put_back: bool = False) -> None:
        self.data = lines_as_utf8(data)
        self.first = first
        """The number of the first line, counting from 1."""
        self.count = count_line_ends(data)
        self.cut = first + self.count - 1 if may_be_cut else None
        """The number of the last line, if it has no line end in the file and so may be half written."""
        self.faults: list[tuple[int, str]] = []
        """Each has a line number and the rest of a sentence that begins with "line N"."""
        self.may_put_back = may_put_back
        self.put_back_count = 0

    @cached_property
    def text(self) -> str:
        text = self.data.decode(errors="replace")
        return text.replace("\r\n", "\n") if "\r" in text else text

    def put_back(self, count: int) -> None:
        """Removes the last lines, which will come again with the lines that follow. Only if `may_put_back` is true."""
        self.data = without_last_lines(self.data, count)
        self.count -= count
        self.put_back_count += count
        self.__dict__.pop("text", None)

    def skip(self, number: int, cause: str) -> None:
        if number == self.cut:
            cause = "is cut off"
        self.faults.append((number, f"{cause}, and was skipped"))


class StartOver(Exception):
    """The parser has learnt something that changes how the earlier lines must be read."""


class LineParser(Protocol):
    """A last line without a line end is parsed again when it has grown, so `parse` must keep no rows."""

    def parse(self, lines: Lines) -> Columns:
        """Returns columns with the same keys every time."""

    def build(self, columns: Columns, problems: list[str]) -> Any:
        """Returns the contents, given all the columns so far. Adds problems of the whole file to `problems`."""


def without_last_lines(data: bytes, count: int) -> bytes:
    """`data` ends in LF."""
    end = len(data)
    for _ in range(count):
        end = data.rfind(b"\n", 0, end - 1) + 1
    return data[:end]


def quoted(cell: str) -> str:
    return f"“{cell[:_MAX_QUOTE_LENGTH]}…”" if len(cell) > _MAX_QUOTE_LENGTH else f"“{cell}”"
