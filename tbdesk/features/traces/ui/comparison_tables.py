"""The tables of a comparison."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView

from tbdesk.features.traces.comparison.changes import CostChange
from tbdesk.features.traces.comparison.wording import calls_text, change_text, share_text
from tbdesk.features.traces.figures.texts import length_text
from tbdesk.features.traces.ui.sorted_table import SortedTable


class _ChangeColumn(NamedTuple):
    title: str
    text: Callable[[CostChange], str]
    order: Callable[[CostChange], Any]


_NUMBER_COLUMNS = (
    _ChangeColumn("Before", lambda row: length_text(row.before) if row.calls_before else "", lambda row: -row.before),
    _ChangeColumn("After", lambda row: length_text(row.after) if row.calls_after else "", lambda row: -row.after),
    _ChangeColumn("Change", lambda row: change_text(row.change), lambda row: -abs(row.change)),
    _ChangeColumn("%", share_text, lambda row: -abs(row.change) / max(row.before, 1e-9)),
    _ChangeColumn("Calls", calls_text, lambda row: -abs(row.calls_after - row.calls_before)),
)
_CHANGE_COLUMN = 3


class ChangesTable(SortedTable):
    def __init__(self, name: str, display_name: Callable[[str], str] = str, has_calls: bool = True) -> None:
        name_column = _ChangeColumn("Name", lambda row: display_name(row.name), lambda row: display_name(row.name))
        columns = (name_column, *(_NUMBER_COLUMNS if has_calls else _NUMBER_COLUMNS[:-1]))
        super().__init__(name, [column.title for column in columns], _CHANGE_COLUMN if has_calls else None)
        self._columns = columns
        self.rows: Sequence[CostChange] = ()
        self.empty_message = "No name matches the filter."
        self.setTextElideMode(Qt.TextElideMode.ElideRight)
        self.horizontalHeader().setStretchLastSection(False)

    def show_changes(self, rows: Sequence[CostChange]) -> None:
        self.rows = rows
        self.fill()

    def fill(self) -> None:
        if self.sort_column is not None:
            self.rows = sorted(self.rows, key=self._columns[self.sort_column].order)
        rows = self.rows
        self.show_cells(len(rows), lambda row, column: self._columns[column].text(rows[row]))
        self.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.show_row(None)
