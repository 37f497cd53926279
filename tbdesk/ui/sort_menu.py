"""Sorting a table without a mouse."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QTableView

from tbdesk.ui import widgets


def add_sort_actions(table: QTableView, menu: QMenu) -> None:
    """Adds an entry for each column, which does what a click on its heading does."""
    header = table.horizontalHeader()
    for column in range(header.count()):
        if not header.isSectionHidden(column):
            heading = table.model().headerData(column, Qt.Orientation.Horizontal)
            menu.addAction(f"Sort by {widgets.caption(heading)}", partial(header.sectionClicked.emit, column))
