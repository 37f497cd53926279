"""The profile's panels, by their names on the command line."""

from collections.abc import Callable
from typing import NamedTuple

from tbdesk.charts.board import Charts
from tbdesk.features.profiles.figures.building import ShownDevice
from tbdesk.features.profiles.figures.cpu import cpu_charts
from tbdesk.features.profiles.figures.device_queue import device_queue_charts
from tbdesk.features.profiles.figures.queues import queue_charts
from tbdesk.features.profiles.model import Device, ProfileFile
from tbdesk.features.profiles.panel_data import panels_with_data


class ProfileCharts(NamedTuple):
    charts: Callable[[ShownDevice], Charts]
    roles: tuple[ProfileFile, ...]
    """The panel needs at least one of these files."""


PROFILE_PANELS = {
    "device-queue": ProfileCharts(device_queue_charts, (ProfileFile.DEVICE_QUEUE, ProfileFile.ITERATOR)),
    "pipeline": ProfileCharts(queue_charts, (ProfileFile.PIPELINE,)),
    "cpu": ProfileCharts(cpu_charts, (ProfileFile.CPU,)),
}


def empty_message(panel: str, device: Device) -> str:
    if panel in panels_with_data(device):
        return "The file has no data to draw."
    return device.missing_data_message(*PROFILE_PANELS[panel].roles)
