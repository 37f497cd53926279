"""The profiler trace files that were found. A trace is read only when it is needed."""

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tbdesk import TYPE_CHECKING
from tbdesk.model.snapshot import Snapshot

if TYPE_CHECKING:
    from tbdesk.features.traces.analysis.trace import Trace
    from tbdesk.features.traces.ranks.summary import RankSummary

XSPACE = ".xplane.pb"


class TraceFile(NamedTuple):
    path: str
    name: str
    size: int
    modified_ns: int
    trace: "Trace | None" = None
    """None unless the file is required and has been read."""
    rank: int | None = None
    """The rank that the start or the end of the file names. It is known before the file is read."""
    rank_summary: "RankSummary | None" = None
    """It comes with `trace`, if that has a rank."""


class TraceFolder:
    def __init__(self, key: str, name: str, label: str, files: Sequence[TraceFile]) -> None:
        self.key, self.name, self.holds_data = key, name, bool(files)
        self.files = sorted(files, key=lambda file: not file.name.endswith(".pb"))
        """XSpace files come first, because JAX writes both formats and may truncate the JSON."""


def known_ranks(folders: Sequence[TraceFolder]) -> set[int]:
    return {file.rank for folder in folders for file in folder.files if file.rank is not None}


def has_several_traces(snapshot: Snapshot) -> bool:
    return len(without_copies(traces_in(snapshot))) > 1


def without_copies(files: Mapping[str, TraceFile]) -> dict[str, TraceFile]:
    """JAX writes each XSpace again as JSON, which it may truncate."""
    stems = [file.path.removesuffix(XSPACE) for file in files.values() if file.path.endswith(XSPACE)]
    copies = {f"{stem}.trace.json.gz" for stem in stems}
    copies |= {os.path.join(os.path.dirname(stem), "perfetto_trace.json.gz") for stem in stems}
    return {name: file for name, file in files.items() if file.path not in copies}


def has_several_ranks(snapshot: Snapshot) -> bool:
    return len(known_ranks(snapshot.of(TraceFolder))) > 1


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
