"""Which of a profile's panels have data for a device. The reader needs this too, so it imports no charts."""

from tbdesk.features.profiles.model import Device


def panels_with_data(device: Device) -> list[str]:
    data = {"device-queue": device.batches, "pipeline": device.pipeline, "cpu": device.cpu}
    return [name for name, part in data.items() if part]


def fitting_panel(device: Device) -> str:
    """Returns the name of the first panel for which the device has data."""
    return next(iter(panels_with_data(device)), "device-queue")
