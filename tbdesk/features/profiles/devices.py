"""Chooses the profile and the device for a command."""

from collections.abc import Sequence

from tbdesk.console.messages import CommandError, warn
from tbdesk.features.profiles.model import Device, Profile

_MAX_NAMED = 10


def choose_device(profiles: Sequence[Profile], wanted: int | None) -> tuple[Profile, Device]:
    profiles = [profile for profile in profiles if profile.devices]
    if not profiles:
        raise CommandError("found no MindData profile")
    ids = sorted({device.id for profile in profiles for device in profile.devices})
    if wanted is not None and wanted not in ids:
        raise CommandError(f"there is no device {wanted}; the device ids here are {', '.join(map(str, ids))}")
    default = 1 if 1 in ids else ids[0]
    number = default if wanted is None else wanted
    first, *others = [(profile, device) for profile in profiles for device in profile.devices if device.id == number]
    if others:
        names = ", ".join(profile.name for profile, _ in others[:_MAX_NAMED])
        if len(others) > _MAX_NAMED:
            names += ", ..."
        warn(f"using the profile in {first[0].name}; device {number} also has one in {names}")
    return first
