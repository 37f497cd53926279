"""The CPU panel."""

from PySide6.QtWidgets import QComboBox

from tbdesk.figures.profile.building import Subject
from tbdesk.tables.profiles import cpu_columns
from tbdesk.ui.panels.profile.base import ProfilePanel
from tbdesk.ui.workbench import Workbench


class CpuPanel(ProfilePanel):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench, "cpu", 2, cpu_columns)
        self.top = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.top.setAccessibleName("Ops to show")
        self.top.activated.connect(lambda index: self.state.change(top=index or None))
        stacked = self.switch("stacked", "Stacked", "Stack the ops, so that the top is their sum")
        self.arrange([self.top, stacked, self.switch("per_worker", "Per worker", "Divide each op by its workers")])

    def show_subject(self, subject: Subject) -> None:
        count, top = sum(one.cpu is not None for one in subject.diagnosis.activities), subject.options.top or 0
        self.top.clear()
        self.top.addItems(["All ops", *(f"Top {number}" for number in range(1, count))])
        self.top.setCurrentIndex(top if top < count else 0)
