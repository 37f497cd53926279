"""The profiler trace files that were found. A trace is read only when it is needed."""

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
        """XSpace files come first, because JAX writes both formats and may truncate the JSON."""


def traces_in(snapshot: Snapshot) -> dict[str, TraceFile]:
    """Returns the trace files, keyed by their path below their source."""
    traces = {}
    for folder in snapshot.of(TraceFolder):
        for file in folder.files:
            if folder.name == ".":
                name = file.name
            elif f"/{folder.name}".endswith(f"/{file.name}"):
                name = folder.name
            else:
                name = f"{folder.name}/{file.name}"
            traces[name] = file
    return traces
