"""Decides when the profile panels have data, and computes their slow results in advance."""

from tbdesk.features.profiles.analysis.bottleneck import diagnoses
from tbdesk.features.profiles.model import Profile
from tbdesk.features.profiles.panel_data import fitting_panel, panels_with_data
from tbdesk.model.snapshot import Snapshot


def loaded_profiles(snapshot: Snapshot) -> list[Profile]:
    return [profile for profile in snapshot.fully_loaded().of(Profile) if profile.devices]


def has_data(panel: str, snapshot: Snapshot) -> bool:
    """A device with no data at all still gets one panel, which says what is missing."""
    devices = (device for profile in loaded_profiles(snapshot) for device in profile.devices)
    return any(panel in panels_with_data(device) or panel == fitting_panel(device) for device in devices)


def fits(panel: str, snapshot: Snapshot) -> bool:
    """If an op is the bottleneck, the Pipeline panel shows which one it is."""
    if not (profiles := loaded_profiles(snapshot)):
        return False
    device = profiles[0].default_device()
    return panel == ("pipeline" if diagnoses(profiles[0])[device.id].verdict.op else fitting_panel(device))


def prepare(snapshot: Snapshot) -> None:
    for profile in snapshot.fully_loaded().of(Profile):
        for diagnosis in diagnoses(profile).values():
            _ = diagnosis.timeline.throughput  # Fills the cached property.
