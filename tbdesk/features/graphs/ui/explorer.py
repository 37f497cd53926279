"""One graph in the window: its diagram, its list of nodes, and the details of the selected node."""

from functools import partial
from typing import Any, NamedTuple

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QMenu, QWidget

from tbdesk.charts.figure import Figure
from tbdesk.features.graphs.choices import GraphChoices
from tbdesk.features.graphs.drawing import GraphDrawing, drawing_of
from tbdesk.features.graphs.folding import Folding, contents_of
from tbdesk.features.graphs.parts import GraphPart, PartKind
from tbdesk.features.graphs.roles import Clutter
from tbdesk.features.graphs.sources import GraphSource
from tbdesk.features.graphs.ui.chart import GraphChart
from tbdesk.features.graphs.ui.details import NodeDetails, NodeFacts, facts_of
from tbdesk.features.graphs.ui.figures import failure_figure, graph_figure
from tbdesk.features.graphs.ui.scope_tree import ScopeTree
from tbdesk.model.graph import ModelGraph
from tbdesk.model.media import MediaError
from tbdesk.model.pausing import Pausable
from tbdesk.ui import widgets
from tbdesk.ui.charts.group import ChartGroup
from tbdesk.ui.charts.placeholder import Placeholder, scene_figure
from tbdesk.ui.charts.readout import Readout
from tbdesk.ui.charts.scheduler import PaintPriority
from tbdesk.ui.context import PanelContext
from tbdesk.ui.latest_task import LatestTaskRunner
from tbdesk.ui.models.texts import TextsModel
from tbdesk.ui.panels.refused_filter import RefusalSign
from tbdesk.workspace.charts import ChartView, PanelView

_CLUTTER_ENTRIES = {
    Clutter.CONSTANTS: "Show Constants and W&eights",
    Clutter.TRAINING: "Show &Gradients, Updates and Summaries",
}


class _ShownGraph(NamedTuple):
    figure: Figure
    source: GraphSource
    causes: tuple[str, ...]
    """Why the graph, or a part of it, could not be read."""
    drawing: GraphDrawing | None = None
    facts: NodeFacts | None = None


def _prepared(
    source: GraphSource, choices: GraphChoices, query: str, revealed: list[str], earlier: _ShownGraph | None
) -> _ShownGraph:
    try:
        drawing = drawing_of(source, choices, query, revealed, earlier.drawing if earlier else None)
    except MediaError as error:
        return _ShownGraph(failure_figure(source, error), source, (str(error),))
    name, facts = drawing.selected_name, earlier.facts if earlier else None
    if not (facts and facts.neighbours.graph is drawing.graph and facts.neighbours.name == name):
        facts = facts_of(drawing.graph, name) if name else None
    return _ShownGraph(graph_figure(drawing), source, drawing.graph.notes, drawing, facts)


class GraphExplorer(QWidget):
    """A task thread works out each change. Until it has, the earlier picture stays."""

    changed = Signal()
    """Emitted when `choices` has changed."""

    def __init__(self, context: PanelContext) -> None:
        super().__init__()
        self.choices = GraphChoices()
        self.shown: _ShownGraph | None = None
        self.task = LatestTaskRunner(self)
        self._context = context
        self._source: GraphSource | None = None
        self._must_reveal = False
        self._anchor: str | None = ""
        """The key of the box that was just opened or closed. It is None if the camera is meant for the next diagram."""
        self._pending_moves = 0
        self.group = ChartGroup(context, self)
        self.chart = GraphChart(self.group, Readout(self), self)
        self.search = widgets.filter_box("Search nodes and ops")
        self.tree = ScopeTree(TextsModel(self))
        self.details = NodeDetails(context)
        listing = widgets.holder(widgets.column(self.search, self.tree, spacing=6))
        self.side = side = widgets.splitter(False, (listing, 2), (self.details, 3))
        self.setLayout(widgets.column(widgets.splitter(True, (self.chart, 7), (side, 3)), margins=(12, 4, 12, 12)))
        self.group.view_changed.connect(lambda _: self._follow_camera())
        context.theme_changed.connect(self.chart.redraw)
        self.chart.selected.connect(lambda key: self.change(selected=key))
        self.chart.toggled.connect(self.toggle)
        self.chart.unfold_toggled.connect(self.toggle_unfolded)
        self.chart.trace_toggled.connect(self.toggle_tracing)
        self.chart.filling_toggled.connect(self.toggle_filling)
        self.tree.selected.connect(self.select)
        self.details.followed.connect(self._follow_link)
        self.search.textChanged.connect(lambda _: self._update())
        self.search.returnPressed.connect(partial(self.select_match, 1))
        RefusalSign(self.search, self._update)
        self.task.finished.connect(self._select_pending_match)
        self.task.slow_changed.connect(self._show_progress)

    @property
    def drawing(self) -> GraphDrawing | None:
        return self.shown.drawing if self.shown else None

    def show_source(self, source: GraphSource | None) -> None:
        """With None, releases the graph."""
        earlier, self._source = self._source, source
        if source is None:
            self.task.cancel()
            self.shown = None
            self.chart.bind(None, None)
            self._show_parts(None, None)
        elif earlier is None or (earlier.title, earlier.version) != (source.title, source.version):
            if self.chart.key is None:
                self.chart.bind(source.title, self._make_figure)
            self._update(supersedes=earlier is None or earlier.title != source.title)

    def set_choices(self, choices: GraphChoices) -> None:
        self.choices = choices
        self._update()
        self.changed.emit()

    def restore(self, view: PanelView) -> None:
        self._anchor = None
        self.set_choices(GraphChoices.from_stored(view.choices))
        self.group.restore(view)

    def change(self, **fields: Any) -> None:
        self.set_choices(self.choices._replace(**fields))

    def select(self, name: str) -> None:
        """Also opens the scopes around the node or scope, and brings it into view."""
        self._must_reveal = True
        self.change(selected=name)

    def select_match(self, moves: int) -> None:
        """Moves forwards through the matches, or backwards if `moves` is negative."""
        if not self.task.idle:  # The search has not ended yet.
            self._pending_moves += moves
        elif self.drawing and (matches := self.drawing.matches):
            name = self.drawing.selected_name
            outside = -1 if moves > 0 else len(matches)
            index = matches.index(name) if name in matches else outside
            self.select(matches[(index + moves) % len(matches)])

    def toggle(self, key: str) -> None:
        if (part := self._part(key)) and part.children and self.drawing:
            folding = self.choices.folding
            is_open = key in folding.open_keys(self.drawing.default_open) or key in folding.unfolded
            is_open = is_open and (key in folding.unfolded or bool(contents_of(part)))
            # A repeat of single nodes has nothing inside but its copies.
            opened = folding.with_open({key}) if contents_of(part) else folding.with_unfolded(key)
            self._fold(key, folding.with_open({key}, False) if is_open else opened)

    def toggle_unfolded(self, key: str) -> None:
        """Acts on the nearest repeat around the part."""
        if (part := self._part(key)) and self.drawing:
            for outer in (part, *self.drawing.outline.ancestors(part)):
                if outer.kind is PartKind.REPEAT:
                    folding = self.choices.folding
                    self._fold(outer.key, folding.with_unfolded(outer.key, outer.key not in folding.unfolded))
                    return

    def toggle_tracing(self) -> None:
        self.change(is_tracing=not self.choices.is_tracing)
        if self.choices.is_tracing and not self.choices.selected:
            self._context.notify("Select a node to see the path from the inputs to it.")

    def toggle_filling(self) -> None:
        """Lets the diagram fill the panel, or brings back the list and the details."""
        self.side.setVisible(self.side.isHidden())

    def start_search(self) -> None:
        self.side.show()
        widgets.focus_text(self.search)

    def fill_menu(self, menu: QMenu) -> None:
        part = self._part(self.choices.selected)
        key = part.key if part else ""
        around = [part, *self.drawing.outline.ancestors(part)] if part and self.drawing else []
        menu.addAction("&Open or Close the Scope\tEnter", partial(self.toggle, key)).setEnabled(
            bool(part and part.children)
        )
        has_repeat = any(outer.kind is PartKind.REPEAT for outer in around)
        menu.addAction("&Unfold or Fold the Repeated Block\tU", partial(self.toggle_unfolded, key)).setEnabled(
            has_repeat
        )
        widgets.add_switch(menu, "&Trace Inputs\tT", self.choices.is_tracing, lambda _: self.toggle_tracing())
        menu.addSeparator()
        menu.addAction("Open &All Scopes", partial(self.open_all, True))
        menu.addAction("Close A&ll Scopes", partial(self.open_all, False))
        menu.addAction("&Reset the Diagram", self._reset)
        menu.addSeparator()
        widgets.add_switch(menu, "Show the List of &Nodes", not self.side.isHidden(), self.side.setVisible)
        for clutter, text in _CLUTTER_ENTRIES.items():
            widgets.add_switch(menu, text, clutter in self.choices.shown, partial(self._show_clutter, clutter))

    def _select_pending_match(self) -> None:
        moves, self._pending_moves = self._pending_moves, 0
        if moves:
            self.select_match(moves)

    def _follow_link(self, name: str) -> None:
        if self.drawing and name in self.drawing.graph:
            self.select(name)

    def _part(self, key: str) -> GraphPart | None:
        return self.drawing.outline.find(key) if self.drawing else None

    def _fold(self, key: str, folding: Folding) -> None:
        self._anchor = key
        self.change(folding=folding, selected=key)

    def open_all(self, is_open: bool) -> None:
        if self.drawing:
            keys = {key for key, part in self.drawing.outline.parts.items() if key and part.children}
            self.change(folding=Folding().with_open(keys, is_open))
            self.group.fit_all()

    def _reset(self) -> None:
        self.set_choices(GraphChoices())
        self.group.fit_all()

    def _show_clutter(self, clutter: Clutter, is_shown: bool) -> None:
        self.change(shown=self.choices.shown | {clutter} if is_shown else self.choices.shown - {clutter})
        self.group.fit_all()

    def _update(self, supersedes: bool = True) -> None:
        if self._source:
            revealed = [self.choices.selected] if self._must_reveal else []
            work = partial(_prepared, self._source, self.choices, self.search.text().strip(), revealed, self.shown)
            self.task.run(work, self._show, supersedes)

    def _show(self, shown: _ShownGraph) -> None:
        self.shown = shown
        if self.chart.key != shown.figure.title:
            self.chart.bind(shown.figure.title, self._make_figure)
            self._anchor = None
        self._show_parts(shown.drawing, shown.facts)
        self.chart.redraw(priority=PaintPriority.URGENT)
        self.chart.arrange()
        if shown.causes:
            self._context.report_problems(shown.source.title, shown.source.problems(shown.causes))
        if shown.drawing and shown.drawing.choices != self.choices:
            self.choices = shown.drawing.choices
            self.changed.emit()

    def _show_parts(self, drawing: GraphDrawing | None, facts: NodeFacts | None) -> None:
        scene = self.shown.figure.scene if self.shown and drawing else None
        self.chart.show_scene(scene, self._anchor, self._must_reveal)
        if self._source:
            self._anchor, self._must_reveal = "", False
        self.tree.show_graph(drawing.graph if drawing else ModelGraph([]), drawing.matches if drawing else None)
        self.tree.empty_message = "No node or op matches." if drawing else ""
        if facts is not self.details.facts or self.tree.matches is None:
            self.tree.reveal(drawing.selected_name if drawing else "")
        self.details.show_facts(facts)

    def _make_figure(self, view: ChartView) -> Pausable[Figure]:
        yield
        return self.shown.figure if self.shown else scene_figure("", Placeholder("Loading…"))

    def _follow_camera(self) -> None:
        self.chart.redraw(priority=PaintPriority.URGENT)
        self._context.note_view_change()

    def _show_progress(self, is_slow: bool) -> None:
        self.chart.setCursor(Qt.CursorShape.BusyCursor if is_slow else Qt.CursorShape.ArrowCursor)
