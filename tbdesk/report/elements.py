"""The HTML of a report's text. It is built as a tree and never from strings, so text from logs stays text."""

import math
import re
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, tostring

from tbdesk.console.reporting import ReportCell, ReportLine, ReportListing, ReportTable, ReportVerdict
from tbdesk.model.math_text import MathText
from tbdesk.model.pacing import paced
from tbdesk.report.paths import PathRemover
from tbdesk.report.styles import LineStyles

MAX_ROWS = 2000
MAX_COLUMNS = 60
MAX_TABLE_BYTES = 1_000_000
_MAX_CELL_LENGTH = 400
_BYTES_PER_CELL = 40
_STARTS_WITH_NUMBER = re.compile(r"[-+−–<]? ?[0-9∞]|NaN$|[-–]$")


def add(parent: Element, tag: str, style: str = "", text: str | None = None, **attributes: str) -> Element:
    """`style` is the class. In the name of an attribute, `_` stands for `-`."""
    names = {name.replace("_", "-"): value for name, value in attributes.items()}
    element = SubElement(parent, tag, names | {"class": style} if style else names)
    element.text = text
    return element


def html_of(element: Element) -> str:
    return tostring(element, "unicode", method="html")


class ElementWriter:
    """Cleans every text that it is given."""

    def __init__(self, paths: PathRemover, styles: LineStyles) -> None:
        self._paths, self._styles = paths, styles

    def label(self, parent: Element, tag: str, style: str, text: str, **attributes: str) -> Element:
        if not isinstance(text, MathText):
            return add(parent, tag, style, self._paths.clean(text), **attributes)
        element = add(parent, tag, style, **attributes)
        for span in self._paths.clean_spans(text):
            inner = element
            for sign in span.script:
                inner = add(inner, "sup" if sign == "^" else "sub")
            add(inner, "i" if span.is_italic else "span", "", span.text)
        return element

    def verdict(self, parent: Element, verdict: ReportVerdict) -> None:
        if any(verdict):
            box = add(parent, "div", "verdict")
            for style, text in zip(verdict._fields, verdict, strict=True):
                if text:
                    self.label(box, "p", style, text)

    def listing(self, parent: Element, listing: ReportListing) -> None:
        self.label(parent, "h3", "", listing.title)
        add(parent, "pre", "card", "\n".join(map(self._paths.clean, listing.lines)), tabindex="0")

    def line(self, parent: Element, key: str, line: ReportLine) -> None:
        row = add(add(parent, "li", data_line=str(self._styles.key(key))), "label")
        add(row, "input", type="checkbox", checked="", autocomplete="off")
        add(row, "span", "swatch", data_style=str(self._styles.style(line.slot)))
        self.label(row, "span", "name", line.label)
        if line.badge:
            self.label(row, "span", "badge", line.badge)

    def table(self, parent: Element, table: ReportTable) -> None:
        """Says below the table which rows and columns did not fit."""
        if table.title:
            self.label(parent, "h3", "", table.title)
        count = min(len(table.headings), MAX_COLUMNS)
        rows = _rows_that_fit(table, count)
        name = self._paths.clean(table.title) or "Table"
        element = add(add(parent, "div", "card table", tabindex="0", role="group", aria_label=name), "table")
        styles = ["number" if column and _is_numeric(rows, column) else "" for column in range(count)]
        headings = add(add(element, "thead"), "tr")
        for heading, style in zip(table.headings, styles, strict=False):
            self.label(add(headings, "th", style, scope="col"), "button", "", heading, type="button")
        body = add(element, "tbody")
        for index, cells in enumerate(paced(rows)):
            row = add(body, "tr")
            if table.lines:
                row.set("data-line", str(self._styles.key(table.lines[index])))
            for cell, style in zip(cells, styles, strict=True):
                written = self.label(row, "td", f"{style} best".strip() if cell.is_bold else style, cell.text)
                if cell.number is not None and math.isfinite(cell.number):
                    written.set("data-number", f"{cell.number:.17g}")
        captions = [table.caption]
        if len(rows) < len(table.rows):
            captions.append(f"Only the first {len(rows):,} of {len(table.rows):,} rows are included.")
        if count < len(table.headings):
            captions.append(f"Only the first {count} of {len(table.headings):,} columns are included.")
        if any(captions):
            self.label(parent, "p", "caption", " ".join(filter(None, captions)))


def _rows_that_fit(table: ReportTable, count: int) -> list[list[ReportCell]]:
    rows = []
    size = 0
    for row in paced(table.rows[:MAX_ROWS]):
        cells = [_shortened(ReportCell(cell) if isinstance(cell, str) else cell) for cell in row[:count]]
        size += sum(len(cell.text) + _BYTES_PER_CELL for cell in cells)
        if size > MAX_TABLE_BYTES:
            break
        rows.append(cells)
    return rows


def _shortened(cell: ReportCell) -> ReportCell:
    return cell._replace(text=f"{cell.text[:_MAX_CELL_LENGTH]}…") if len(cell.text) > _MAX_CELL_LENGTH else cell


def _is_numeric(rows: Sequence[Sequence[ReportCell]], column: int) -> bool:
    cells = [row[column] for row in rows if row[column].text]
    return bool(cells) and all(cell.number is not None or _STARTS_WITH_NUMBER.match(cell.text) for cell in cells)
