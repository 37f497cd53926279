"""What `tbdesk info` says about profiles."""

from typing import Any

from tbdesk.features.profiles.analysis.bottleneck import Diagnosis
from tbdesk.features.profiles.model import Device, Profile
from tbdesk.model.snapshot import Snapshot
from tbdesk.model.text import counted, printable


def _device(device: Device) -> dict[str, Any]:

    verdict = Diagnosis(device).verdict
    batches, ops = (
        len(device.batches.numbers) if device.batches else 0,
        len(device.pipeline.ops) if device.pipeline else 0,
    )
    return {
        "files": list(device.files.values()),
        "batches": batches,
        "ops": ops,
        "bottleneck": verdict.code,
        "verdict": verdict.sentence,
    }


def as_json(snapshot: Snapshot) -> dict[str, Any]:
    profiles = {
        profile.name: {"devices": {str(device.id): _device(device) for device in profile.devices}}
        for profile in snapshot.of(Profile)
    }
    return {"profiles": profiles}


def as_text(snapshot: Snapshot) -> list[list[str]]:
    lines = []
    for profile in snapshot.of(Profile):
        for device in profile.devices:
            facts = _device(device)
            sizes = f"{counted(facts['batches'], 'batch', 'batches')}, {counted(facts['ops'], 'op')}"
            lines += [f"Profile {profile.name}, device {device.id}: {sizes}", f"  {facts['verdict']}"]
    return [list(map(printable, lines))]
