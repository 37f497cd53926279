"""The base class of models that have one object per row."""

from collections.abc import Hashable, Sequence
from typing import Any, Generic, TypeVar

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt

Row = TypeVar("Row")
Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole

_ROOT = QModelIndex()
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class RowsModel(QAbstractTableModel, Generic[Row]):
    """A list that is replaced whole, without losing the view's selection or scroll position."""

    HEADERS: tuple[tuple[str, Qt.AlignmentFlag], ...]

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.rows: Sequence[Row] = ()
        self._keys: list[Hashable] = []

    def key(self, row: Row) -> Hashable:
        return row

    def cell(self, row: Row, column: int, role: int) -> Any:
        return None

    def show_rows(self, rows: Sequence[Row], keys: list[Hashable] | None = None) -> None:
        """`keys` has the `key` of each row, if the caller has them."""
        if keys is None:
            keys = [self.key(row) for row in rows]
        if keys == self._keys:
            self.rows = rows
            if rows:
                self.dataChanged.emit(self.index(0, 0), self.index(len(rows) - 1, len(self.HEADERS) - 1))
            return
        self.layoutAboutToBeChanged.emit()
        old_indexes = self.persistentIndexList()
        positions = {key: position for position, key in enumerate(keys)} if old_indexes else {}
        new_rows = [positions.get(self._keys[index.row()], -1) for index in old_indexes]
        self.rows, self._keys = rows, keys
        self.changePersistentIndexList(
            old_indexes, [self.index(row, old.column()) for row, old in zip(new_rows, old_indexes, strict=True)]
        )
        self.layoutChanged.emit()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.HEADERS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if orientation != Qt.Orientation.Horizontal:
            return None
        title, alignment = self.HEADERS[section]
        if role == Role.DisplayRole:
            return title
        return alignment if role == Role.TextAlignmentRole else None

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if not index.isValid():
            return None
        if role == Role.TextAlignmentRole:
            return self.HEADERS[index.column()][1]
        return self.cell(self.rows[index.row()], index.column(), role)
