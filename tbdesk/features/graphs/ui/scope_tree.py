"""Shows a graph's scopes as a tree. The widget is a flat table of the open rows, so rows out of view cost nothing."""

from PySide6.QtCore import QRect, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QStyleOptionViewItem

from tbdesk.features.graphs.ui.neighbours import node_description
from tbdesk.model.graph import ModelGraph, parent_of
from tbdesk.model.text import counted
from tbdesk.ui.array_table import ArrayTable
from tbdesk.ui.models.rows import LEFT, Index
from tbdesk.ui.models.texts import TextsModel
from tbdesk.ui.theme import icon

_INDENT = 9
_ARROW_ROOM = 14
_FEW_ROWS = 3
_MAX_MEASURED_ROWS = 300


class ScopeTree(ArrayTable):
    selected = Signal(str)

    def __init__(self, model: TextsModel) -> None:
        super().__init__("Scopes and nodes", model)
        self.graph = ModelGraph([])
        self.rows: list[str] = []
        self.opened: set[str] = set()
        self.empty_message = "No node or op matches."
        self.matches: list[str] | None = None
        """While there is a search, its results are listed in place of the tree."""
        self._texts = model
        self.setItemDelegateForColumn(0, _Branches(self))
        self.chosen.connect(lambda row: self.selected.emit(self.rows[row]))
        self.clicked.connect(lambda index: self._toggle(index.row()))
        self.entered_row.connect(lambda index: self._toggle(index.row()))

    def show_graph(self, graph: ModelGraph, matches: list[str] | None) -> None:
        if graph is not self.graph or matches is not self.matches:
            if graph is not self.graph:
                self.opened.update(_main_scopes(graph))
            self.graph, self.matches = graph, matches
            self._update_rows()

    def reveal(self, name: str) -> None:
        opened_before = len(self.opened)
        scope = name
        while scope := parent_of(scope):
            self.opened.add(scope)
        if len(self.opened) > opened_before and self.matches is None:
            self._update_rows()
        self.show_row(self.rows.index(name) if name in self.rows else None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        row = self.currentIndex().row()
        if event.key() not in (Qt.Key.Key_Left, Qt.Key.Key_Right) or row < 0:
            super().keyPressEvent(event)
        elif event.key() == Qt.Key.Key_Right:
            if self.rows[row] not in self.opened:
                self._toggle(row)
        elif self.rows[row] in self.opened:
            self._toggle(row)
        elif parent := parent_of(self.rows[row]):
            self.selected.emit(parent)

    def _toggle(self, row: int) -> None:
        if self.matches is None and (name := self.rows[row]) in self.graph.children:
            self.opened ^= {name}
            self._update_rows()

    def _update_rows(self) -> None:
        graph = self.graph
        rows = []
        if self.matches is not None:
            rows = self.matches
        else:
            stack = _listed_in(graph, "")[::-1]
            while stack:
                name = stack.pop()
                rows.append(name)
                if name in self.opened:
                    stack += _listed_in(graph, name)[::-1]
        self.rows = rows
        is_flat = self.matches is not None

        def cell(row: int, column: int) -> str:
            name = rows[row]
            if column == 1:
                return node_description(graph, name)
            return name if is_flat else name[len(parent_of(name)) :].removeprefix("/")

        heading = counted(len(rows), "match", "matches") if is_flat else "Name"
        self._texts.show(len(rows), [(heading, LEFT), ("Op", LEFT)], cell)
        self.horizontalHeader().setStretchLastSection(False)
        self.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self._fit_op_column()
        self.viewport().update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_op_column()

    def _fit_op_column(self) -> None:
        descriptions = {
            node_description(self.graph, name)[:100] for name in self.rows[:: 1 + len(self.rows) // _MAX_MEASURED_ROWS]
        }
        needed = max(map(self.fontMetrics().horizontalAdvance, {"Op", *descriptions})) + 32
        self.setColumnWidth(1, min(needed, self.width() * 2 // 5))


def _listed_in(graph: ModelGraph, scope: str) -> list[str]:
    """Scopes come before single nodes, as folders come before files."""
    return sorted(graph.children.get(scope, []), key=lambda name: name not in graph.children)


def _main_scopes(graph: ModelGraph) -> list[str]:
    """Returns the scopes to open at first, so that the list does not show the whole model as one row."""
    scopes: list[str] = []
    names = graph.children.get("", [])
    while 0 < len(names) <= _FEW_ROWS:
        largest = max(names, key=lambda name: len(graph.children.get(name, ())))
        if not (names := graph.children.get(largest, [])):
            break
        scopes.append(largest)
    return scopes


class _Branches(QStyledItemDelegate):
    """Indents each name, and draws the arrow that opens or closes a scope."""

    def __init__(self, tree: ScopeTree) -> None:
        super().__init__(tree)
        self._tree = tree

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        tree = self._tree
        cell_rect = QRect(option.rect)
        name = tree.rows[index.row()]
        if tree.matches is None:
            indent = min(name.count("/") * _INDENT, cell_rect.width() // 3) + _ARROW_ROOM
            option.rect = cell_rect.adjusted(indent, 0, 0, 0)
        else:  # Matches differ in the ends of their names.
            option.textElideMode = Qt.TextElideMode.ElideLeft
        super().paint(painter, option, index)
        if tree.matches is None and name in tree.graph.children:
            arrow = icon("chevron-down" if name in tree.opened else "chevron-right")
            arrow.paint(painter, QRect(option.rect.left() - 9, cell_rect.center().y() - 6, 14, 14))
