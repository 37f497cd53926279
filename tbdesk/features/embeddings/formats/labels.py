"""The labels of points: the projector's metadata, a CSV file or a `.npy` file."""

import csv
import math
import re
from itertools import islice
from typing import NamedTuple

import numpy as np

from tbdesk.features.embeddings.formats.binary_vectors import npy_header
from tbdesk.features.embeddings.formats.pieces import bytes_at, line_pieces, lines_of
from tbdesk.features.embeddings.model import MAX_POINTS, EmbeddingError, StoredFile
from tbdesk.model.pausing import Pausable
from tbdesk.model.text import counted, decoded, encodable_text, unique_name
from tbdesk.storage import headroom

_MAX_SIZE = 512 << 20
_MAX_COLUMNS = 1000
_MAX_CELLS = 50_000_000
_BYTES_PER_CELL = 70
_ROWS_AT_ONCE = 5000
_CHECKED_LINES = 30
_USUAL_HEADERS = {"label", "labels", "name", "word", "token", "class", "category", "text", "id", "target"}

Labels = dict[str, list[str]]
"""Each column has a text for every point."""


class LabelFile(NamedTuple):
    columns: Labels
    problems: list[str]
    notes: list[str]


def read_labels(file: StoredFile, points: int) -> Pausable[LabelFile]:
    """Raises EmbeddingError or OSError."""
    if file.status.size > _MAX_SIZE:
        raise EmbeddingError(f"is larger than {_MAX_SIZE >> 20} MiB, which is the limit for labels")
    result = LabelFile({}, [], [])
    if file.path.lower().endswith(".npy"):
        result.columns["label"] = yield from _npy_labels(file)
    else:
        yield from _text_labels(file.path, points, result)
    count = max(map(len, result.columns.values()), default=0)
    if count != points:
        outcome = "the other points have none" if count < points else "the other labels are left out"
        result.problems.append(f"has {counted(count, 'label')} for {counted(points, 'point')}; {outcome}")
    for column in result.columns.values():
        del column[points:]
        column += [""] * (points - len(column))
    return result


def _npy_labels(file: StoredFile) -> Pausable[list[str]]:
    shape, _, dtype, offset = npy_header(file.path)
    if not shape or shape[0] < 0 or math.prod(shape[1:]) != 1 or dtype.kind not in "fiubSU" or not dtype.itemsize:
        raise EmbeddingError("is not a list of labels")
    count = min(shape[0], (file.status.size - offset) // dtype.itemsize, MAX_POINTS + 1)
    labels: list[str] = []
    for start in range(0, count, _ROWS_AT_ONCE):
        data = bytes_at(file.path, offset + start * dtype.itemsize, min(_ROWS_AT_ONCE, count - start) * dtype.itemsize)
        values = np.frombuffer(data, dtype, len(data) // dtype.itemsize)
        if dtype.kind == "U":  # NumPy fails on a damaged character.
            encoding = "utf-32-be" if dtype.byteorder == ">" else "utf-32-le"
            cells = values.view(f"V{dtype.itemsize}").tolist()
            labels += [cell.decode(encoding, "replace").rstrip("\0") for cell in cells]
        else:
            labels += [decoded(value) if dtype.kind == "S" else encodable_text(str(value)) for value in values]
        yield
    return labels


def _text_labels(path: str, points: int, result: LabelFile) -> Pausable[None]:
    lines: list[str] = []
    for piece in line_pieces(path):
        lines += lines_of(piece)
        if len(lines) > 2 * MAX_POINTS:
            raise EmbeddingError(f"has more than {2 * MAX_POINTS:,} lines, which is the limit")
        yield
    if not lines:
        return
    is_csv = path.lower().endswith(".csv")
    top = list(islice(filter(str.strip, lines), _CHECKED_LINES)) or [""]
    separator = max("	,;", key="".join(top).count) if is_csv else "	"
    is_table = separator in top[0] or 2 * sum(separator in line for line in top) > len(top)
    if is_table:
        lines = _without_title(_without_blanks(lines, points + 1, separator), points + 1, separator, result)
    else:
        lines = _without_blanks(lines, points, "")
    # The projector's format has no quotes, and a label may begin with one. R and spreadsheets quote the whole header.
    has_quotes = is_csv or (is_table and all(re.fullmatch('".*"', name) for name in top[0].split("	")))
    rows = csv.reader(lines, delimiter=separator) if has_quotes else (line.split("	") for line in lines)
    columns: list[list[str]] = []
    uneven = first_uneven = 0
    try:
        for number, row in enumerate(rows):
            if not columns:
                _check_size(len(lines), len(row))
                columns = [[] for _ in row or [""]]
            if len(columns) == 1:
                row = [separator.join(row)]
            elif len(row) != len(columns):
                uneven += 1
                first_uneven = first_uneven or number + 1
                row = row + [""] * len(columns)
            for column, cell in zip(columns, row, strict=False):
                column.append(cell)
            if not number % _ROWS_AT_ONCE:
                yield
    except csv.Error as error:
        result.problems.append(f"cannot be read to its end: {error}")
    if uneven:
        others = f" (the first of {uneven:,} such rows)" if uneven > 1 else ""
        result.problems.append(f"row {first_uneven:,} does not have {len(columns):,} cells{others}")
    if len(columns) > 1 and not any(columns[-1]):  # Every line ends with a separator.
        columns.pop()
    _name_columns(columns, points, result)


def _without_blanks(lines: list[str], expected: int, separator: str) -> list[str]:
    """A blank line may be an empty label, so it is dropped only if there are too many lines."""

    def is_filled(line: str) -> bool:
        return bool(line.replace(separator, "").strip())

    while len(lines) > expected and not is_filled(lines[-1]):
        lines.pop()
    return list(filter(is_filled, lines)) if len(lines) > expected else lines


def _without_title(lines: list[str], expected: int, separator: str, result: LabelFile) -> list[str]:
    """Lines with only a first cell are a title if they are exactly the lines that are too many."""
    count = len(lines) - expected
    if not 0 < count < _CHECKED_LINES or any(separator in line.rstrip(separator + " ") for line in lines[:count]):
        return lines
    result.notes.append(f"has {counted(count, 'line')} of title above its header")
    return lines[count:]


def _check_size(rows: int, columns: int) -> None:
    if columns > _MAX_COLUMNS or rows * columns > _MAX_CELLS:
        raise EmbeddingError(f"has more than {_MAX_COLUMNS:,} columns or {_MAX_CELLS:,} cells, which is the limit")
    headroom.require(rows * columns * _BYTES_PER_CELL)


def _name_columns(columns: list[list[str]], points: int, result: LabelFile) -> None:
    """In the projector's format there is a header only if there are several columns. Not every script knows that."""
    if not columns:
        return
    first, count = columns[0][0], len(columns[0])
    is_first_row_data = any(column[0] and column.count(column[0]) > 1 for column in columns)
    if len(columns) > 1:
        has_header = not (count == points and is_first_row_data)
        if not has_header:
            result.notes.append("has no header, so its columns are numbered")
    else:
        has_classes = 2 * len(set(columns[0][:_ROWS_AT_ONCE])) <= min(count, _ROWS_AT_ONCE) + 1
        has_header = count == points + 1 and not is_first_row_data and (has_classes or first.lower() in _USUAL_HEADERS)
        if has_header:
            result.notes.append("has one line more than there are points, so its first line is taken as a header")
    for number, column in enumerate(columns, 1):
        name = column.pop(0).strip() if has_header else ""
        name = name or ("label" if len(columns) == 1 else f"column {number}")
        result.columns[unique_name(name, result.columns)] = column
