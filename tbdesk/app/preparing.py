"""Fills, on the loader's thread, the caches that the GUI thread is about to need."""

from importlib import import_module

from tbdesk.features.debugger.analysis.findings import findings_of
from tbdesk.features.debugger.analysis.history import dumps_in, history_of
from tbdesk.features.jobs.analysis.memory import memory_figures
from tbdesk.features.jobs.analysis.policies import named
from tbdesk.features.jobs.model import MemoryTrace
from tbdesk.features.profiles.analysis.bottleneck import diagnoses
from tbdesk.features.profiles.model import Profile
from tbdesk.model.run import tags_of
from tbdesk.model.snapshot import Snapshot
from tbdesk.model.text import natural_key
from tbdesk.runs.restarts import history


def prepare(snapshot: Snapshot) -> None:
    runs = snapshot.runs
    for tag in tags_of(runs):
        natural_key(tag)
    for run in runs:
        _ = run.kinds
        if len(run.segments) > 1:
            history(run)
    if any(run.kinds for run in runs):
        import_module(
            "tbdesk.features.media.analysis.distributions"
        )  # With it comes protobuf, which the media panels need.
    for profile in snapshot.settled().of(Profile):
        for diagnosis in diagnoses(profile).values():
            _ = diagnosis.timeline.throughput
    for _, trace in named(snapshot, MemoryTrace):
        memory_figures(trace)
    for dump in dumps_in(snapshot.settled()):
        findings_of(history_of(dump))
