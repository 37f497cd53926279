"""The Images panel."""

import time
from functools import partial

from PySide6.QtCore import QSignalBlocker, QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QMenu, QWidget

from tbdesk.features.media.ui.content.decoding import DecodedImage
from tbdesk.features.media.ui.grids import MediaGrid
from tbdesk.features.media.ui.image_chart import ImageChart
from tbdesk.features.media.ui.originals import add_sample_actions, save_original
from tbdesk.formats.clips import IMAGES
from tbdesk.ui import widgets
from tbdesk.ui.context import PanelContext


class ImagesPanel(MediaGrid):
    def __init__(self, context: PanelContext) -> None:
        sliders = {name: widgets.Slider(name.title()) for name in ("brightness", "contrast")}
        labels = [widgets.label(name.title(), "muted") for name in sliders]
        reset = widgets.button(
            "Reset",
            partial(context.options.change, brightness=0, contrast=0),
            "link",
            "Show the images as they were logged",
        )
        controls: list[QWidget] = [part for pair in zip(labels, sliders.values(), strict=True) for part in pair]
        super().__init__(context, "images", [*controls, reset])
        self.sliders, self._labels, self._reset = sliders, labels, reset
        for name, slider in sliders.items():
            slider.setRange(-100, 100)
            slider.setSingleStep(5)
            slider.valueChanged.connect(lambda value, name=name: context.options.change(**{name: value}))
        for label in labels:
            label.setMinimumWidth(1)
        self.grid.chart_class = ImageChart
        self.grid.add_to_menu = self._fill_menu
        self.group.shares_view = True
        self._animation = QTimer(self, interval=40)
        self._animation.timeout.connect(self._animate)
        context.options.changed.connect(self._show_options)
        self._show_options()

    def set_in_view(self, in_view: bool) -> None:
        super().set_in_view(in_view)
        if in_view:
            self._animation.start()
        else:
            self._animation.stop()

    def resizeEvent(self, event: QResizeEvent) -> None:
        for label in self._labels:
            label.setVisible(self.width() > 600)

    def _show_options(self) -> None:
        for name, slider in self.sliders.items():
            with QSignalBlocker(slider):
                slider.setValue(getattr(self.context.options.get(), name))
        self._reset.setEnabled(any(slider.value() for slider in self.sliders.values()))

    def _animate(self) -> None:
        now = time.monotonic()
        for chart in self.grid.charts.values():
            tiles = chart.tiles if isinstance(chart, ImageChart) else None
            if (
                tiles
                and tiles.is_animated
                and any(picture.frame_at(now) != picture.frame_at(tiles.last_paint_time) for picture in tiles.pictures)
            ):
                chart.redraw_soon()

    def _fill_menu(self, key: str, menu: QMenu) -> None:
        def save(number: int) -> None:
            save_original(self, self.context, f"{key} {step} {number}", pictures[number].data, IMAGES)

        chart = self.grid.charts[key]
        if isinstance(chart, ImageChart) and chart.tiles and chart.figure:
            samples = enumerate(chart.tiles.samples, 1)
            pictures = {number: sample for number, sample in samples if isinstance(sample, DecodedImage)}
            step = chart.figure.subtitle.partition(" · ")[0].replace(",", "").lower()
            add_sample_actions(menu, "Save &Original…", dict.fromkeys(pictures, ""), save)
