"""Finds out from its first lines how a text file holds vectors. It needs no NumPy, as every search may use it."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

_CHECKED_ROWS = 20
_NUMBERED_NAME = re.compile(r"(\D*)[0-9]+")
_COUNTER_NAME = re.compile("step|epoch|iter", re.IGNORECASE)
_ANY_SEPARATOR = re.compile(r"[\s;,]+")
_DECIMAL_COMMA = re.compile(r"(?![-+]?[1-9][0-9]{0,2},[0-9]{3}$)[-+]?[0-9]+,[0-9]+(?:[eE][-+]?[0-9]+)?")
"""It leaves out `1,234`, whose comma may separate thousands."""
_MIN_WIDE_DIMENSIONS = 8


class VectorColumns(NamedTuple):
    separator: str | None
    """None stands for any number of spaces."""
    header: tuple[str, ...]
    """It is empty if the file has none."""
    numbers: tuple[int, ...]
    """The columns that hold a vector's numbers."""
    others: tuple[int, ...]
    """The columns that hold labels."""
    skipped_lines: int
    """The number of comments, titles and blank lines at the top of the file."""
    titles: tuple[str, ...]
    """The skipped lines that were taken for titles. They may also be damaged vectors."""
    has_decimal_commas: bool

    @property
    def width(self) -> int:
        return len(self.numbers) + len(self.others)

    def cells(self, line: str) -> list[str]:
        cells = _split(line, self.separator)
        # Some scripts write a separator after every number.
        if len(cells) == self.width + 1 and not cells[-1].strip():
            cells.pop()
        if self.has_decimal_commas and len(cells) == self.width:
            for column in self.numbers:
                cells[column] = cells[column].replace(",", ".")
        return cells


def _split(line: str, separator: str | None) -> list[str]:
    """A spreadsheet may quote every cell, and write a typographic minus."""
    if separator and line.startswith('"') and line.endswith('"') and f'"{separator}"' in line:
        cells = line[1:-1].split(f'"{separator}"')
    else:
        cells = line.split(separator)
    return [_with_plain_minus(cell) for cell in cells] if "−" in line else cells


def _with_plain_minus(cell: str) -> str:
    changed = cell.replace("−", "-")
    return changed if is_number(changed.replace(",", ".")) else cell


def is_number(cell: str) -> bool:
    try:
        float(cell)
    except ValueError:
        return False
    return True


def find_columns(lines: Sequence[str]) -> VectorColumns | None:
    """Returns None if the lines hold no numbers."""
    comments = _count_comment_lines(lines)
    skipped = comments + _count_title_lines(lines[comments : comments + _CHECKED_ROWS])
    titles = tuple(filter(None, (line.strip('\t\r ;,"') for line in lines[comments:skipped])))
    lines = [line for line in lines[skipped : skipped + 2 * _CHECKED_ROWS] if line.strip()]
    if not lines:
        return None
    separator = _separator_of(lines[0])
    rows = [_split(line.rstrip().removesuffix(separator or " "), separator) for line in lines]
    has_decimal_commas = _has_decimal_commas(rows)
    if has_decimal_commas:
        rows = [[_with_decimal_point(cell) for cell in row] for row in rows]
    header = tuple(rows.pop(0)) if len(rows) > 1 and _is_header(rows[0]) else ()
    width = len(header) or Counter(map(len, rows)).most_common(1)[0][0]
    rows = [row for row in rows if len(row) == width]
    numbers = [column for column in range(width) if 2 * sum(is_number(row[column]) for row in rows) >= len(rows) > 0]
    if header:
        numbers = _numbered_alike(header, numbers) or numbers
    if not numbers:
        return None
    others = sorted(set(range(width)).difference(numbers))
    return VectorColumns(separator, header, tuple(numbers), tuple(others), skipped, titles, has_decimal_commas)


def _separator_of(line: str) -> str | None:
    if "\t" in line:
        return "\t"
    return next((mark for mark in ";," if line.count(mark) > line.count(" ") // 2), None)


def _has_decimal_commas(rows: list[list[str]]) -> bool:
    cells = [cell.strip() for row in rows for cell in row]
    return any(map(_DECIMAL_COMMA.fullmatch, cells)) and not any("." in cell and is_number(cell) for cell in cells)


def _with_decimal_point(cell: str) -> str:
    changed = cell.replace(",", ".")
    return changed if is_number(changed) else cell


def _count_title_lines(lines: Sequence[str]) -> int:
    """A title fills one cell, and is no number. A spreadsheet adds separators to it, and to the blank lines."""
    last = next((line for line in reversed(lines) if line.strip()), "")
    if (separator := _separator_of(last)) is None:
        return 0
    for number, line in enumerate(lines):
        first, *others = (cell.strip() for cell in _split(line, separator))
        if any(others) or is_number(_with_decimal_point(first)):
            return number
    return 0


def _count_comment_lines(lines: Sequence[str]) -> int:
    """`numpy.savetxt` starts them with "# ". The last may instead be the header, or the vector of the word "#"."""
    count = next((number for number, line in enumerate(lines) if not line.startswith("# ")), 0)
    if not count:
        return 0
    last, row = (_ANY_SEPARATOR.split(line.strip()) for line in lines[count - 1 : count + 1])
    is_header = len(last) == len(row) + 1 and any(mark in lines[count - 1] for mark in "\t;,")
    is_vector = len(last) == len(row) and all(map(is_number, last[1:]))
    return count - 1 if is_header or is_vector else count


def _is_header(cells: list[str]) -> bool:
    numbers = [cell for cell in cells if is_number(cell)]
    is_from_pandas = len(numbers) > 2 and numbers == [str(number) for number in range(len(numbers))]
    return is_from_pandas or not numbers


def _numbered_alike(header: Sequence[str], columns: Sequence[int]) -> list[int]:
    """Returns the columns with names such as `dim0` and `dim1`, if they are most of the columns."""
    starts = {column: match[1] for column in columns if (match := _NUMBERED_NAME.fullmatch(header[column]))}
    for start, count in Counter(starts.values()).most_common(1):
        if 2 * count > len(columns):
            return [column for column in starts if starts[column] == start]
    return []


def looks_like_vectors(lines: Sequence[str], has_telling_name: bool) -> bool:
    """A table of metrics has a header with names, or a first column that counts upwards."""
    columns = find_columns(lines)
    if columns is None or len(columns.numbers) < 2:
        return False
    if header := columns.header:
        has_counter = any(_COUNTER_NAME.search(name) for name in header)
        return has_telling_name and not has_counter and bool(_numbered_alike(header, columns.numbers))
    rows = [columns.cells(line) for line in lines[:_CHECKED_ROWS] if line.strip()]
    rows = [row for row in rows if len(row) == columns.width and is_number(row[columns.numbers[0]])]
    first = [float(row[columns.numbers[0]]) for row in rows]
    if len(first) > 1 and all(map(float.is_integer, first)) and all(a < b for a, b in pairwise(first)):
        return False
    if has_telling_name:
        return True
    is_wide = len(columns.numbers) >= _MIN_WIDE_DIMENSIONS and len(columns.others) <= 1
    has_fractions = not all(map(float.is_integer, first))
    return columns.separator == "\t" and is_wide and has_fractions
