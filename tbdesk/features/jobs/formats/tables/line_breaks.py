"""sacct quotes nothing, so a value with a line break in it spreads its row over lines. This module joins them again."""

import re
from array import array
from itertools import repeat
from typing import NamedTuple

from tbdesk import kernel
from tbdesk.formats.lines import spelling
from tbdesk.formats.lines.layout import TableLayout, folded
from tbdesk.formats.lines.parser import Head, Lines

_MAX_LINES_IN_A_ROW = 200
_HEAD_LINES = 400
_TYPED_BY_USERS = ("jobname", "comment", "admincomment", "systemcomment", "submitline", "workdir", "extra")
_ID_COLUMNS = ("jobid", "jobidraw")
_ID = re.compile(r"\d+(?:[_+.]\S*)?")
_BREAK = "\0"  # Stands for a line break while a row is checked, as it is not white space.


class _Joined(NamedTuple):
    texts: list[str]
    """A joined row is on its first line, and its other lines are blank, so that all lines keep their numbers."""
    ends: dict[int, int]
    """For the first line of each joined row, the index after its last line."""
    open_from: int
    """The first line of a row that may go on below the last line, or else the number of lines."""


class RowJoiner:
    def __init__(self, layout: TableLayout) -> None:
        self._layout = layout
        self._keys = [folded(name) for name in layout.names]
        self._text_columns = [index for index, key in enumerate(self._keys) if key in _TYPED_BY_USERS]
        self._separators = len(self._keys) - 1
        self._ends_with_text = self._separators in self._text_columns and not layout.spans

    def joined_head(self, head: Head) -> Head:
        if not self._may_have_breaks(head.text.encode()):
            return head
        texts = head.text.split("\n", _HEAD_LINES)
        rows = slice(self._layout.line, _HEAD_LINES)
        texts[rows] = self._join(texts[rows]).texts
        return head._replace(text="\n".join(texts))

    def joined_lines(self, lines: Lines) -> tuple[Lines, list[int]]:
        """Returns the lines with each row on one line, and the line numbers of the rows that were joined."""
        header_lines = max(0, self._layout.line - lines.first + 1)
        if lines.count <= header_lines or not self._may_have_breaks(lines.data):
            return lines, []
        if not self._may_have_short_lines(lines, header_lines):
            if self._ends_with_text and lines.may_put_back:
                lines.put_back(1)
            return lines, []
        texts = lines.text.split("\n")[:-1]
        joined = self._join(texts[header_lines:], is_last_cut=lines.cut is not None)
        if lines.may_put_back:
            lines.put_back(len(joined.texts) - joined.open_from)
        if not joined.ends:
            return lines, []
        texts[header_lines:] = joined.texts
        whole = Lines("\n".join([*texts[: lines.count], ""]).encode(), lines.first)
        whole.faults, whole.cut = lines.faults, lines.cut
        first = lines.first + header_lines
        last_start = max(joined.ends)
        if lines.cut and joined.ends[last_start] == len(joined.texts):
            whole.cut = first + last_start
        return whole, [first + start for start in joined.ends if header_lines + start < lines.count]

    def _may_have_breaks(self, data: bytes) -> bool:
        """In a table that was saved again with quotes, the quotes show where a cell ends."""
        is_quoted = self._layout.has_quotes and not self._layout.spans and b'"' in data
        return bool(self._text_columns) and "submit" in self._keys and not is_quoted

    def _may_have_short_lines(self, lines: Lines, header_lines: int) -> bool:
        """A quick check, so that an ordinary export is not searched line by line."""
        if spans := self._layout.spans:
            return min(map(len, lines.text.split("\n")[header_lines:-1])) <= spans[self._text_columns[-1]][1]
        separator, width = self._layout.separator.encode(), len(self._keys)
        if len(separator) == 1 and lines.count * width <= len(lines.data):
            ends = memoryview(array("i", [0]) * (lines.count * width))
            if kernel.default().find_fields(lines.data, separator, width, ends) == lines.count:
                return False
        rows = lines.data.split(b"\n")[header_lines:-1]
        return min(map(bytes.count, rows, repeat(separator))) < self._separators

    def _join(self, lines: list[str], is_last_cut: bool = False) -> _Joined:
        ends: dict[int, int] = {}
        row_start = None  # The row that ends just above the current line.
        open_from = len(lines)
        searched_to = index = 0
        while index < len(lines):
            line, end = lines[index], index + 1
            if not self._is_short(line):
                row_start, index = index, end
                continue
            may_go_on = False
            # A line that the last search passed is tried only if it adds a field. This keeps the time linear.
            adds_a_field = not self._layout.spans and self._layout.separator in line
            if line.strip() and (index >= searched_to or adds_a_field):
                searched_to, is_whole = self._search_for_end(lines, index)
                if is_whole and self._is_row(_BREAK.join(lines[index:searched_to])):
                    ends[index] = searched_to
                    row_start, index = index, searched_to
                    continue
                may_go_on = not is_whole and searched_to == len(lines)
            is_cut = is_last_cut and end == len(lines)
            if row_start is not None and not is_cut and self._continues(lines[row_start], line, index - row_start):
                if line.strip():
                    ends[row_start] = end
            else:
                row_start = None
                if may_go_on:
                    open_from = min(open_from, index)
            index = end
        if self._ends_with_text and row_start is not None:
            open_from = min(open_from, row_start)
        texts = list(lines)
        for start, end in ends.items():
            texts[start:end] = [" ".join(lines[start:end]), *repeat("", end - start - 1)]
        return _Joined(texts, ends, open_from)

    def _is_short(self, text: str) -> bool:
        """Whether the text ends before its row does."""
        if spans := self._layout.spans:
            inner_spans = (spans[index] for index in self._text_columns if index < self._separators)
            return any(start <= len(text) <= end for start, end in inner_spans)
        return text.count(self._layout.separator) < self._separators

    def _search_for_end(self, lines: list[str], start: int) -> tuple[int, bool]:
        """Returns the index after the last line that may belong to a short row, and whether the row is then whole."""
        limit = min(len(lines), start + _MAX_LINES_IN_A_ROW)
        separator = self._layout.separator
        missing = self._separators - lines[start].count(separator)
        for index in range(start + 1, limit):
            line = lines[index]
            # A row that was cut off must not take in the next one. Only a break in the first column adds no field.
            is_in_first_column = not self._layout.spans and missing == self._separators
            if not is_in_first_column and not self._is_short(line) and self._is_row(line):
                return index, False
            if self._layout.spans:
                is_short = self._is_short(_BREAK.join(lines[start : index + 1]))
            else:
                missing -= line.count(separator)
                is_short = missing > 0
            if not is_short:
                return index + 1, True
        return limit, False

    def _is_row(self, text: str) -> bool:
        cells = self._layout.cells(text)
        if len(cells) != len(self._keys):
            return False
        for key, cell in zip(self._keys, cells, strict=True):
            if _BREAK in cell and key not in _TYPED_BY_USERS:
                return False
            if key in _ID_COLUMNS and not _ID.fullmatch(cell):
                return False
            if key == "submit" and not (cell.isdigit() or spelling.moment(cell)):
                return False
        return True

    def _continues(self, first_line: str, line: str, distance: int) -> bool:
        """Whether a short line is more text of the last column of the row above it."""
        if not self._ends_with_text or distance >= _MAX_LINES_IN_A_ROW or line.startswith("```"):
            return False
        cells = self._layout.cells(line)
        begins_a_row = len(cells) > 1 and any(
            key in _ID_COLUMNS and _ID.fullmatch(cell) for key, cell in zip(self._keys, cells, strict=False)
        )
        return not begins_a_row and tuple(self._layout.cells(first_line)) != self._layout.names
