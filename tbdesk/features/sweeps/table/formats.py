"""The file formats of a results table."""

import math
from enum import StrEnum

from tbdesk.features.sweeps.options import TableOptions
from tbdesk.features.sweeps.table.latex import latex_of
from tbdesk.features.sweeps.table.layout import layout_of
from tbdesk.features.sweeps.table.markdown import markdown_of
from tbdesk.features.sweeps.table.model import LONG_COLUMNS, ResultsTable, long_rows
from tbdesk.model.text import encodable_text
from tbdesk.tables.files import csv_text


class TableFormat(StrEnum):
    LATEX = "latex"
    MARKDOWN = "markdown"
    CSV = "csv"


FORMAT_NAMES = {TableFormat.LATEX: "LaTeX", TableFormat.MARKDOWN: "Markdown", TableFormat.CSV: "CSV"}
FORMATS_BY_SUFFIX = {".tex": TableFormat.LATEX, ".md": TableFormat.MARKDOWN, ".csv": TableFormat.CSV}


def table_as_text(table: ResultsTable, options: TableOptions, table_format: TableFormat) -> str:
    if table_format is TableFormat.CSV:
        return _csv_of(table)
    layout = layout_of(table, options)
    return latex_of(layout) if table_format is TableFormat.LATEX else markdown_of(layout)


def _csv_of(table: ResultsTable) -> str:
    """Nothing is rounded."""
    lines = [",".join(LONG_COLUMNS)]
    for row in long_rows(table):
        numbers = ("" if math.isnan(number) else repr(number) for number in row[3:])
        lines.append(",".join([*map(csv_text, row[:3]), *numbers]))
    return encodable_text("\n".join(lines) + "\n")
