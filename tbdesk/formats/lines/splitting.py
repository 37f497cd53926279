"""Splits the lines of a table into columns of text."""

import csv

import numpy as np

from tbdesk import kernel
from tbdesk.formats.lines.cells import Cells, bounds_from
from tbdesk.formats.lines.layout import TableLayout
from tbdesk.formats.lines.parser import Lines
from tbdesk.model.text import counted

_MAX_LINES_IN_A_ROW = 20


def split(lines: Lines, layout: TableLayout) -> Cells:
    """Blank rows and repeats of the header are skipped. Rows of another width are reported."""
    header_lines = max(0, layout.line - lines.first + 1)
    width = len(layout.names)
    has_colours = b"\x1b" in lines.data  # Only the slow path takes a terminal's colour codes out.
    if not has_colours and (cells := _split_plain(lines, header_lines, layout)) is not None:
        return cells
    texts = lines.text.split("\n")[header_lines:-1]
    first = lines.first + header_lines
    if not has_colours and (flat := _split_quoted(texts, layout)):
        return Cells.of(range(first, first + len(texts)), flat, width)
    flat, numbers = [], []
    index = 0
    while index < len(texts):
        row, line_count = _row_at(texts, index, layout)
        while len(row) > width and not row[-1]:
            row.pop()
        if len(row) == width - 1 and not layout.names[-1] and first + index != lines.cut:
            row.append("")
        if not any(row) or tuple(row) == layout.names or _is_decoration(texts[index]):
            pass
        elif len(row) != width or (
            layout.spans and first + index == lines.cut and len(texts[index]) <= layout.spans[-1][0]
        ):
            lines.skip(first + index, f"has {counted(len(row), 'field')} instead of {width}")
        else:
            numbers.append(first + index)
            flat.extend(row)
        index += line_count
    return Cells.of(numbers, flat, width)


def _is_decoration(line: str) -> bool:
    return not line.strip("- ") or line.startswith("```")


def split_unquoted(data: bytes, first: int, count: int, layout: TableLayout) -> Cells | None:
    """Returns None unless all `count` lines have the header's width and no quotes. Blank rows and headers are kept."""
    separator = layout.separator.encode()
    width = len(layout.names)
    if count <= 0 or len(separator) != 1 or (layout.has_quotes and b'"' in data):
        return None
    ends = np.empty(count * width, np.int32)
    if kernel.default().find_fields(data, separator, width, ends.data) < count:
        return None
    return Cells(np.arange(first, first + count), data, bounds_from(ends).reshape(count, width, 2))


def _split_plain(lines: Lines, header_lines: int, layout: TableLayout) -> Cells | None:
    """The fast path for lines that are all ordinary rows with no quotes."""
    data = lines.data.split(b"\n", header_lines)[-1] if header_lines else lines.data
    if (cells := split_unquoted(data, lines.first + header_lines, lines.count - header_lines, layout)) is None:
        return None
    # A blank row or a header begins with a short cell that is not a number.
    first = cells.column(0)
    sizes = cells.bounds[:, 0, 1] - cells.bounds[:, 0, 0]
    is_suspect = np.isnan(first.whole_numbers()) & (sizes <= len(layout.names[0].encode()) + 2)
    return cells if {"", layout.names[0]}.isdisjoint(first.texts_at(np.flatnonzero(is_suspect))) else None


def _split_quoted(texts: list[str], layout: TableLayout) -> list[str] | None:
    """The fast path for lines with quotes, each of which is an ordinary row."""
    if len(layout.separator) != 1 or not layout.has_quotes:
        return None
    try:
        rows = list(csv.reader(texts, delimiter=layout.separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return None
    if len(rows) != len(texts) or set(map(len, rows)) != {len(layout.names)}:
        return None
    is_ordinary = {"", layout.names[0]}.isdisjoint(row[0].strip() for row in rows)
    return [cell for row in rows for cell in row] if is_ordinary else None


def _row_at(texts: list[str], index: int, layout: TableLayout) -> tuple[list[str], int]:
    """Returns a row and its number of lines, as a quoted cell may span several. A stray quote spoils only one line."""
    line = texts[index]
    row = layout.cells(line)
    if layout.has_quotes and not layout.spans and line.count('"') % 2:
        for line_count, next_line in enumerate(texts[index + 1 : index + _MAX_LINES_IN_A_ROW], 2):
            line += "\n" + next_line
            if next_line.count('"') % 2:
                is_two_rows = all(
                    text.count(layout.separator) == len(layout.names) - 1 for text in (texts[index], next_line)
                )
                if not is_two_rows and len(longer := layout.cells(line)) == len(layout.names):
                    return longer, line_count
                break
    return row, 1
