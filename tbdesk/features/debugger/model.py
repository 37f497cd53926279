"""A TensorFlow debugger dump: what its six kinds of file hold. Ids are kept as they are, declared or not."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class TensorDebugMode(IntEnum):
    UNSPECIFIED = 0
    NO_TENSOR = 1
    CURT_HEALTH = 2
    CONCISE_HEALTH = 3
    FULL_HEALTH = 4
    SHAPE = 5
    FULL_NUMERICS = 6
    FULL_TENSOR = 7
    REDUCE_INF_NAN_THREE_SLOTS = 8


class TensorValue(NamedTuple):
    """What was recorded of a tensor. None is unknown."""

    mode: int = 0
    is_bad: bool | None = None
    """It holds NaN or an infinity."""
    dtype: int | None = None
    rank: int | None = None
    size: int | None = None
    shape: tuple[int, ...] | None = None
    """Perhaps only the last dimensions."""
    neg_inf: int | None = None
    pos_inf: int | None = None
    nan: int | None = None
    """With the two before: counts, or UNCOUNTED for some."""


UNCOUNTED = -1
NO_ID = -(2**63)


class DumpMetadata(NamedTuple):
    tensorflow_version: str
    file_version: str
    run_id: str
    wall_time: float


class SourceFile(NamedTuple):
    path: str
    lines: int
    record: tuple[str, int]
    """The dump's file and the offset at which its text stays."""


class SourceFiles(NamedTuple):
    by_index: Mapping[int, SourceFile]
    """Without those whose position was lost to damage."""
    size: int


class StackFrame(NamedTuple):
    file_index: int
    line: int
    function: str
    wall_time: float


class DebugGraph(NamedTuple):
    name: str
    outer: str


class GraphOp(NamedTuple):
    type: str
    inputs: tuple[str, ...]
    stack: tuple[str, ...]
    """Frame ids, outermost first."""


class DebugGraphs(NamedTuple):
    graphs: Mapping[str, DebugGraph]
    ops: Mapping[tuple[str, str], GraphOp]
    """By graph id and op name."""
    devices: Mapping[int, str]


class GraphSite(NamedTuple):
    """One output of one op of a graph."""

    graph: str
    op_name: str
    slot: int
    device: str


class EagerSite(NamedTuple):
    """One output of an eager op or a function call, from one stack."""

    op_type: str
    graph: str
    """The function's, for a call."""
    slot: int
    outputs: int
    device: int | None
    stack: tuple[str, ...]
    is_placed: bool
    """False where some outputs have no entry, so that a value's position need not be its slot."""


class Tensors(NamedTuple):
    """A row for each tensor of a file, with its site and value as places in the two lists, which only grow."""

    path: str
    times: NDArray[np.float64]
    offsets: NDArray[np.int64]
    site_codes: NDArray[np.int32]
    value_codes: NDArray[np.int32]
    sites: Sequence[GraphSite] | Sequence[EagerSite]
    values: Sequence[TensorValue]


class Executions(NamedTuple):
    outputs: Tensors
    """An execution with no output has one row too."""
    output_ids: NDArray[np.int64]
    firsts: NDArray[np.int64]
    """Each execution's first row."""
    input_ids: NDArray[np.int64]
    input_firsts: NDArray[np.int64]
    """Each execution's first place among those."""


class FileSet(NamedTuple):
    """What one process wrote. Any file may be missing."""

    prefix: str
    host: str
    metadata: DumpMetadata | None = None
    source_files: SourceFiles | None = None
    stack_frames: Mapping[str, StackFrame] | None = None
    graphs: DebugGraphs | None = None
    execution: Executions | None = None
    graph_execution_traces: Tensors | None = None


class Dump:
    """The file sets of one run, the earliest first."""

    def __init__(self, key: str, name: str, sets: Sequence[FileSet]) -> None:
        self.key, self.name, self.sets = key, name, tuple(sets)
        self.metadata = sets[0].metadata
        self.tensors = [one.graph_execution_traces for one in sets if one.graph_execution_traces]
        self.tensors += [one.execution.outputs for one in sets if one.execution]
        self.has_bad = any(value.is_bad for part in self.tensors for value in part.values)


class DebugFolder:
    def __init__(self, key: str, name: str, dumps: Sequence[Dump]) -> None:
        self.key, self.name, self.dumps = key, name, tuple(dumps)
        self.holds_data = any(any(one[2:]) for dump in dumps for one in dump.sets)
