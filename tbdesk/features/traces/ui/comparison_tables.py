"""The tables of a comparison."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView

from tbdesk.features.traces.comparison.changes import CostChange
from tbdesk.features.traces.comparison.wording import calls_text, change_text, share_text
from tbdesk.features.traces.figures.timeline import length_text
from tbdesk.ui.array_table import ArrayTable
from tbdesk.ui.models.rows import LEFT, RIGHT
from tbdesk.ui.models.texts import TextsModel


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


class ChangesTable(ArrayTable):
    def __init__(self, name: str, display_name: Callable[[str], str] = str, has_calls: bool = True) -> None:
        model = TextsModel(None)
        super().__init__(name, model)
        model.setParent(self)
        self._texts = model
        name_column = _ChangeColumn("Name", lambda row: display_name(row.name), lambda row: display_name(row.name))
        self._columns = (name_column, *(_NUMBER_COLUMNS if has_calls else _NUMBER_COLUMNS[:-1]))
        self._sorted_by: int | None = _CHANGE_COLUMN if has_calls else None
        self.rows: Sequence[CostChange] = ()
        self.empty_message = "No name matches the filter."
        self.setTextElideMode(Qt.TextElideMode.ElideRight)
        self.horizontalHeader().setStretchLastSection(False)
        self.horizontalHeader().setSectionsClickable(True)
        self.horizontalHeader().sectionClicked.connect(self._sort)

    def show_changes(self, rows: Sequence[CostChange]) -> None:
        self.rows = rows
        self._sort(self._sorted_by)

    def _sort(self, sort_column: int | None) -> None:
        self._sorted_by = sort_column
        titles = [column.title for column in self._columns]
        if sort_column is not None:
            self.rows = sorted(self.rows, key=self._columns[sort_column].order)
            titles[sort_column] += " ↓" if sort_column else " ↑"
        rows = self.rows
        headers = [(title, RIGHT if column else LEFT) for column, title in enumerate(titles)]
        self._texts.show(len(rows), headers, lambda row, column: self._columns[column].text(rows[row]))
        self.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.fit_columns()
        self.show_row(None)
