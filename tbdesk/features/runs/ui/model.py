"""The model of the run table."""

from typing import Any

from PySide6.QtCore import QObject, Qt

from tbdesk.features.runs.cell_text import shown_text
from tbdesk.features.runs.contents import NO_CONTENTS, RunTableContents
from tbdesk.formats.printed.extras import failure_of, printed_files
from tbdesk.model.run import Run
from tbdesk.model.text import counted, printable
from tbdesk.runs.status_cells import known_judgement, known_status
from tbdesk.runs.table import AGE, FACT, GROUP, NAME, NOTE, POINTS, STATUS, TIME_LEFT, RunColumn, cell_text
from tbdesk.ui.context import PanelContext
from tbdesk.ui.models.rows import LEFT, RIGHT, Index, Role, RowsModel
from tbdesk.ui.widgets import tooltip

_FLAGS = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable | Qt.ItemFlag.ItemIsUserCheckable


class RunsModel(RowsModel[Run]):
    def __init__(self, context: PanelContext, parent: QObject) -> None:
        super().__init__(parent)
        self._context = context
        self.HEADERS = ()
        self.contents = NO_CONTENTS
        self.columns: list[RunColumn] = []
        self.headings: dict[int, str] = {}
        """The heading of each column, shortened to fit its width."""
        self.short_names: dict[str, str] = {}
        """A short name for each label. Empty while the full labels fit."""

    def name(self, run: Run) -> str:
        label = self._context.selection.label(run)
        return self.short_names.get(label, label)

    def show_contents(self, contents: RunTableContents) -> bool:
        """Updates the rows and columns. Returns whether the columns have changed."""
        self.contents, columns = contents, contents.columns
        has_new_columns = [column.id for column in columns] != [column.id for column in self.columns]
        if has_new_columns:
            self.beginResetModel()
            self.headings = {}
            self.columns = columns
            self.rows, self._keys = (), []
            self.HEADERS = tuple(
                (
                    printable(column.title[:80]),
                    LEFT if column.id in (NAME, NOTE, GROUP, STATUS) or column.id.startswith(FACT) else RIGHT,
                )
                for column in columns
            )
            self.endResetModel()
        self.columns = columns
        self.show_rows(contents.rows, contents.keys)
        return has_new_columns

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
        selection = self._context.selection
        column_id, _, read, _ = self.columns[column]
        if row.key not in selection.run_configs:  # The run has just been closed.
            return None
        if role == Role.DisplayRole:
            if column_id == NAME:
                return printable(self.name(row)[:200])
            value: Any = known_status(row) if column_id == STATUS else read(row)
            if column_id == GROUP:
                value = selection.line_name(selection.line_key(row.key))
            return shown_text(self.columns[column], value)
        if role == Role.CheckStateRole and not column:
            return Qt.CheckState.Checked if selection.is_ticked(row.key) else Qt.CheckState.Unchecked
        if role == Role.ToolTipRole and column_id in (STATUS, AGE, TIME_LEFT):
            return tooltip(judgement.reason) if (judgement := known_judgement(row)) else None
        if role == Role.ToolTipRole and column_id not in (NAME, POINTS):
            text = cell_text(read(row))
            return tooltip(text) if text else None
        if role == Role.ToolTipRole:
            files = counted(
                len({segment.path for segment in row.segments} | {file.path for file in printed_files(row)}), "file"
            )
            size = f"{counted(row.points, 'point')} in {files}"
            warning = f"\n{counted(row.non_finite, 'value is', 'values are')} NaN or infinite" if row.non_finite else ""
            if first := self.contents.non_finite.get(row.key):
                warning += f"\nThe first: {printable(first[:300])}"
            if failure := failure_of(row):
                warning += f"\nIts log ends early ({failure.cause}): {printable(failure.message[:300])}"
            return tooltip(f"{printable(row.label)}\n{size}{warning}\n{selection.notes.get(row.key, '')}".strip())
        return None
