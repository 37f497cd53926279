"""Profiler traces that were found. They are not read before they are looked at."""

from collections.abc import Sequence
from typing import NamedTuple

from tbdesk import TYPE_CHECKING
from tbdesk.model.snapshot import Snapshot

if TYPE_CHECKING:
    from tbdesk.features.traces.analysis.trace import Trace

XSPACE = ".xplane.pb"


class TraceFile(NamedTuple):
    path: str
    name: str
    size: int
    modified_ns: int
    trace: "Trace | None" = None
    """None unless the file is required and has been read."""


class TraceFolder:
    def __init__(self, key: str, name: str, label: str, files: Sequence[TraceFile]) -> None:
        self.key, self.name, self.holds_data = key, name, bool(files)
        self.files = sorted(files, key=lambda file: not file.name.endswith(".pb"))
        """JAX writes both forms, and may cut the JSON short."""


def traces_in(snapshot: Snapshot) -> dict[str, TraceFile]:
    """By the path below their source."""
    found = {}
    for folder in snapshot.of(TraceFolder):
        for file in folder.files:
            is_named = folder.name == "." or f"/{folder.name}".endswith(f"/{file.name}")
            found[(file.name if folder.name == "." else folder.name) if is_named else f"{folder.name}/{file.name}"] = (
                file
            )
    return found
