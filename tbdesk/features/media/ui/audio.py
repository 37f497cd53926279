"""The Audio panel."""

import os
import shutil
import time

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QMenu, QWidget

from tbdesk.features.media.ui.grids import MediaGrid
from tbdesk.features.media.ui.originals import add_sample_actions, list_samples, save_original
from tbdesk.formats.clips import SOUNDS, suffix_for
from tbdesk.model.media import Clip
from tbdesk.model.problem import reason
from tbdesk.storage.output import replacing, safe_name
from tbdesk.storage.places import cache_folder
from tbdesk.ui import message_boxes, widgets
from tbdesk.ui.charts.chart import Chart
from tbdesk.ui.charts.group import ChartGroup
from tbdesk.ui.charts.readout import Readout
from tbdesk.ui.context import PanelContext


class AudioPanel(MediaGrid):
    def __init__(self, context: PanelContext) -> None:
        super().__init__(context, "audio")
        self.grid.chart_class = self._new_chart
        self.grid.add_to_menu = self._fill_menu

    def _new_chart(self, group: ChartGroup, readout: Readout, parent: QWidget) -> Chart:
        chart = Chart(group, readout, parent)
        listen = widgets.button("Listen", lambda: self._listen(chart), "link", "Play in the system’s audio player")
        chart.buttons = [listen]
        listen.setParent(chart.viewport())
        listen.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        listen.show()
        return chart

    def _clips(self, key: str) -> dict[int, Clip]:
        """Returns the clips by their sample numbers."""
        loaded = self.controller.loaded(key)
        return {number: clip for number, _, clip in loaded.data} if loaded and loaded.data else {}

    def _listen(self, chart: Chart) -> None:
        def fill(menu: QMenu) -> None:
            list_samples(menu, _labels_of(clips), lambda number: self._play(key, clips[number]))

        key = chart.key or ""
        clips = self._clips(key)
        if len(clips) == 1:
            self._play(key, next(iter(clips.values())))
        elif clips:
            widgets.popup_menu(self, chart.buttons[0].mapToGlobal(chart.buttons[0].rect().bottomLeft()), fill)

    def _fill_menu(self, key: str, menu: QMenu) -> None:
        clips = self._clips(key)
        labels = _labels_of(clips)
        add_sample_actions(menu, "Lis&ten", labels, lambda number: self._play(key, clips[number]))
        add_sample_actions(
            menu, "Save &Original…", labels, lambda n: save_original(self, self.context, key, clips[n].data, SOUNDS)
        )

    def _play(self, key: str, clip: Clip) -> None:
        def write() -> str:
            folder = os.path.join(cache_folder(), "playing")
            shutil.rmtree(folder, ignore_errors=True)
            os.makedirs(folder, exist_ok=True)
            path = os.path.join(folder, f"{safe_name(key)}-{time.time_ns() % 10**9}.{suffix}")
            with replacing(path) as file:
                file.write(clip.data)
            return path

        def start(path: str) -> None:
            if not QDesktopServices.openUrl(QUrl.fromLocalFile(path)):
                fail(f"the system has no player for {suffix.upper()}. The clip was saved as {path}")

        def fail(cause: str) -> None:
            message_boxes.show_message(self, "Cannot Play Audio", f"The clip could not be played: {cause}.")

        suffix = suffix_for(clip.data, SOUNDS)
        if suffix == "bin":
            fail("it is not in WAV, FLAC, Ogg or MP3 format")
        else:
            self.context.tasks.run(write, start, lambda error: fail(reason(error)))


def _labels_of(clips: dict[int, Clip]) -> dict[int, str]:
    return {number: clip.label for number, clip in clips.items()}
