"""What `tbdesk info` says about profiles."""

from typing import Any

from tbdesk.features.profiles.analysis.bottleneck import Diagnosis
from tbdesk.features.profiles.model import Device, Profile
from tbdesk.model.snapshot import Snapshot
from tbdesk.model.text import counted, printable


def _device_summary(device: Device) -> dict[str, Any]:
    verdict = Diagnosis(device).verdict
    return {
        "files": list(device.files.values()),
        "batches": len(device.batches.numbers) if device.batches else 0,
        "ops": len(device.pipeline.ops) if device.pipeline else 0,
        "bottleneck": verdict.code,
        "verdict": verdict.sentence,
    }


def as_json(snapshot: Snapshot) -> dict[str, Any]:
    profiles = {
        profile.name: {"devices": {str(device.id): _device_summary(device) for device in profile.devices}}
        for profile in snapshot.of(Profile)
    }
    return {"profiles": profiles}


def as_text(snapshot: Snapshot) -> list[list[str]]:
    lines = []
    for profile in snapshot.of(Profile):
        for device in profile.devices:
            summary = _device_summary(device)
            sizes = f"{counted(summary['batches'], 'batch', 'batches')}, {counted(summary['ops'], 'op')}"
            lines += [f"Profile {profile.name}, device {device.id}: {sizes}", f"  {summary['verdict']}"]
    return [list(map(printable, lines))]
