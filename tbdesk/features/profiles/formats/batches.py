"""The two text files: lines of `type extra batch value [stamp]`."""

import re

import numpy as np
from numpy.typing import NDArray

from tbdesk import kernel
from tbdesk.features.profiles.model import Batches
from tbdesk.model.pausing import Pausable
from tbdesk.model.problem import Problem

_PIECE = 1 << 20
_MAX_LISTED = 20
_SEPARATORS = bytes.maketrans(b",;|\"'", b"     ")
_ROW = re.compile(rb"^[ \t]*+[01](?:[ \t]++\d++){3,4}[ \t\r]*+$", re.MULTILINE)
_LOOSE_NUMBER = re.compile(rb"[-+]?\d{1,18}(?:\.0*)?")

Rows = NDArray[np.int64]


def parse_batches(path: str, data: bytes, problems: list[Problem]) -> Pausable[Batches | str]:
    """Returns the batches, or the reason why the file has none."""
    if any(bytes([mark]) in data[:_PIECE] for mark in b",;|\"'"):
        data = data.translate(_SEPARATORS)
    if not (first := _ROW.search(data, 0, _PIECE)):
        return "has no line of four or five whole numbers" if data.strip() else "is empty"
    rows = yield from _rows(path, data, len(first[0].split()), problems)
    kinds = [(rows[:, 0] == 0) & (rows[:, 1] == extra) for extra in range(3)] + [rows[:, 0] == 1]
    if unknown := len(rows) - sum(map(np.count_nonzero, kinds)):
        problems.append(Problem(path, f"{unknown:,} lines have an unknown type, and were skipped"))
    groups = []
    for kind in kinds:
        groups.append(np.compress(kind, rows, axis=0))
        yield
    return _aligned(groups) if unknown < len(rows) else "has no line of a known type"


def _rows(path: str, data: bytes, columns: int, problems: list[Problem]) -> Pausable[Rows]:
    max_rows = 1
    for start in range(0, len(data), _PIECE):
        max_rows += data.count(b"\n", start, start + _PIECE)
        yield
    rows = np.empty((min(max_rows, len(data) // (2 * columns) + 1), columns), np.int64)
    view = memoryview(data)
    parse = kernel.default().parse_integers
    at = count = lines = bad_lines = 0
    while at < len(data):
        taken, filled = parse(view[at : at + _PIECE], columns, b"\n", rows[count:].data)
        at += taken
        count += filled
        lines += filled
        if not filled:
            end = data.find(b"\n", at)
            words = data[at : len(data) if end < 0 else end].split(maxsplit=columns)
            is_row = len(words) == columns and all(map(_LOOSE_NUMBER.fullmatch, words))
            lines += 1
            if is_row:
                rows[count] = [int(word.partition(b".")[0]) for word in words]
                # A last line without a line end may have lost digits of its stamp, which is then far in the past.
                is_row = not (end < 0 and count and columns == 5 and rows[count, 4] * 5 < rows[count - 1, 4])
            if is_row:
                count += 1
            elif words:
                bad_lines += 1
                if bad_lines <= _MAX_LISTED:
                    fault = "is cut off" if end < 0 else f"is not {columns} whole numbers"
                    problems.append(Problem(path, f"line {lines:,} {fault}, and was skipped", at))
            at = len(data) if end < 0 else end + 1
        yield
    if bad_lines > _MAX_LISTED:
        problems.append(Problem(path, f"{bad_lines - _MAX_LISTED:,} more lines were skipped"))
    return rows[:count]


def _aligned(groups: list[Rows]) -> Batches:
    """`groups` has the rows of pipeline time, push time, batch time and depth."""
    present = [group for group in groups if len(group)]
    if all(np.array_equal(group[:, 2], present[0][:, 2]) for group in present):
        size = len(present[0])
        positions: list[slice | NDArray[np.intp]] = [slice(None)] * len(groups)
    else:
        # Batch numbers that start again, as when two runs share a file, belong to different batches.
        keys = [np.cumsum(np.diff(group[:, 2], prepend=-1) <= 0) * 2.0**32 + group[:, 2] for group in groups]
        distinct = np.unique(np.concatenate(keys))
        size = len(distinct)
        positions = [distinct.searchsorted(key) for key in keys]

    def column(group: int, field: int) -> NDArray[np.float64] | None:
        if not len(groups[group]):
            return None
        values = np.full(size, np.nan)
        values[positions[group]] = groups[group][:, field]
        return values

    shared = np.zeros((present[0].shape[1] - 3, size), np.int64)  # The numbers, and the stamps if there are any.
    for group, position in zip(groups, positions, strict=True):
        if len(group):
            shared[:, position] = group[:, 2::2].T
    stamps = shared[1] if len(shared) > 1 else None
    return Batches(shared[0], stamps, column(0, 3), column(1, 3), column(2, 3), column(3, 3), column(3, 1))
