"""All tensors of a dump in time order, with their ids resolved. A tensor's position in that order identifies it."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.features.debugger.model import (
    DebugFolder,
    DebugGraph,
    Dump,
    EagerSite,
    Executions,
    FileSet,
    GraphOp,
    GraphSite,
    Tensors,
    TensorValue,
)
from tbdesk.model.caching import cached_per_object
from tbdesk.model.snapshot import Snapshot
from tbdesk.series.reduction import Indices

UNKNOWN_OP = "(undeclared op)"
_MAX_GRAPH_DEPTH = 100


class TensorFile(NamedTuple):
    """One file of executions or of traces. The history calls these files its parts."""

    file_set: FileSet
    tensors: Tensors
    executions: Executions | None
    first_row: int
    """The index of the file's first row among the rows of all parts, before they are sorted by time."""


class TensorSite(NamedTuple):
    """The op output that produced a tensor. Many tensors share a site."""

    part: int
    is_eager: bool
    op_type: str
    op_name: str
    slot: int
    graph: str
    """The id of the graph that contains the op. For a function call, the id of the called graph."""
    device: str
    stack: tuple[str, ...]
    outputs: int = 1
    slot_is_known: bool = True

    @property
    def is_call(self) -> bool:
        """Under a gradient tape, a call has no graph id, so its op type is checked too."""
        return self.is_eager and (bool(self.graph) or self.op_type.startswith(("__inference_", "__forward_")))


class TensorHistory:
    def __init__(self, dump: Dump) -> None:
        self.sets, self.metadata = dump.sets, dump.metadata
        self.graphs: dict[str, DebugGraph] = {}
        self.ops: dict[tuple[str, str], GraphOp] = {}
        for declared in (file_set.graphs for file_set in reversed(dump.sets) if file_set.graphs):
            self.graphs.update(declared.graphs)
            self.ops.update(declared.ops)
        # Traces come first, because a call ends after its traces but may have the same time stamp.
        files: list[tuple[FileSet, Tensors, Executions | None]] = []
        for file_set in dump.sets:
            if file_set.graph_execution_traces:
                files.append((file_set, file_set.graph_execution_traces, None))
        for file_set in dump.sets:
            if file_set.execution:
                files.append((file_set, file_set.execution.outputs, file_set.execution))
        self.parts: list[TensorFile] = []
        self.sites: list[TensorSite] = []
        self.values: list[TensorValue] = []
        site_codes, value_codes = [], []
        size = 0
        for file_set, tensors, executions in files:
            site_codes.append(tensors.site_codes + len(self.sites))
            value_codes.append(tensors.value_codes + len(self.values))
            self.sites += [self._resolve(site, file_set) for site in tensors.sites]
            self.values += tensors.values
            self.parts.append(TensorFile(file_set, tensors, executions, size))
            size += len(tensors.times)
        times = _concatenated([part.tensors.times for part in self.parts], np.float64)
        times[~(np.abs(times) < 1e15)] = 0  # Such times are invalid, and their differences would overflow.
        self.order = np.argsort(times, kind="stable")
        self.times = times[self.order]
        self.site_codes = _concatenated(site_codes, np.int32)[self.order]
        self.value_codes = _concatenated(value_codes, np.int32)[self.order]
        self.bad = self.where_value([bool(value.is_bad) for value in self.values])
        """The positions of the tensors that contain NaN or an infinity."""

    def __len__(self) -> int:
        return len(self.times)

    def _resolve(self, site: GraphSite | EagerSite, file_set: FileSet) -> TensorSite:
        if isinstance(site, GraphSite):
            op = self.ops.get((site.graph, site.op_name)) or GraphOp(UNKNOWN_OP, (), ())
            return TensorSite(
                len(self.parts), False, op.type, site.op_name, site.slot, site.graph, site.device, op.stack
            )
        device = "" if site.device is None else self._device_name(site.device, file_set)
        return TensorSite(
            len(self.parts),
            True,
            site.op_type,
            "",
            site.slot,
            site.graph,
            device,
            site.stack,
            site.outputs,
            site.slot_is_known,
        )

    def _device_name(self, device: int, preferred_set: FileSet) -> str:
        for file_set in (preferred_set, *self.sets):
            if file_set.graphs and (name := file_set.graphs.devices.get(device)):
                return name
        return f"(undeclared device {device})"

    def where_value(self, chosen: list[bool]) -> Indices:
        return np.flatnonzero(np.array(chosen, np.bool_)[self.value_codes])

    def where_site(self, chosen: list[bool]) -> Indices:
        return np.flatnonzero(np.array(chosen, np.bool_)[self.site_codes])

    def site(self, position: int) -> TensorSite:
        return self.sites[int(self.site_codes[position])]

    def value(self, position: int) -> TensorValue:
        return self.values[int(self.value_codes[position])]

    def locate(self, position: int) -> tuple[TensorFile, int]:
        """Returns a tensor's file, and its row in that file."""
        part = self.parts[self.site(position).part]
        return part, int(self.order[position]) - part.first_row

    @cached_property
    def _positions(self) -> NDArray[np.int32]:
        positions = np.empty(len(self), np.int32)
        positions[self.order] = np.arange(len(self), dtype=np.int32)
        return positions

    def positions_of(self, part: TensorFile) -> NDArray[np.int32]:
        return self._positions[part.first_row : part.first_row + len(part.tensors.times)]

    def find(self, earlier: "TensorHistory", position: int) -> int | None:
        """Returns the position here of a tensor from an earlier history of the same dump."""
        old_part, row = earlier.locate(position)
        for part in self.parts:
            tensors = part.tensors
            if (
                tensors.path == old_part.tensors.path
                and row < len(tensors.times)
                and tensors.offsets[row] == old_part.tensors.offsets[row]
            ):
                return int(self.positions_of(part)[row])
        return None

    def index(self, position: int) -> int:
        """Returns the index that TensorFlow's reader uses: among all executions or all traces, by file set."""
        part, row = self.locate(position)
        if part.executions is None:
            return part.first_row + row
        before = sum(
            len(other.executions.output_starts)
            for other in self.parts
            if other.executions and other.first_row < part.first_row
        )
        return before + int(part.executions.output_starts.searchsorted(row, "right")) - 1

    @property
    def start(self) -> float:
        """The start time of the run, or the first tensor's time if the recorded start is missing or invalid."""
        first = float(self.times[0]) if len(self) else 0.0
        return self.metadata.wall_time if self.metadata and 0 < self.metadata.wall_time <= first else first

    def graph_and_parents(self, graph: str) -> Iterator[str]:
        """Yields the graph's id, and then the ids of the graphs that enclose it."""
        for _ in range(_MAX_GRAPH_DEPTH):
            if not graph:
                return
            yield graph
            graph = self.graphs[graph].outer if graph in self.graphs else ""

    def graph_name(self, graph: str) -> str:
        if graph in self.graphs:
            return self.graphs[graph].name
        return "(undeclared graph)" if graph else ""


def _concatenated(arrays: list[NDArray[Any]], dtype: type) -> NDArray[Any]:
    return np.concatenate([np.empty(0, dtype), *arrays])


history_of = cached_per_object(TensorHistory)


def dumps_in(snapshot: Snapshot) -> list[Dump]:
    return [dump for folder in snapshot.of(DebugFolder) for dump in folder.dumps]


def default_dump(dumps: list[Dump]) -> Dump:
    """Returns the latest dump that has a bad tensor, or else the latest dump."""
    return max(dumps, key=lambda dump: (dump.has_bad, dump.metadata.wall_time if dump.metadata else 0))
