"""All tensors of a dump in order of time, with their ids resolved. A tensor is known by its position in that order."""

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
from tbdesk.model.caching import once_for_each
from tbdesk.model.snapshot import Snapshot
from tbdesk.series.reduction import Indices

UNKNOWN_OP = "(undeclared op)"
_DEEPEST_GRAPH = 100


class TensorFile(NamedTuple):
    """One file of tensors."""

    owner: FileSet
    tensors: Tensors
    executions: Executions | None
    first: int
    """Where its rows begin, among those of all parts before they are put in order."""


class TensorSite(NamedTuple):
    part: int
    is_eager: bool
    op_type: str
    op_name: str
    slot: int
    graph: str
    """The id of the graph that it is in, or for a call, that it calls."""
    device: str
    stack: tuple[str, ...]
    outputs: int = 1
    is_placed: bool = True

    @property
    def is_call(self) -> bool:
        """Under a gradient tape, a call names no graph."""
        return self.is_eager and (bool(self.graph) or self.op_type.startswith(("__inference_", "__forward_")))


class TensorHistory:
    def __init__(self, dump: Dump) -> None:
        self.sets, self.metadata = dump.sets, dump.metadata
        self.graphs: dict[str, DebugGraph] = {}
        self.ops: dict[tuple[str, str], GraphOp] = {}
        for declared in (one.graphs for one in reversed(dump.sets) if one.graphs):
            self.graphs.update(declared.graphs)
            self.ops.update(declared.ops)
        # Traces first: a call is stamped after its own traces, perhaps in the same microsecond.
        found: list[tuple[FileSet, Tensors, Executions | None]] = []
        found += [(one, one.graph_execution_traces, None) for one in dump.sets if one.graph_execution_traces]
        found += [(one, one.execution.outputs, one.execution) for one in dump.sets if one.execution]
        self.parts, self.sites, self.values = list[TensorFile](), list[TensorSite](), list[TensorValue]()
        site_codes, value_codes, size = [], [], 0
        for owner, tensors, executions in found:
            site_codes.append(tensors.site_codes + len(self.sites))
            value_codes.append(tensors.value_codes + len(self.values))
            self.sites += [self._resolved(site, owner) for site in tensors.sites]
            self.values += tensors.values
            self.parts.append(TensorFile(owner, tensors, executions, size))
            size += len(tensors.times)
        times = _joined([part.tensors.times for part in self.parts], np.float64)
        times[~(np.abs(times) < 1e15)] = 0  # No clock says that, and differences would overflow.
        self.order = np.argsort(times, kind="stable")
        self.times = times[self.order]
        self.site_codes, self.value_codes = (
            _joined(codes, np.int32)[self.order] for codes in (site_codes, value_codes)
        )
        self.bad = self.where_value([bool(value.is_bad) for value in self.values])

    def __len__(self) -> int:
        return len(self.times)

    def _resolved(self, site: GraphSite | EagerSite, owner: FileSet) -> TensorSite:
        if isinstance(site, GraphSite):
            op = self.ops.get((site.graph, site.op_name)) or GraphOp(UNKNOWN_OP, (), ())
            return TensorSite(
                len(self.parts), False, op.type, site.op_name, site.slot, site.graph, site.device, op.stack
            )
        names = (one.graphs.devices.get(site.device or 0) for one in (owner, *self.sets) if one.graphs)
        device = "" if site.device is None else next(filter(None, names), f"(undeclared device {site.device})")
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
            site.is_placed,
        )

    def where_value(self, chosen: list[bool]) -> Indices:
        return np.flatnonzero(np.array(chosen, np.bool_)[self.value_codes])

    def where_site(self, chosen: list[bool]) -> Indices:
        return np.flatnonzero(np.array(chosen, np.bool_)[self.site_codes])

    def site(self, position: int) -> TensorSite:
        return self.sites[int(self.site_codes[position])]

    def value(self, position: int) -> TensorValue:
        return self.values[int(self.value_codes[position])]

    def place(self, position: int) -> tuple[TensorFile, int]:
        """Its file, and its row there."""
        part = self.parts[self.site(position).part]
        return part, int(self.order[position]) - part.first

    @cached_property
    def _positions(self) -> NDArray[np.int32]:
        positions = np.empty(len(self), np.int32)
        positions[self.order] = np.arange(len(self), dtype=np.int32)
        return positions

    def positions_of(self, part: TensorFile) -> NDArray[np.int32]:
        return self._positions[part.first : part.first + len(part.tensors.times)]

    def find(self, earlier: "TensorHistory", position: int) -> int | None:
        """Where a tensor of an earlier reading is now."""
        old, row = earlier.place(position)
        for part in self.parts:
            own = part.tensors
            if own.path == old.tensors.path and row < len(own.times) and own.offsets[row] == old.tensors.offsets[row]:
                return int(self.positions_of(part)[row])
        return None

    def index(self, position: int) -> int:
        """Among the executions, or among the traces, set after set; as TensorFlow's reader counts."""
        part, row = self.place(position)
        if part.executions is None:
            return part.first + row
        before = sum(len(one.executions.firsts) for one in self.parts if one.executions and one.first < part.first)
        return before + int(part.executions.firsts.searchsorted(row, "right")) - 1

    @property
    def start(self) -> float:
        """Of the run. The first tensor's time stands in for one that is missing or makes no sense."""
        first = float(self.times[0]) if len(self) else 0.0
        return self.metadata.wall_time if self.metadata and 0 < self.metadata.wall_time <= first else first

    def lineage(self, graph: str) -> Iterator[str]:
        """The id, and those of the graphs around it."""
        for _ in range(_DEEPEST_GRAPH):
            if not graph:
                return
            yield graph
            graph = self.graphs[graph].outer if graph in self.graphs else ""

    def graph_name(self, graph: str) -> str:
        return self.graphs[graph].name if graph in self.graphs else "(undeclared graph)" if graph else ""


def _joined(arrays: list[NDArray[Any]], dtype: type) -> NDArray[Any]:
    return np.concatenate([np.empty(0, dtype), *arrays])


history_of = once_for_each(TensorHistory)


def dumps_in(snapshot: Snapshot) -> list[Dump]:
    return [dump for folder in snapshot.of(DebugFolder) for dump in folder.dumps]


def usual_dump(dumps: list[Dump]) -> Dump:
    """The latest that went wrong, or else the latest."""
    return max(dumps, key=lambda dump: (dump.has_bad, dump.metadata.wall_time if dump.metadata else 0))
