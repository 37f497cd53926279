"""Reads the start of a table of metrics: its form, its header and its first rows."""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

from tbdesk.formats.lines import spelling
from tbdesk.formats.lines.layout import TableLayout
from tbdesk.formats.lines.parser import Head
from tbdesk.formats.metrics import documents, headers, names
from tbdesk.formats.metrics.sample import TableSample, TextRow
from tbdesk.model.pausing import finish

SAMPLE_ROWS = 200
_MAX_HEADER_OBJECTS = 5
_MAX_STRAY_LINES = 2
# An array or an object that spans lines, even if each of its rows has a line of its own.
_OPEN_DOCUMENT = re.compile(r"\s*(?:\[\s*\{|\{ *\n|\{[^\n]{0,1000}\[ *\n)")
_MONITOR_START = re.compile(r'# *\{.*"t_start"+: *([0-9]{1,12}(?:\.[0-9]+)?)')


class TableStart(NamedTuple):
    header: tuple[str, ...]
    rows: dict[int, TextRow]
    """By line number, or by position in a JSON file."""
    layout: TableLayout | None = None
    """None for JSON."""
    mark: str | None = "."
    """The decimal mark, or None if the cells do not show it."""
    document: documents.DocumentTable | None = None
    """Set for a JSON file that is one array or object."""
    monitor_start: float | None = None
    """When the first episode began, if this is the `monitor.csv` of a Gym environment."""

    def sample(self, later_rows: dict[int, TextRow] | None = None) -> TableSample:
        rows = (later_rows or {}) | self.rows
        return TableSample(self.header, [rows[line] for line in sorted(rows)], self.mark)


def csv_start(head: Head, layout: TableLayout, count: int = SAMPLE_ROWS) -> TableStart:
    lines = head.lines(layout.line + count)
    header = columns = headers.distinct_names(layout.names)
    current, known = layout, set(layout.names) - {""}
    rows: dict[int, TextRow] = {}
    for number, line in enumerate(lines[layout.line :], layout.line + 1):
        cells = current.cells(headers.single_spaced(line) if layout.separator == headers.SPACES else line)
        if not known.isdisjoint(cells) and headers.is_later_header(cells, current.names, known):
            current, columns = current._replace(names=tuple(cells)), headers.distinct_names(cells)
            known.update(filter(None, cells))
        elif any(cells) and len(cells) >= len(columns) - (not current.names[-1]) and not any(cells[len(columns) :]):
            rows[number] = dict(zip(columns, cells, strict=False))
    cells_with_marks = (cell for row in rows.values() for cell in row.values())
    has_commas = layout.separator != "," or '"' in head.text
    mark = spelling.decimal_mark(cells_with_marks, layout.separator) if has_commas else "."
    title = "\n".join(lines[: layout.line - 1])[:1000]
    monitor = _MONITOR_START.search(title) if {"r", "l", "t"} <= set(header) else None
    return TableStart(header, rows, layout, mark, monitor_start=float(monitor[1]) if monitor else None)


def json_lines_start(head: Head, count: int = SAMPLE_ROWS, share: float = 0.5) -> TableStart | None:
    """Returns None unless half of the lines are JSON objects, and also `share` of them apart from a few."""
    if "{" not in head.text or _OPEN_DOCUMENT.match(head.text):
        return None
    lines = {number: line for number, line in enumerate(head.lines(count), 1) if line.strip()}
    objects = {}
    for number, line in lines.items():
        if line.lstrip().startswith("{") and (row := documents.row_in(line)) is not None:
            objects[number] = row
    if not objects or len(objects) < max(len(lines) / 2, share * len(lines) - _MAX_STRAY_LINES):
        return None
    if len(lines) == 1 and _is_document(next(iter(objects.values()))):
        return None
    rows: dict[int, TextRow] = {line: documents.text_row(documents.flat_row(row)) for line, row in objects.items()}
    return TableStart(_header_of(list(rows.values())), rows)


def _is_document(only_object: documents.JsonRow) -> bool:
    """A row may have a list in it too, but also has a step and a metric that are single numbers."""
    numbers = [name for name, value in only_object.items() if isinstance(value, int | float)]
    is_row = any(map(names.is_training_counter, numbers)) and any(map(names.is_metric, numbers))
    return not is_row and documents.table_in(only_object) is not None


def document_start(table: documents.DocumentTable, count: int = SAMPLE_ROWS) -> TableStart:
    rows: dict[int, TextRow] = {
        number: documents.text_row(documents.flat_row(row))
        for number, row in enumerate(table.rows[:count], 1)
        if isinstance(row, dict)
    }
    return TableStart(_header_of(list(rows.values())), rows, document=table)


def cut_document_start(head: Head, count: int = SAMPLE_ROWS) -> TableStart | None:
    """For the start of a JSON file, which may end anywhere."""
    if not head.text.lstrip().startswith(("{", "[")):
        return None
    text = head.text
    try:
        documents.decoded(text)
    except json.JSONDecodeError as error:
        text = text[: error.pos]  # The reader reports the fault, and reads what comes before it.
    except (ValueError, RecursionError):
        return None
    table = documents.table_in(finish(documents.whole_part(text)))
    return document_start(table, count) if table else None


def _header_of(rows: Sequence[TextRow]) -> tuple[str, ...]:
    """A choice is remembered under these names, so they must not change as the file grows. Later keys follow them."""
    return tuple(dict.fromkeys(name for row in rows[:_MAX_HEADER_OBJECTS] for name in row))
