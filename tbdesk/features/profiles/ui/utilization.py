"""The Utilization panel: a profile's CPU use. Job logs and traces add their own charts to it."""

from PySide6.QtWidgets import QComboBox

from tbdesk.features.profiles.figures.building import ShownDevice
from tbdesk.features.profiles.tables import cpu_columns
from tbdesk.features.profiles.ui.base import ProfilePanel
from tbdesk.ui.context import PanelContext
from tbdesk.ui.smoothing_chooser import SmoothingChooser


class UtilizationPanel(ProfilePanel):
    def __init__(self, context: PanelContext) -> None:
        super().__init__(context, "cpu", 2, cpu_columns)
        self.top = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.top.setAccessibleName("Ops to show")
        self.top.setMinimumWidth(self.fontMetrics().horizontalAdvance("Top 0") + 34)
        self.top.activated.connect(lambda index: self.state.change(top=index or None))
        self.smoothing = SmoothingChooser("Smoothing", lambda smoothing: self.state.change(smoothing=smoothing))
        stacked = self.switch("stacked", "Stacked", "Stack the ops, so that the top edge shows their total")
        self.arrange(
            [
                self.top,
                stacked,
                self.switch("per_worker", "Per worker", "Divide each op’s CPU use by its number of workers"),
                self.smoothing,
            ]
        )

    def show_device(self, shown: ShownDevice) -> None:
        count = sum(activity.cpu is not None for activity in shown.diagnosis.activities)
        top = shown.options.top or 0
        self.smoothing.show_choice(shown.options.smoothing)
        self.top.clear()
        self.top.addItems(["All ops", *(f"Top {number}" for number in range(1, count))])
        self.top.setCurrentIndex(top if top < count else 0)
