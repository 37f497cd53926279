"""Decides when the profile panels have data, and computes their slow results in advance."""

from tbdesk.features.profiles.analysis.bottleneck import diagnoses
from tbdesk.features.profiles.figures.panels import fitting_panel
from tbdesk.features.profiles.model import Profile
from tbdesk.model.snapshot import Snapshot


def loaded_profiles(snapshot: Snapshot) -> list[Profile]:
    return [profile for profile in snapshot.fully_loaded().of(Profile) if profile.devices]


def fits(panel: str, snapshot: Snapshot) -> bool:
    profiles = loaded_profiles(snapshot)
    return bool(profiles) and fitting_panel(profiles[0].default_device()) == panel


def prepare(snapshot: Snapshot) -> None:
    for profile in snapshot.fully_loaded().of(Profile):
        for diagnosis in diagnoses(profile).values():
            _ = diagnosis.timeline.throughput  # Fills the cached property.
