"""Estimates whether a results table fits the page of LaTeX's `article` class, at its default font size."""

from dataclasses import replace

from tbdesk.features.sweeps.options import TableOptions
from tbdesk.features.sweeps.table.layout import CellText, ResultsLayout, layout_of
from tbdesk.features.sweeps.table.model import ResultsTable

_PAGE_POINTS = 345
_COLUMN_PADDING = 12
_BOLD_FACTOR = 1.15
_USUAL_POINTS = 5.0
_POINTS = {**dict.fromkeys(" .,:()[]fijlrt", 3.3), **dict.fromkeys("±-mwABCDEGHKMNOQRUVWXY", 7.8)}


def _text_width(text: str) -> float:
    return sum(_POINTS.get(character, _USUAL_POINTS) for character in text)


def _cell_width(cell: CellText) -> float:
    return _text_width(cell.text) * (_BOLD_FACTOR if cell.is_best else 1)


def latex_width(layout: ResultsLayout) -> float:
    widths = [max(map(_text_width, (layout.corner, *(row.text for row in layout.rows))))]
    for column, cells in zip(layout.columns, zip(*layout.cells, strict=True), strict=True):
        widths.append(max(_text_width(column.text), *map(_cell_width, cells)))
    return sum(widths) + _COLUMN_PADDING * len(widths)


def width_warning(table: ResultsTable, options: TableOptions, swap: str) -> str:
    """Returns "" if the table fits. `swap` names the control that swaps rows and columns."""
    width = latex_width(layout_of(table, options))
    if width <= _PAGE_POINTS:
        return ""
    warning = f"in LaTeX, the table is about {round(width, -1):,.0f} pt wide, but a plain article has {_PAGE_POINTS} pt"
    swapped = layout_of(table, replace(options, transposed=not options.transposed))
    return f"{warning}; {swap} makes it fit" if latex_width(swapped) <= _PAGE_POINTS else warning
