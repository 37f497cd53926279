"""The table that shows the first rows of a file."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractItemView, QTableWidget, QTableWidgetItem

from tbdesk.model.text import encodable_text, printable
from tbdesk.ui import widgets

_MAX_TEXT_LENGTH = 60


def shown_text(text: str) -> str:
    return printable(encodable_text(text if len(text) <= _MAX_TEXT_LENGTH else f"{text[:_MAX_TEXT_LENGTH]}…"))


def first_rows_table(
    name: str, headers: Sequence[str], rows: Sequence[Sequence[str]], is_first_bold: bool = False
) -> QTableWidget:
    table = QTableWidget(len(rows), len(headers))
    widgets.style_list(table, name)
    table.setProperty("card", True)
    table.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
    table.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
    table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
    table.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
    table.setHorizontalHeaderLabels([shown_text(header) for header in headers])
    table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
    bold = table.font()
    bold.setBold(True)
    for row, cells in enumerate(rows):
        for column, cell in enumerate(cells):
            item = QTableWidgetItem(shown_text(cell))
            if is_first_bold and row == 0:
                item.setFont(bold)
            table.setItem(row, column, item)
    table.resizeColumnsToContents()
    for column, header in enumerate(headers):
        needed = table.fontMetrics().horizontalAdvance(shown_text(header)) + 28
        table.setColumnWidth(column, max(needed, table.columnWidth(column) + 12))
    table.setMinimumHeight(130)
    return table
