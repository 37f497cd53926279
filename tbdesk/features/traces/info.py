"""What `tbdesk info` prints about traces. The traces are not read for this."""

from typing import Any

from tbdesk.features.traces.files import traces_in
from tbdesk.model.snapshot import Snapshot
from tbdesk.model.text import printable


def as_json(snapshot: Snapshot) -> dict[str, Any]:
    return {"traces": {name: {"bytes": file.size} for name, file in traces_in(snapshot).items()}}


def as_text(snapshot: Snapshot) -> list[list[str]]:
    return [[f"Profiler trace {printable(name)}, {file.size:,} bytes" for name, file in traces_in(snapshot).items()]]
