"""The profile's panels, by their names on the command line."""

from collections.abc import Callable
from typing import NamedTuple

from tbdesk.charts.board import Charts
from tbdesk.features.profiles.figures.building import ShownDevice
from tbdesk.features.profiles.figures.cpu import cpu_charts
from tbdesk.features.profiles.figures.device_queue import device_queue_charts
from tbdesk.features.profiles.figures.queues import queue_charts
from tbdesk.features.profiles.model import Device, ProfileFile


class ProfileCharts(NamedTuple):
    charts: Callable[[ShownDevice], Charts]
    roles: tuple[ProfileFile, ...]
    """The panel needs at least one of these files."""
    has_data: Callable[[Device], object]

    def empty_message(self, device: Device) -> str:
        return "The file has no data to draw." if self.has_data(device) else device.missing_data_message(*self.roles)


PROFILE_PANELS = {
    "device-queue": ProfileCharts(
        device_queue_charts, (ProfileFile.DEVICE_QUEUE, ProfileFile.ITERATOR), lambda device: device.batches
    ),
    "pipeline": ProfileCharts(queue_charts, (ProfileFile.PIPELINE,), lambda device: device.pipeline),
    "cpu": ProfileCharts(cpu_charts, (ProfileFile.CPU,), lambda device: device.cpu),
}


def fitting_panel(device: Device) -> str:
    """Returns the name of the first panel for which the device has data."""
    return next((name for name, panel in PROFILE_PANELS.items() if panel.has_data(device)), "device-queue")
