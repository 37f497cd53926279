"""The Graphs panel: the choice of a graph and a step, and saving."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import BinaryIO

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QMenu

from tbdesk.charts.cards import MediaCards, cards_of
from tbdesk.charts.figure import Figure
from tbdesk.expressions.filtering import matcher, refusal
from tbdesk.features.graphs.availability import GRAPH_KIND, held_graphs
from tbdesk.features.graphs.drawing import drawing_of
from tbdesk.features.graphs.sources import GraphEntry, GraphSource, graph_entries, source_at
from tbdesk.features.graphs.ui.explorer import GraphExplorer
from tbdesk.features.graphs.ui.figures import failure_figure, graph_figure, graph_sheet
from tbdesk.model.graph import HeldGraph
from tbdesk.model.media import MediaError
from tbdesk.model.run import GRAPHS
from tbdesk.ui import widgets
from tbdesk.ui.charts.exports import DataWriter, Exports
from tbdesk.ui.charts.saving import PictureContents, Report
from tbdesk.ui.context import PanelContext
from tbdesk.ui.keys import with_key_names
from tbdesk.ui.panels.card_controller import no_cards_message
from tbdesk.ui.panels.panel import PaletteEntry, Panel, PanelAction, PanelActions
from tbdesk.ui.panels.tag_filter import tag_filter
from tbdesk.ui.step_bar import StepBar
from tbdesk.ui.value_chooser import ValueChooser
from tbdesk.workspace.charts import PanelView

_MENU_ENTRIES = {
    PanelAction.FIT: "&Fit Everything\tF",
    PanelAction.SAVE: with_key_names("&Save Picture…\tCtrl+S"),
    PanelAction.SAVE_WITH_OPTIONS: "Save Picture &with Options…",
    PanelAction.COPY: with_key_names("&Copy Picture\tCtrl+C"),
    PanelAction.SAVE_DATA: "Export &Data…",
}


class GraphsPanel(Panel):
    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        self.setProperty("role", "panel")
        self.entries: dict[str, GraphEntry] = {}
        self._chosen: str | None = None
        self._listed_for: object = None
        self.explorer = explorer = GraphExplorer(context)
        self.main_widget = explorer.chart
        self.exports = Exports(self, context, "graphs", self.contents, self.data_writer, lambda: list(self.entries))
        self.steps = StepBar(context, lambda: explorer.task.idle)
        self.chooser = ValueChooser[str]("Choose the graph to show", self.choose, 24)
        self.chooser.setMinimumWidth(110)
        self.chooser.setMaxVisibleItems(24)
        self.trace = widgets.button(
            "Trace Inputs", explorer.toggle_tracing, tip="Colour the path from the inputs to the selected node (T)"
        )
        self.trace.setCheckable(True)
        self.save = widgets.button(
            "Save PNG…", lambda: self.exports.save([self.current or ""]), tip="Save this view as a picture"
        )
        self.empty_message = widgets.label(role="muted")
        self.empty_message.setWordWrap(True)
        self.empty_message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.filter = tag_filter(context)
        controls = self.filter, self.chooser, self.trace, widgets.menu_button("More", explorer.fill_menu)
        bar = widgets.row(*controls, None, self.save, margins=(12, 10, 12, 4))
        layout = widgets.column(bar, self.steps, explorer, self.empty_message, margins=(0, 1, 0, 0))
        for widget in (explorer, self.empty_message):
            layout.setStretchFactor(widget, 1)
        self.setLayout(layout)
        for signal in (context.data_changed, context.selection_changed, context.linked.tags_changed):
            signal.connect(self._list_graphs)
        context.linked.step_changed.connect(self._show_current)
        context.linked.graph_requested.connect(self._show_requested)
        explorer.changed.connect(self._follow_choices)
        explorer.chart.menu_requested.connect(self._show_menu)

    @property
    def current(self) -> str | None:
        return self._chosen if self._chosen in self.entries else next(iter(self.entries), None)

    def choose(self, title: str | None) -> None:
        self._chosen = title
        self.context.note_view_change()
        self._show_current()

    def set_in_view(self, in_view: bool) -> None:
        super().set_in_view(in_view)
        self._list_graphs()

    def keep_view(self, name: str) -> None:
        explorer = self.explorer

        def read() -> PanelView:
            return replace(explorer.group.zooms(), maximised=self._chosen, choices=explorer.choices.stored())

        def write(view: PanelView) -> None:
            explorer.restore(view)
            self.choose(view.maximised)

        self.context.keep_panel_view(name, read, write)

    def palette_entries(self) -> list[PaletteEntry]:
        return [PaletteEntry(title, "Graphs", partial(self._reveal, title)) for title in self._all_entries()]

    def panel_actions(self) -> PanelActions:
        explorer, exports, titles = self.explorer, self.exports, list(self.entries)
        actions: dict[PanelAction, Callable[[], object]] = {}
        if explorer.side.isHidden():
            actions[PanelAction.RESTORE] = explorer.toggle_filling
        elif explorer.choices.selected:
            actions[PanelAction.RESTORE] = partial(explorer.change, selected="")
        elif self.context.linked.step is not None:
            actions[PanelAction.RESTORE] = partial(self.context.linked.set_step, None)
        if explorer.search.text():
            actions[PanelAction.NEXT] = partial(explorer.select_match, 1)
            actions[PanelAction.PREVIOUS] = partial(explorer.select_match, -1)
        if (title := self.current) is not None:
            actions |= {
                PanelAction.FIT: explorer.chart.fit,
                PanelAction.MAXIMISE: explorer.side.hide,
                PanelAction.SAVE: partial(exports.save, [title]),
                PanelAction.SAVE_ALL: partial(exports.save, titles),
                PanelAction.SAVE_WITH_OPTIONS: partial(exports.save_with_options, [title], titles),
                PanelAction.SAVE_DATA: partial(exports.save_data, [title]),
                PanelAction.COPY: partial(exports.copy, [title]),
            }
        actions[PanelAction.FIND] = explorer.start_search if titles else partial(widgets.focus_text, self.filter)
        return actions

    def contents(self, keys: list[str]) -> PictureContents:
        choices, shown = self.explorer.choices, self.explorer.drawing

        def figure(source: GraphSource) -> Figure:
            try:
                return graph_figure(drawing_of(source, choices, earlier=shown))
            except MediaError as error:
                return failure_figure(source, error)

        view_of = self.explorer.group.view
        return graph_sheet([(partial(figure, self._source(key)), view_of(key)) for key in keys])

    def data_writer(self, keys: list[str]) -> DataWriter:
        run_names = {run.key: run.name for run in self.context.snapshot.runs}
        owners = (self.entries[key] for key in keys)
        names = [owner.name if isinstance(owner, HeldGraph) else run_names[owner.entries[0].key] for owner in owners]
        chosen = list(zip(names, map(self._source, keys), strict=True))

        def write(suffix: str, file: BinaryIO, report: Report) -> None:
            from tbdesk.features.graphs.frames import nodes_frame
            from tbdesk.tables.frames import write_frame

            write_frame(nodes_frame(chosen), suffix, file)

        return write

    def _source(self, title: str) -> GraphSource:
        return source_at(title, self.entries[title], self.context.linked.step)

    def _all_entries(self) -> dict[str, GraphEntry]:
        cards = cards_of(self.context.selection.drawn, GRAPHS, lambda _: True, overlaid=False)
        return graph_entries(cards.by_title, held_graphs(self.context.snapshot))

    def _reveal(self, title: str) -> None:
        if title not in self.entries:
            self.context.linked.filter_tags("")
        self.choose(title)

    def _show_requested(self, key: str, node: str) -> None:
        for title, entry in self._all_entries().items():
            if isinstance(entry, HeldGraph) and entry.key == key:
                self.choose(title)
                self.explorer.select(node)

    def _list_graphs(self) -> None:
        """A panel that is out of view releases its graphs. The tag filter leaves dumps alone, as they have no tags."""
        context, tags = self.context, self.context.linked.tags
        drawn = context.selection.drawn if self.is_in_view else []
        shown = [entry for entry in drawn if GRAPH_KIND.is_in([entry.run])]
        held = held_graphs(context.snapshot) if self.is_in_view else []
        inputs = shown, held, tags, refusal(tags), bool(drawn)
        if inputs == self._listed_for:
            return
        self._listed_for = inputs
        self.entries = graph_entries(cards_of(shown, GRAPHS, matcher(tags), overlaid=False).by_title, held)
        self.empty_message.setText(no_cards_message(GRAPH_KIND, tags, bool(drawn), bool(shown)))
        self._show_current()

    def _show_current(self) -> None:
        title = self.current
        self.chooser.offer({name: name for name in self.entries}, title)
        for widget in (self.chooser, self.trace, self.save):
            widget.setEnabled(title is not None)
        entry = self.entries.get(title or "")
        cards = {} if entry is None or isinstance(entry, HeldGraph) else {entry.title: entry}
        self.steps.show_steps(MediaCards([], cards).steps())
        self.empty_message.setVisible(title is None)
        self.explorer.setVisible(title is not None)
        self.explorer.show_source(None if title is None else self._source(title))

    def _follow_choices(self) -> None:
        self.trace.setChecked(self.explorer.choices.is_tracing)
        self.context.note_view_change()

    def _show_menu(self, place: QPoint) -> None:
        def fill(menu: QMenu) -> None:
            self.explorer.fill_menu(menu)
            menu.addSeparator()
            actions = self.panel_actions()
            for action, text in _MENU_ENTRIES.items():
                if action in actions:
                    menu.addAction(text, actions[action])

        self.explorer.chart.forget_pointer()
        widgets.popup_menu(self, place, fill)
