"""The charts that nvidia-smi logs add to the Utilization panel."""

from typing import BinaryIO

from PySide6.QtWidgets import QWidget

from tbdesk.charts.board import Board, Section
from tbdesk.features.jobs.analysis.policies import named
from tbdesk.features.jobs.figures.gpus import gpu_sections
from tbdesk.features.jobs.model import GpuLog
from tbdesk.ui.charts.exports import DataWriter
from tbdesk.ui.charts.group import ChartGroup
from tbdesk.ui.charts.saving import Report
from tbdesk.ui.context import PanelContext
from tbdesk.ui.panels.sections import SectionSource
from tbdesk.ui.smoothing_chooser import SmoothingChooser


class GpuSections(SectionSource):
    def __init__(self, context: PanelContext, panel: str) -> None:
        super().__init__()
        self._context = context
        self._is_in_view = False
        self._logs: list[tuple[str, GpuLog]] = []
        self._sections: list[Section] = []
        self._smoothing: float | None = None
        self.chooser = SmoothingChooser("GPU smoothing", lambda weight: context.options.change(gpu_smoothing=weight))
        self.chooser.hide()
        context.data_changed.connect(self._update)
        context.options.changed.connect(self._update)

    def attach(self, group: ChartGroup) -> list[QWidget]:
        return [self.chooser]

    def set_in_view(self, in_view: bool) -> None:
        self._is_in_view = in_view
        self._update()

    def board(self) -> Board:
        return Board(self._sections)

    def data_writer(self, titles: list[str]) -> DataWriter | None:
        logs = [log for log, section in zip(self._logs, self._sections, strict=True) if section.charts.keys() & titles]

        def write(suffix: str, file: BinaryIO, report: Report) -> None:
            from tbdesk.features.jobs.frames import gpus_frame
            from tbdesk.tables.frames import write_frame

            write_frame(gpus_frame(logs), suffix, file)

        return write if logs else None

    def _update(self) -> None:
        logs = named(self._context.snapshot, GpuLog) if self._is_in_view else []
        smoothing = self._context.options.get().gpu_smoothing
        if logs != self._logs or smoothing != self._smoothing:
            has_only_grown = smoothing == self._smoothing and [name for name, _ in logs] == [
                name for name, _ in self._logs
            ]
            self._logs, self._smoothing, self._sections = logs, smoothing, gpu_sections(logs, smoothing)
            self.chooser.show_choice(smoothing)
            self.chooser.setVisible(bool(logs))
            self.changed.emit(has_only_grown)
