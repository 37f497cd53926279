"""The base class of the media panels that show a grid of charts, and the Histograms and PR curves panels."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QWidget

from tbdesk.charts.figure import Figure
from tbdesk.features.media.options import HistogramMode
from tbdesk.features.media.ui.content.kinds import saved_figure
from tbdesk.features.media.ui.controller import MediaController
from tbdesk.model.pausing import Pausable
from tbdesk.ui import widgets
from tbdesk.ui.charts.canvas import FigureMaker
from tbdesk.ui.charts.exports import DataWriter
from tbdesk.ui.charts.placeholder import Placeholder, scene_figure
from tbdesk.ui.charts.saving import PictureContents, SavedChart
from tbdesk.ui.context import PanelContext
from tbdesk.ui.panels.chart_panel import ChartPanel
from tbdesk.ui.panels.panel import PaletteEntry, PanelAction, PanelActions
from tbdesk.workspace.charts import ChartView


class MediaGrid(ChartPanel):
    follows_step = True

    def __init__(self, context: PanelContext, name: str, controls: Sequence[QWidget] = ()) -> None:
        super().__init__(context, name, f"Charts of the {name} panel")
        self.group.is_linear = True
        self.controller = controller = MediaController(
            self, name, lambda: self.group.scheduler.idle and self.controller.fetcher.is_up_to_date
        )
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
            loaded = self.controller.loaded(key, reads_ahead=self.controller.name == "images")
            yield
            return (
                loaded.figure(self.context.linked.step, self.context.options.get())
                if loaded
                else scene_figure(key, Placeholder("Loading…"))
            )

        return make

    def contents(self, keys: list[str]) -> PictureContents:
        cards, context = self.controller.cards.by_title, self.context
        return PictureContents(
            [
                SavedChart(
                    saved_figure(self.controller.name, cards[key], context.linked.step, context.options.get()),
                    self.group.view(key),
                )
                for key in keys
            ]
        )

    def data_writer(self, keys: list[str]) -> DataWriter:
        return self.controller.data_writer(keys)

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


class HistogramsPanel(MediaGrid):
    def __init__(self, context: PanelContext) -> None:
        mode = widgets.chooser("How to draw the histograms", lambda index: self._choose(index))
        super().__init__(context, "histograms", [mode])
        self.mode = mode
        self.mode.addItems(["Ridges", "Heat map", "Percentile bands"])
        context.options.changed.connect(self._show_mode)
        self._show_mode()

    def _choose(self, index: int) -> None:
        self.group.change_all(lambda view: ChartView())  # Each mode has different axes, so reset the zoom.
        self.context.options.change(histograms=list(HistogramMode)[index])

    def _show_mode(self) -> None:
        self.mode.setCurrentIndex(list(HistogramMode).index(self.context.options.get().histograms))


class PrCurvesPanel(MediaGrid):
    def __init__(self, context: PanelContext) -> None:
        super().__init__(context, "pr-curves")
