"""The profile's panels, by their names on the command line."""

from collections.abc import Callable
from typing import NamedTuple

from tbdesk.figures.board import Charts
from tbdesk.figures.profile.building import Subject
from tbdesk.figures.profile.cpu import cpu_charts
from tbdesk.figures.profile.device_queue import device_queue_charts
from tbdesk.figures.profile.queues import queue_charts
from tbdesk.model.profile import Device, Role


class ProfilePanel(NamedTuple):
    charts: Callable[[Subject], Charts]
    roles: tuple[Role, ...]
    """The files of which it needs one."""
    has_data: Callable[[Device], object]

    def excuse(self, device: Device) -> str:
        return "The file holds nothing to draw." if self.has_data(device) else device.lack(*self.roles)


PROFILE_PANELS = {
    "device-queue": ProfilePanel(device_queue_charts, (Role.DEVICE_QUEUE, Role.ITERATOR), lambda one: one.batches),
    "pipeline": ProfilePanel(queue_charts, (Role.PIPELINE,), lambda one: one.pipeline),
    "cpu": ProfilePanel(cpu_charts, (Role.CPU,), lambda one: one.cpu),
}


def fitting_panel(device: Device) -> str:
    return next((name for name, panel in PROFILE_PANELS.items() if panel.has_data(device)), "device-queue")
