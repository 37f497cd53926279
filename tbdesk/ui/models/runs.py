"""The runs that match the filter."""

from typing import Any

from PySide6.QtCore import QObject, Qt

from tbdesk.figures.numbers import short_count
from tbdesk.model.run import Run
from tbdesk.model.text import counted, printable
from tbdesk.ui.models.rows import LEFT, RIGHT, Index, Role, RowsModel
from tbdesk.ui.widgets import tooltip
from tbdesk.ui.workbench import Workbench

_FLAGS = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable | Qt.ItemFlag.ItemIsUserCheckable


class RunsModel(RowsModel[Run]):
    HEADERS = (("Name", LEFT), ("Points", RIGHT))

    def __init__(self, bench: Workbench, parent: QObject) -> None:
        super().__init__(parent)
        self._bench = bench

    def key(self, row: Run) -> str:
        return row.key

    def flags(self, index: Index) -> Qt.ItemFlag:
        return _FLAGS

    def cell(self, row: Run, column: int, role: int) -> Any:
        if role == Role.DisplayRole:
            return short_count(row.points) if column else printable(row.label)
        if role == Role.CheckStateRole and not column:
            return Qt.CheckState.Checked if self._bench.selection.is_ticked(row.key) else Qt.CheckState.Unchecked
        if role == Role.ToolTipRole:
            files = counted(len({segment.path for segment in row.segments}), "file")
            facts = f"{counted(row.points, 'point')} in {files}"
            bad = f"\n{counted(row.non_finite, 'value is', 'values are')} NaN or infinite" if row.non_finite else ""
            return tooltip(f"{printable(row.label)}\n{facts}{bad}")
        return None
