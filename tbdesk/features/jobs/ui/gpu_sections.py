"""The charts that nvidia-smi logs add to the Utilization panel."""

from typing import BinaryIO

from tbdesk.charts.board import Board, Section
from tbdesk.features.jobs.analysis.policies import named
from tbdesk.features.jobs.figures.gpus import gpu_sections
from tbdesk.features.jobs.model import GpuLog
from tbdesk.ui.charts.exports import DataWriter
from tbdesk.ui.charts.saving import Report
from tbdesk.ui.context import PanelContext
from tbdesk.ui.panels.sections import SectionSource


class GpuSections(SectionSource):
    def __init__(self, context: PanelContext, panel: str) -> None:
        super().__init__()
        self._context = context
        self._is_in_view = False
        self._logs: list[tuple[str, GpuLog]] = []
        self._sections: list[Section] = []
        context.data_changed.connect(self._update)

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
        if logs != self._logs:
            has_only_grown = [name for name, _ in logs] == [name for name, _ in self._logs]
            self._logs, self._sections = logs, gpu_sections(logs)
            self.changed.emit(has_only_grown)
