"""The cells of the Results panel."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, Qt
from PySide6.QtGui import QFont

from tbdesk.charts.numbers import value_text
from tbdesk.features.sweeps.table.layout import CellText, ResultsLayout
from tbdesk.model.text import counted, printable
from tbdesk.ui import widgets
from tbdesk.ui.models.rows import LEFT, RIGHT, Index, Role
from tbdesk.ui.theme import use_digits_of_equal_width

_ROOT = QModelIndex()
_MAX_NAME_LENGTH = 200
EMPTY_LAYOUT = ResultsLayout("", [], [], [], "", False)


def _shown(name: str) -> str:
    return printable(name[:_MAX_NAME_LENGTH])


def _details(cell: CellText) -> str:
    source = cell.source
    if source is None:
        return "No run has this result."
    lines = [counted(source.used, "run")]
    if source.used:
        lines.append(f"Mean: {value_text(source.mean)}")
    if source.used > 1:
        lines.append(f"Standard deviation: {value_text(source.std)}")
    if source.left_out:
        lines.append(f"Left out: {counted(source.left_out, 'run')} without a finite result")
    return "\n".join(lines)


class ResultsModel(QAbstractTableModel):
    """The first column holds the rows' names."""

    def __init__(self, parent: QObject, font: QFont) -> None:
        super().__init__(parent)
        self.layout = EMPTY_LAYOUT
        self._number_font = QFont(font)
        # With digits of equal width, a column's numbers line up, and its longest text is also its widest.
        use_digits_of_equal_width(self._number_font)
        self.bold_font = QFont(self._number_font)
        self.bold_font.setBold(True)

    def show_layout(self, layout: ResultsLayout) -> None:
        """If only numbers have changed, as while runs grow, the view keeps its place and its selection."""
        if layout.rows and (layout.rows, layout.columns) == (self.layout.rows, self.layout.columns):
            self.layout = layout
            self.dataChanged.emit(self.index(0, 0), self.index(len(layout.rows) - 1, len(layout.columns)))
            return
        self.beginResetModel()
        self.layout = layout
        self.endResetModel()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.layout.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() or not self.layout.rows else len(self.layout.columns) + 1

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if orientation != Qt.Orientation.Horizontal or section > len(self.layout.columns):
            return None
        if role == Role.TextAlignmentRole:
            return RIGHT if section else LEFT
        heading = self.layout.columns[section - 1] if section else None
        lines = (heading.above, heading.text) if heading else (self.layout.corner,)
        text = "\n".join(_shown(line) for line in lines if line)
        if role == Role.ToolTipRole:
            return widgets.tooltip(text) if text else None
        return text if role == Role.DisplayRole else None

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if not index.isValid():
            return None
        if role == Role.TextAlignmentRole:
            return RIGHT if index.column() else LEFT
        if index.column():
            return self._cell_data(self.layout.cells[index.row()][index.column() - 1], role)
        name = self.layout.rows[index.row()].whole
        if role == Role.ToolTipRole:
            return widgets.tooltip(name)
        return _shown(name) if role == Role.DisplayRole else None

    def _cell_data(self, cell: CellText, role: int) -> Any:
        if role == Role.DisplayRole:
            return cell.text
        if role == Role.AccessibleTextRole:
            return f"{cell.text}, the best" if cell.is_best else cell.text
        if role == Role.ToolTipRole:
            return widgets.tooltip(_details(cell))
        if role == Role.FontRole:
            return self.bold_font if cell.is_best else self._number_font
        return None
