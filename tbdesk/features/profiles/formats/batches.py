"""The two text files: lines of `type extra batch value [stamp]`."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk import kernel
from tbdesk.features.profiles.model import Batches
from tbdesk.formats.array_json import narrowed
from tbdesk.model.pausing import Pausable
from tbdesk.model.problem import Problem

_MAX_LISTED = 20
_SEPARATORS = bytes.maketrans(b",;|\"'", b"     ")
_ROW = re.compile(rb"^[ \t]*+[01](?:[ \t]++\d++){3,4}[ \t\r]*+$", re.MULTILINE)
_LOOSE_NUMBER = re.compile(rb"[-+]?\d{1,18}(?:\.0*)?")

Rows = NDArray[np.int64]


class _BatchLines(NamedTuple):
    """The columns of the lines of one kind."""

    extras: NDArray[Any]
    numbers: NDArray[Any]
    values: NDArray[Any]
    stamps: NDArray[Any] | None = None


def parse_batches(path: str, pieces: Iterator[bytes], problems: list[Problem]) -> Pausable[Batches | str]:
    """Returns the batches, or the reason why the file has none. The first piece shows how the file is written."""
    head = next(pieces, b"")
    pieces = chain([head], pieces)
    if any(bytes([mark]) in head for mark in b",;|\"'"):
        head, pieces = head.translate(_SEPARATORS), (piece.translate(_SEPARATORS) for piece in pieces)
    if not (first := _ROW.search(head)):
        return "has no line of four or five whole numbers" if any(piece.strip() for piece in pieces) else "is empty"
    parser = _RowParser(path, len(first[0].split()), problems)
    # For pipeline time, push time, batch time and depth: the pieces of each column but the type.
    stored: list[list[list[NDArray[Any]]]] = [[[] for _ in range(1, parser.columns)] for _ in range(4)]
    known = unknown = 0
    for text in _whole_lines(pieces):
        rows = yield from parser.parse(text)
        kinds = [(rows[:, 0] == 0) & (rows[:, 1] == extra) for extra in range(3)] + [rows[:, 0] == 1]
        for kind, columns in zip(kinds, stored, strict=True):
            for column, numbers in zip(columns, np.compress(kind, rows, axis=0).T[1:].copy(), strict=True):
                column.append(narrowed(numbers))
        count = sum(map(np.count_nonzero, kinds))
        known, unknown = known + count, unknown + len(rows) - count
    if parser.bad_lines > _MAX_LISTED:
        problems.append(Problem(path, f"{parser.bad_lines - _MAX_LISTED:,} more lines were skipped"))
    if unknown:
        problems.append(Problem(path, f"{unknown:,} lines have an unknown type, and were skipped"))
    if not known:
        return "has no line of a known type"
    groups = []
    while stored:
        groups.append(_BatchLines(*map(np.concatenate, stored.pop(0))))
        yield
    kernel.default().release_memory()  # The pieces are too small for the allocator to return them by itself.
    return (yield from _aligned(groups))


def _whole_lines(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """Cuts the text again, at line ends."""
    waiting: list[bytes] = []
    for piece in pieces:
        if end := piece.rfind(b"\n") + 1:
            yield b"".join([*waiting, piece[:end]])
            waiting = []
        waiting.append(piece[end:])
    yield b"".join(waiting)


class _RowParser:
    def __init__(self, path: str, columns: int, problems: list[Problem]) -> None:
        self._path, self.columns, self._problems = path, columns, problems
        self._offset = self._lines = self._last_stamp = self.bad_lines = 0

    def parse(self, text: bytes) -> Pausable[Rows]:
        """`text` continues the file, and ends at a line end or where the file does."""
        columns, view = self.columns, memoryview(text)
        rows = np.empty((min(text.count(b"\n"), len(text) // (2 * columns)) + 1, columns), np.int64)
        parse = kernel.default().parse_integers
        at = count = 0
        while at < len(text):
            taken, filled = parse(view[at:], columns, b"\n", rows[count:].data)
            self._lines += filled
            if not filled:
                taken = (text.find(b"\n", at) + 1 or len(text)) - at
                if row := self._loose_row(text[at : at + taken], self._offset + at):
                    rows[count], filled = row, 1
            at += taken
            count += filled
            if filled:
                self._last_stamp = int(rows[count - 1, -1])
            yield
        self._offset += len(text)
        return rows[:count]

    def _loose_row(self, line: bytes, offset: int) -> list[int] | None:
        """Reads a line that the kernel declines, or reports it."""
        self._lines += 1
        words, is_last = line.split(maxsplit=self.columns), not line.endswith(b"\n")
        if len(words) == self.columns and all(map(_LOOSE_NUMBER.fullmatch, words)):
            row = [int(word.partition(b".")[0]) for word in words]
            # A last line without a line end may have lost digits of its stamp, which is then far in the past.
            if not (is_last and self.columns == 5 and row[4] * 5 < self._last_stamp):
                return row
        if words:
            self.bad_lines += 1
            if self.bad_lines <= _MAX_LISTED:
                fault = "is cut off" if is_last else f"is not {self.columns} whole numbers"
                self._problems.append(Problem(self._path, f"line {self._lines:,} {fault}, and was skipped", offset))
        return None


def _aligned(groups: list[_BatchLines]) -> Pausable[Batches]:
    """`groups` has the lines of pipeline time, push time, batch time and depth. It is emptied, to free its memory."""
    size, positions = yield from _positions([group.numbers for group in groups])
    numbers = np.zeros(size, np.int64)
    stamps = None if groups[0].stamps is None else np.zeros(size, np.int64)
    for group, position in zip(groups, positions, strict=True):
        numbers[position] = group.numbers
        if stamps is not None and group.stamps is not None:
            stamps[position] = group.stamps
        yield
    sources = [*(group.values for group in groups), groups[-1].extras]
    groups.clear()
    columns: list[NDArray[np.float64] | None] = []
    for values, position in zip(sources, [*positions, positions[-1]], strict=True):
        column = None
        if len(values):
            column = np.full(size, np.nan)
            column[position] = values
        columns.append(column)
        yield
    return Batches(numbers, stamps, *columns)


def _positions(numbers: list[NDArray[Any]]) -> Pausable[tuple[int, list[slice | NDArray[np.intp]]]]:
    """Takes the batch numbers of each kind of line. Returns the count of batches, and each line's batch."""
    longest = max(numbers, key=len)
    if all(np.array_equal(group, longest[: len(group)]) for group in numbers):  # The last batch may lack lines.
        return len(longest), [slice(len(group)) for group in numbers]
    keys = []
    for group in numbers:
        # Batch numbers that start again, as when two runs share a file, belong to different batches.
        keys.append(np.cumsum(np.diff(group.astype(np.int64), prepend=-1) <= 0) * 2.0**32 + group)
        yield
    distinct = np.unique(np.concatenate(keys))
    return len(distinct), [distinct.searchsorted(key) for key in keys]
