"""The base class of panels that show logged media at the step cursor, as a grid of cards."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import QWidget

from tbdesk.charts.figure import Figure
from tbdesk.model.pausing import Pausable
from tbdesk.ui import widgets
from tbdesk.ui.charts.canvas import FigureMaker
from tbdesk.ui.charts.placeholder import Placeholder, scene_figure
from tbdesk.ui.context import PanelContext
from tbdesk.ui.media_fetcher import LoadedMedia
from tbdesk.ui.panels.card_controller import CardController
from tbdesk.ui.panels.chart_panel import ChartPanel
from tbdesk.ui.panels.panel import PaletteEntry, Panel, PanelAction, PanelActions
from tbdesk.workspace.charts import ChartView


class CardPanel(ChartPanel):
    """A subclass provides `loaded`, `contents` and `data_writer`."""

    loaded: Callable[[str], LoadedMedia | None]
    """Returns a card's content. While the cursor's step is loading, this is the content that was shown before."""
    follows_step = True

    def __init__(
        self,
        context: PanelContext,
        name: str,
        make_controller: Callable[[Panel, Callable[[], bool]], CardController],
        controls: Sequence[QWidget],
    ) -> None:
        super().__init__(context, name, "Charts")
        self.group.is_linear = True
        self.controller = controller = make_controller(self, self.is_up_to_date)
        self.save = widgets.button(
            "Save PNG…", self.save_all, tip="Save all the charts that match the filter as one picture"
        )
        bar = widgets.row(controller.filter, *controls, None, self.save, margins=(12, 10, 12, 4))
        bar.setStretchFactor(controller.filter, 100)
        self.setLayout(widgets.column(bar, controller.steps, self.grid, margins=(0, 1, 0, 0)))
        controller.changed.connect(self._show_cards)
        controller.fetcher.arrived.connect(self._redraw)
        for signal in (context.linked.step_changed, context.options.changed):
            signal.connect(self._redraw_all)

    def is_up_to_date(self) -> bool:
        return self.group.scheduler.idle and self.controller.fetcher.is_up_to_date

    def set_in_view(self, in_view: bool) -> None:
        super().set_in_view(in_view)
        self.controller.refresh()

    def panel_actions(self) -> PanelActions:
        return {**super().panel_actions(), PanelAction.FIND: lambda: widgets.focus_text(self.controller.filter)}

    def palette_entries(self) -> list[PaletteEntry]:
        def reveal(title: str) -> None:
            if title not in self.controller.cards.by_title:
                self.context.linked.filter_tags("")
            self.grid.reveal(title)

        first_titles = {card.tag: title for title, card in reversed(self.controller.all_cards().by_title.items())}
        return [
            PaletteEntry(tag, self.controller.kind.title, partial(reveal, title))
            for tag, title in reversed(first_titles.items())
        ]

    def figure_maker(self, key: str) -> FigureMaker:
        def make(view: ChartView) -> Pausable[Figure]:
            self.controller.fetcher.keep_only(self.grid.charts)
            loaded = self.loaded(key)
            yield
            return (
                loaded.figure(self.context.linked.step, self.context.options.get())
                if loaded
                else scene_figure(key, Placeholder("Loading…"))
            )

        return make

    def _show_cards(self) -> None:
        folding = self.grid.folding
        self.grid.show_sections(self.controller.cards.sections, self.controller.empty_message)
        if not self.is_in_view:  # A maximised chart stays maximised when the panel comes back into view.
            self.grid.fold(*folding)
        self.save.setEnabled(bool(self.controller.cards.sections))
        self._redraw_all()

    def _redraw_all(self) -> None:
        for key in self.grid.charts:
            self._redraw(key)

    def _redraw(self, key: str) -> None:
        if chart := self.grid.charts.get(key):
            chart.redraw_soon()
