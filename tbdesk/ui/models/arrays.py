"""The base class of models that may have millions of rows, and so create no object per row."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, Qt

from tbdesk.ui.models.rows import Index, Role

_ROOT = QModelIndex()
_FLAGS = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
Headers = Sequence[tuple[str, Qt.AlignmentFlag]]


class ArrayModel(QAbstractTableModel):
    def __init__(self, parent: QObject | None) -> None:
        super().__init__(parent)
        self.size = 0
        self.headers: Headers = ()

    def cell(self, row: int, column: int, role: int) -> Any:
        return None

    def reshape(self, size: int, headers: Headers) -> None:
        """Call once the data has been replaced. The view keeps its scroll position."""
        if headers != self.headers:
            self.beginResetModel()
            self.size, self.headers = size, headers
            self.endResetModel()
        elif size > self.size:
            self.beginInsertRows(_ROOT, self.size, size - 1)
            self.size = size
            self.endInsertRows()
        elif size < self.size:
            self.beginRemoveRows(_ROOT, size, self.size - 1)
            self.size = size
            self.endRemoveRows()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else self.size

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.headers)

    def flags(self, index: Index) -> Qt.ItemFlag:
        return _FLAGS

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if orientation != Qt.Orientation.Horizontal or section >= len(self.headers):
            return None
        title, alignment = self.headers[section]
        if role == Role.DisplayRole:
            return title
        return alignment if role == Role.TextAlignmentRole else None

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if not index.isValid():
            return None
        if role == Role.TextAlignmentRole:
            return self.headers[index.column()][1]
        return self.cell(index.row(), index.column(), role)
