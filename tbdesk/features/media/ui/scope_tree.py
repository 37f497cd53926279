"""A graph's scopes as a tree. It is a flat table of the open rows, which costs nothing for rows out of view."""

from PySide6.QtCore import QRect, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QStyleOptionViewItem

from tbdesk.expressions.filtering import matcher
from tbdesk.features.media.ui.content.neighbours import kind_of
from tbdesk.model.graph import ModelGraph, parent_of
from tbdesk.ui.array_table import ArrayTable
from tbdesk.ui.models.rows import LEFT, Index
from tbdesk.ui.models.texts import TextsModel
from tbdesk.ui.theme import icon

_INDENT, _MOST_MEASURED = 14, 300


class ScopeTree(ArrayTable):
    selected = Signal(str)

    def __init__(self, model: TextsModel) -> None:
        super().__init__("Scopes and nodes", model)
        self.graph, self.rows, self.opened = ModelGraph([]), list[str](), set[str]()
        self.empty_message, self.wanted, self._texts = "No node or op matches.", "", model
        self.setItemDelegateForColumn(0, _Branches(self))
        self.chosen.connect(lambda row: self.selected.emit(self.rows[row]))
        self.clicked.connect(lambda index: self._toggle(index.row()))
        self.entered_row.connect(lambda index: self._toggle(index.row()))

    def show_graph(self, graph: ModelGraph) -> None:
        self.graph = graph
        self._list()

    def search(self, text: str) -> None:
        self.wanted = text.strip()
        self._list()

    def reveal(self, name: str) -> None:
        scope, before = name, len(self.opened)
        while scope := parent_of(scope):
            self.opened.add(scope)
        if len(self.opened) > before:
            self._list()
        self.show_row(self.rows.index(name) if name in self.rows else None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in (Qt.Key.Key_Left, Qt.Key.Key_Right) or (row := self.currentIndex().row()) < 0:
            super().keyPressEvent(event)
        elif (self.rows[row] in self.opened) == (event.key() == Qt.Key.Key_Left):
            self._toggle(row)
        elif event.key() == Qt.Key.Key_Left and (parent := parent_of(self.rows[row])):
            self.selected.emit(parent)

    def _toggle(self, row: int) -> None:
        if not self.wanted and (name := self.rows[row]) in self.graph.children:
            self.opened ^= {name}
            self._list()

    def _list(self) -> None:
        graph, rows = self.graph, []
        if self.wanted:
            matches = matcher(self.wanted)
            ops = set(filter(matches, {node.op for node in graph.nodes.values()}))
            rows = [name for name, node in graph.nodes.items() if node.op in ops or matches(name)]
        waiting = [] if self.wanted else graph.children.get("", [])[::-1]
        while waiting:
            rows.append(name := waiting.pop())
            waiting += graph.children.get(name, [])[::-1] if name in self.opened else []
        self.rows, is_flat = rows, bool(self.wanted)

        def cell(row: int, column: int) -> str:
            name = rows[row]
            return (
                kind_of(graph, name) if column else name if is_flat else name[len(parent_of(name)) :].removeprefix("/")
            )

        self._texts.show(len(rows), [("Name", LEFT), ("Op", LEFT)], cell)
        self.horizontalHeader().setStretchLastSection(False)
        self.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self._fit_ops()
        self.viewport().update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_ops()

    def _fit_ops(self) -> None:
        kinds = {kind_of(self.graph, name)[:100] for name in self.rows[:: 1 + len(self.rows) // _MOST_MEASURED]}
        needed = max(map(self.fontMetrics().horizontalAdvance, {"Op", *kinds})) + 32
        self.setColumnWidth(1, min(needed, self.width() // 2))


class _Branches(QStyledItemDelegate):
    def __init__(self, tree: ScopeTree) -> None:
        super().__init__(tree)
        self._tree = tree

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        tree, whole = self._tree, QRect(option.rect)
        name = tree.rows[index.row()]
        if not tree.wanted:
            indent = min(name.count("/") * _INDENT, whole.width() // 2) + _INDENT
            option.rect = whole.adjusted(indent, 0, 0, 0)
        super().paint(painter, option, index)
        if not tree.wanted and name in tree.graph.children:
            arrow = icon("chevron-down" if name in tree.opened else "chevron-right")
            arrow.paint(painter, QRect(option.rect.left() - 9, whole.center().y() - 6, 14, 14))
