"""The Graphs panel."""

from collections.abc import Callable

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QSizePolicy

from tbdesk.charts.figure import Figure
from tbdesk.features.media.ui.content.neighbours import NeighbourDiagram
from tbdesk.features.media.ui.lists import MediaList
from tbdesk.features.media.ui.scope_tree import ScopeTree
from tbdesk.model.graph import GraphEdge, ModelGraph
from tbdesk.model.pausing import finish
from tbdesk.model.text import counted, printable
from tbdesk.ui import widgets
from tbdesk.ui.array_table import ArrayTable
from tbdesk.ui.charts.pens import PaintStyle, PaintTarget
from tbdesk.ui.charts.placeholder import scene_figure
from tbdesk.ui.context import PanelContext
from tbdesk.ui.media_fetcher import LoadedMedia
from tbdesk.ui.models.rows import LEFT
from tbdesk.ui.models.texts import TextsModel
from tbdesk.ui.panels.panel import PanelAction, PanelActions
from tbdesk.ui.panels.refused_filter import RefusalSign
from tbdesk.workspace.charts import ChartView


class _GraphView(QFrame):
    def __init__(self, context: PanelContext, select: Callable[[str], None]) -> None:
        super().__init__()
        self._context, self._select = context, select
        self.scene: NeighbourDiagram | None = None
        self.setProperty("role", "card")
        self.setAccessibleName("Inputs and consumers")
        self.setMinimumSize(220, 110)
        self.setMouseTracking(True)

    @property
    def area(self) -> QRectF:
        return QRectF(self.rect()).adjusted(12, 10, -12, -10)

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


class GraphsPanel(MediaList):
    def __init__(self, context: PanelContext) -> None:
        super().__init__(context, "graphs")
        self.search = widgets.filter_box("Search nodes and ops")
        self.main_widget = self.tree = ScopeTree(TextsModel(self))
        self.diagram = _GraphView(context, self.select)
        self.model = TextsModel(self)
        self.details = ArrayTable("Attributes, inputs and consumers", self.model)
        self.details.horizontalHeader().hide()
        self.heading, self.facts = widgets.label(role="heading"), widgets.label(role="muted")
        self.heading.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.rows: list[tuple[str, str]] = []
        self._first_link = 0
        left = widgets.holder(widgets.column(self.search, self.tree, self.facts, spacing=6))
        right = widgets.holder(
            widgets.column(self.heading, widgets.splitter(False, (self.diagram, 1), (self.details, 1)), spacing=6)
        )
        self.arrange([], widgets.column(widgets.splitter(True, (left, 2), (right, 3))))
        self.search.textChanged.connect(self._search)
        RefusalSign(self.search, lambda: self._search(self.search.text()))
        self.search.returnPressed.connect(self._select_first_match)
        self.tree.selected.connect(self.select)
        for signal in (self.details.clicked, self.details.entered_row):
            signal.connect(lambda index: self._follow_link(index.row()))

    def panel_actions(self) -> PanelActions:
        return {**super().panel_actions(), PanelAction.FIND: lambda: widgets.focus_text(self.search)}

    def present(self, loaded: LoadedMedia | None) -> None:
        previous = self.diagram.scene
        self.diagram.scene = None
        graph = loaded.data if loaded else ModelGraph([])
        self.tree.show_graph(graph)
        if loaded:
            figure = loaded.figure(None, self.context.options.get())
            self.facts.setText(figure.subtitle)
            self.select(previous.name if previous and previous.name in graph else figure.scene.name)

    def custom_figure(self) -> Figure | None:
        scene = self.diagram.scene
        return scene_figure(self.current or "", scene, scene.name) if scene else None

    def select(self, name: str) -> None:
        graph = self.tree.graph
        if not name or name not in graph:
            return
        scene = self.diagram.scene = NeighbourDiagram(graph, name)
        rows = [("Op", graph.nodes[name].op), *graph.nodes[name].details()] if name in graph.nodes else []
        if name in graph.children:
            rows.append(("Contains", counted(graph.sizes.get(name, 0), "node")))
        self._first_link = len(rows)
        for title, links in (("Input", scene.inputs), ("Consumer", scene.consumers)):
            rows += [(f"{title} (control)" if link.is_control else title, link.name) for link in links]
        self.rows = rows
        self.model.show(len(rows), [("", LEFT), ("", LEFT)], lambda row, column: rows[row][column])
        self.details.fit_columns()
        self.details.show_row(None)
        self.heading.setText(printable(name))
        self.tree.reveal(name)
        self.diagram.update()

    def _select_first_match(self) -> None:
        if self.tree.rows:
            self.select(self.tree.rows[0])

    def _follow_link(self, row: int) -> None:
        if row >= self._first_link:
            self.select(self.rows[row][1])

    def _search(self, text: str) -> None:
        self.tree.search(text)
        if self.diagram.scene:
            self.tree.reveal(self.diagram.scene.name)
