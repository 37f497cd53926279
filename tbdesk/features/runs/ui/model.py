"""The run table."""

from typing import Any

from PySide6.QtCore import QObject, Qt

from tbdesk.charts.numbers import short_count, value_text
from tbdesk.model.run import Run
from tbdesk.model.text import counted, printable
from tbdesk.runs.table import GROUP, NAME, NOTE, POINTS, RunColumn, cell_text, columns_of
from tbdesk.ui.context import PanelContext
from tbdesk.ui.models.rows import LEFT, RIGHT, Index, Role, RowsModel
from tbdesk.ui.widgets import tooltip

_FLAGS = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable | Qt.ItemFlag.ItemIsUserCheckable


class RunsModel(RowsModel[Run]):
    def __init__(self, context: PanelContext, parent: QObject) -> None:
        super().__init__(parent)
        self._context, self.HEADERS = context, ()
        self.columns: list[RunColumn] = []
        self.headings: dict[int, str] = {}
        """Cut to their columns' widths."""
        self.brief_names: dict[str, str] = {}
        """By label, while there is no room for the labels."""

    def name(self, run: Run) -> str:
        return self.brief_names.get(label := self._context.selection.label(run), label)

    def refresh(self) -> bool:
        """Whether the columns are others now."""
        columns = columns_of(self._context.selection)
        if is_new := [column.id for column in columns] != [column.id for column in self.columns]:
            self.beginResetModel()
            self.headings = {}
            self.columns, self.rows, self._keys = columns, (), []
            self.HEADERS = tuple(
                (printable(one.title[:80]), LEFT if one.id in (NAME, NOTE, GROUP) else RIGHT) for one in columns
            )
            self.endResetModel()
        self.columns = columns
        self.show_rows(self._context.selection.listed)
        return is_new

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Horizontal and role == Role.ToolTipRole:
            return tooltip(self.columns[section].title)
        if orientation == Qt.Orientation.Horizontal and role == Role.DisplayRole and section in self.headings:
            return self.headings[section]
        return super().headerData(section, orientation, role)

    def key(self, row: Run) -> str:
        return row.key

    def flags(self, index: Index) -> Qt.ItemFlag:
        return _FLAGS

    def cell(self, row: Run, column: int, role: int) -> Any:
        selection, (kind, _, read, metric) = self._context.selection, self.columns[column]
        if row.key not in selection.run_configs:  # It has just been closed.
            return None
        if role == Role.DisplayRole:
            if kind == NAME:
                return printable(self.name(row)[:200])
            if isinstance(value := read(row), float) and not (value.is_integer() and abs(value) < 1e15):
                return value_text(value, 5) if metric else f"{value:.6g}".replace("e-0", "e-")
            return short_count(value) if kind == POINTS else printable(cell_text(value)[:200])
        if role == Role.CheckStateRole and not column:
            return Qt.CheckState.Checked if selection.is_ticked(row.key) else Qt.CheckState.Unchecked
        if role == Role.ToolTipRole and kind not in (NAME, POINTS):
            return tooltip(text) if (text := cell_text(read(row))) else None
        if role == Role.ToolTipRole:
            files = counted(len({segment.path for segment in row.segments}), "file")
            facts = f"{counted(row.points, 'point')} in {files}"
            bad = f"\n{counted(row.non_finite, 'value is', 'values are')} NaN or infinite" if row.non_finite else ""
            return tooltip(f"{printable(row.label)}\n{facts}{bad}\n{selection.notes.get(row.key, '')}".strip())
        return None
