"""Decides whether the Debugger panel has data, and fills its caches before it is shown."""

from tbdesk.features.debugger.analysis.findings import findings_of
from tbdesk.features.debugger.analysis.history import dumps_in, history_of
from tbdesk.model.snapshot import Snapshot


def has_dumps(snapshot: Snapshot) -> bool:
    return bool(dumps_in(snapshot.fully_loaded()))


def prepare(snapshot: Snapshot) -> None:
    for dump in dumps_in(snapshot.fully_loaded()):
        findings_of(history_of(dump))
