"""The Utilization panel: a profile's CPU use, what nvidia-smi logged, and how busy a trace's threads were."""

from typing import BinaryIO

from PySide6.QtWidgets import QComboBox

from tbdesk.app.workbench import Workbench
from tbdesk.charts.board import Section
from tbdesk.features.jobs.analysis.policies import named
from tbdesk.features.jobs.figures.gpus import gpu_sections
from tbdesk.features.jobs.model import GpuLog
from tbdesk.features.profiles.figures.building import ShownDevice
from tbdesk.features.profiles.tables import cpu_columns
from tbdesk.features.profiles.ui.base import ProfilePanel
from tbdesk.ui.charts.exports import DataWriter
from tbdesk.ui.charts.saving import Report


class UtilizationPanel(ProfilePanel):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench, "cpu", 2, cpu_columns)
        self._logs: list[tuple[str, GpuLog]] = []
        bench.data_changed.connect(self.refresh)
        self.top = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.top.setAccessibleName("Ops to show")
        self.top.activated.connect(lambda index: self.state.change(top=index or None))
        stacked = self.switch("stacked", "Stacked", "Stack the ops, so that the top is their sum")
        self.arrange([self.top, stacked, self.switch("per_worker", "Per worker", "Divide each op by its workers")])

    def refresh(self) -> None:
        logs = named(self.bench.snapshot, GpuLog) if self.is_in_view else []
        if logs != self._logs:
            has_only_grown, self._logs = [name for name, _ in logs] == [name for name, _ in self._logs], logs
            self.rebuild(has_only_grown)
        else:
            super().refresh()

    def other_sections(self) -> list[Section]:
        return gpu_sections(self._logs)

    def data_writer(self, keys: list[str]) -> DataWriter:
        """The two kinds make no one table: the CPU's charts give theirs, and any others the GPUs'."""
        sections = self.board.sections[1:-1]
        logs = [entry for entry, section in zip(self._logs, sections, strict=True) if section.charts.keys() & set(keys)]

        def write(suffix: str, file: BinaryIO, report: Report) -> None:
            from tbdesk.features.jobs.frames import gpus_frame
            from tbdesk.tables.frames import write_frame

            write_frame(gpus_frame(logs), suffix, file)

        return write if logs else super().data_writer(keys)

    def show_subject(self, subject: ShownDevice) -> None:
        count, top = sum(one.cpu is not None for one in subject.diagnosis.activities), subject.options.top or 0
        self.top.clear()
        self.top.addItems(["All ops", *(f"Top {number}" for number in range(1, count))])
        self.top.setCurrentIndex(top if top < count else 0)
