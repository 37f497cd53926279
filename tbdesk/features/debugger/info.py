"""What `tbdesk info` prints about debugger dumps."""

from typing import Any

from tbdesk.features.debugger.analysis import wording
from tbdesk.features.debugger.analysis.history import dumps_in, history_of
from tbdesk.features.debugger.summary import summary
from tbdesk.model.snapshot import Snapshot
from tbdesk.model.text import printable


def as_json(snapshot: Snapshot) -> dict[str, Any]:
    return {"debug": {dump.name: summary(history_of(dump)) for dump in dumps_in(snapshot)}}


def as_text(snapshot: Snapshot) -> list[list[str]]:
    lines = []
    for dump in dumps_in(snapshot):
        history = history_of(dump)
        lines += [f"Debug dump {dump.name}: {wording.recorded_text(history)}", f"  {wording.verdict(history)[0]}"]
    return [list(map(printable, lines))]
