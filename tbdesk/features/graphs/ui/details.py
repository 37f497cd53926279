"""The selected node or scope between its neighbours, and a table of its attributes and links."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QFrame, QSizePolicy, QWidget

from tbdesk.features.graphs.ui.neighbours import NeighbourDiagram, relative_name
from tbdesk.model.graph import GraphEdge, ModelGraph
from tbdesk.model.pausing import finish
from tbdesk.model.text import counted, printable
from tbdesk.ui import widgets
from tbdesk.ui.array_table import ArrayTable
from tbdesk.ui.charts.pens import PaintStyle, PaintTarget
from tbdesk.ui.context import PanelContext
from tbdesk.ui.models.rows import LEFT
from tbdesk.ui.models.texts import TextsModel
from tbdesk.workspace.charts import ChartView


class NodeFacts(NamedTuple):
    neighbours: NeighbourDiagram
    rows: list[tuple[str, str]]
    first_link: int
    """From this row on, each row names an input or a consumer."""


def facts_of(graph: ModelGraph, name: str) -> NodeFacts:
    """This is slow for a large scope, so the GUI thread must not call it."""
    neighbours = NeighbourDiagram(graph, name)
    rows = [("Op", graph.nodes[name].op), *graph.nodes[name].details()] if name in graph.nodes else []
    if name in graph.children:
        rows.append(("Contains", counted(graph.sizes.get(name, 0), "node")))
    first_link = len(rows)
    rows += [("Control input" if link.is_control else "Input", link.name) for link in neighbours.inputs]
    rows += [("Control output" if link.is_control else "Consumer", link.name) for link in neighbours.consumers]
    return NodeFacts(neighbours, rows, first_link)


class _NeighbourView(QFrame):
    def __init__(self, context: PanelContext, select: Callable[[str], None]) -> None:
        super().__init__()
        self._context, self._select = context, select
        self.scene: NeighbourDiagram | None = None
        self.setProperty("role", "card")
        self.setAccessibleName("Inputs and consumers")
        self.setMinimumSize(220, 96)
        self.setMouseTracking(True)

    @property
    def area(self) -> QRectF:
        return QRectF(self.rect()).adjusted(8, 7, -8, -7)

    def _name_at(self, place: QPointF) -> str | None:
        boxes = self.scene.boxes(self.area) if self.scene else ()
        return next((link.name for link, box, _ in boxes if isinstance(link, GraphEdge) and box.contains(place)), None)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        name = self._name_at(event.position())
        self.setCursor(Qt.CursorShape.PointingHandCursor if name else Qt.CursorShape.ArrowCursor)
        self.setToolTip(widgets.tooltip(name) if name else "")

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if name := self._name_at(event.position()):
            self._select(name)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.scene:
            with QPainter(self) as painter:
                finish(
                    self.scene.paint(
                        painter, self.area, ChartView(), PaintStyle(self._context.theme, PaintTarget.SCREEN, 1)
                    )
                )


class NodeDetails(QWidget):
    followed = Signal(str)
    """Carries the name of the input or consumer that the user chose."""

    def __init__(self, context: PanelContext) -> None:
        super().__init__()
        self.facts: NodeFacts | None = None
        self.heading = widgets.label(role="heading")
        self.heading.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.neighbours = _NeighbourView(context, self.followed.emit)
        self._model = TextsModel(self)
        self.table = ArrayTable("Attributes, inputs and consumers", self._model)
        self.table.horizontalHeader().hide()
        parts = widgets.splitter(False, (self.neighbours, 1), (self.table, 1))
        self.setLayout(widgets.column(self.heading, parts, spacing=6))
        self.hide()
        for signal in (self.table.clicked, self.table.entered_row):
            signal.connect(lambda index: self._follow_link(index.row()))

    def show_facts(self, facts: NodeFacts | None) -> None:
        if facts is self.facts:
            return
        self.facts = facts
        self.setVisible(facts is not None)
        self.neighbours.scene = facts.neighbours if facts else None
        self.neighbours.update()
        rows = facts.rows if facts else []

        def cell(row: int, column: int) -> str:
            text = rows[row][column]
            return relative_name(text, facts.neighbours.name) if facts and column and row >= facts.first_link else text

        self._model.show(len(rows), [("", LEFT), ("", LEFT)], cell)
        self.table.fit_columns(widest=130)
        self.table.show_row(None)
        name = facts.neighbours.name if facts else ""
        self.heading.setToolTip(widgets.tooltip(name))
        self._show_name()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._show_name()

    def _show_name(self) -> None:
        name = printable(self.facts.neighbours.name) if self.facts else ""
        self.heading.setText(self.heading.fontMetrics().elidedText(name, Qt.TextElideMode.ElideLeft, self.width()))

    def _follow_link(self, row: int) -> None:
        if self.facts and row >= self.facts.first_link:
            self.followed.emit(self.facts.rows[row][1])
