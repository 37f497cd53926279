"""The base class of the media panels that show a grid of charts, and the Histograms and PR curves panels."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from tbdesk.features.media.options import HistogramMode
from tbdesk.features.media.ui.content.kinds import saved_figure
from tbdesk.features.media.ui.controller import MediaController
from tbdesk.ui.charts.exports import DataWriter
from tbdesk.ui.charts.saving import PictureContents, SavedChart
from tbdesk.ui.context import PanelContext
from tbdesk.ui.media_fetcher import LoadedMedia
from tbdesk.ui.panels.card_panel import CardPanel
from tbdesk.ui.value_chooser import ValueChooser
from tbdesk.workspace.charts import ChartView

_MODES = dict(zip(HistogramMode, ("Ridges", "Heat map", "Percentile bands"), strict=True))


class MediaGrid(CardPanel):
    controller: MediaController

    def __init__(self, context: PanelContext, name: str, controls: Sequence[QWidget] = ()) -> None:
        super().__init__(context, name, lambda panel, is_ready: MediaController(panel, name, is_ready), controls)

    def loaded(self, key: str) -> LoadedMedia | None:
        return self.controller.loaded(key, reads_ahead=self.controller.name == "images")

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


class HistogramsPanel(MediaGrid):
    def __init__(self, context: PanelContext) -> None:
        mode = ValueChooser("How to draw the histograms", self._choose)
        super().__init__(context, "histograms", [mode])
        self.mode = mode
        context.options.changed.connect(self._show_mode)
        self._show_mode()

    def _choose(self, mode: HistogramMode) -> None:
        self.group.change_all(lambda view: ChartView())  # Each mode has different axes, so reset the zoom.
        self.context.options.change(histograms=mode)

    def _show_mode(self) -> None:
        self.mode.offer(_MODES, self.context.options.get().histograms)


class PrCurvesPanel(MediaGrid):
    def __init__(self, context: PanelContext) -> None:
        super().__init__(context, "pr-curves")
