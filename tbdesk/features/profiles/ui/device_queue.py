"""The Device queue panel."""

from tbdesk.features.profiles.figures.building import ShownDevice
from tbdesk.features.profiles.figures.device_queue import is_by_batch, statistics_table
from tbdesk.features.profiles.tables import batch_columns
from tbdesk.features.profiles.ui.base import ProfilePanel
from tbdesk.model.pausing import Pausable, on_worker
from tbdesk.ui import widgets
from tbdesk.ui.charts.group import SharedAxis
from tbdesk.ui.charts.scheduler import PaintPriority
from tbdesk.ui.context import PanelContext
from tbdesk.ui.text_table import TextTable


class DeviceQueuePanel(ProfilePanel):
    def __init__(self, context: PanelContext) -> None:
        super().__init__(context, "device-queue", 1, batch_columns)
        self._batch_axis = SharedAxis(self)
        self.x_axis = widgets.chooser("X axis", lambda index: self.state.change(by_batch=bool(index)))
        self.x_axis.addItems(["By time", "By batch"])
        self.overlay = self.switch("overlaid", "All devices", "Overlay the devices to find a slow one")
        self.statistics = TextTable("Statistics for the visible range")
        self.group.view_changed.connect(self._update_statistics)
        self.arrange(
            [self.x_axis, self.overlay, self.switch("throughput", "Throughput", "Show the throughput chart")],
            self.statistics,
        )

    def show_device(self, shown: ShownDevice) -> None:
        by_batch = is_by_batch(shown)
        self.x_axis.setCurrentIndex(1 if by_batch else 0)
        self.x_axis.setEnabled(by_batch == shown.options.by_batch)
        self.overlay.setVisible(shown.options.overlaid or len(shown.all_devices) > 1)
        self.group.join(self._batch_axis if by_batch else self.state.time_axis)
        self._update_statistics()

    def _update_statistics(self) -> None:
        if self.state.shown_device and self.is_in_view:
            self.group.scheduler.start(self, self._compute_statistics(self.state.shown_device), PaintPriority.NORMAL)

    def _compute_statistics(self, shown: ShownDevice) -> Pausable[None]:
        rows = yield from on_worker(statistics_table(shown, self.group.axis.limits))
        self.statistics.show_rows(rows)
