"""The contents of the six kinds of file in a TensorFlow debugger dump. Ids are not resolved here."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import TYPE_CHECKING, NamedTuple

from tbdesk.model.graph import GraphHolder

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
    """What was recorded about a tensor. None means unknown."""

    mode: int = 0
    is_bad: bool | None = None
    """Whether the tensor contains NaN or an infinity."""
    dtype: int | None = None
    rank: int | None = None
    size: int | None = None
    shape: tuple[int, ...] | None = None
    """This may have only the last dimensions."""
    neg_inf: int | None = None
    pos_inf: int | None = None
    nan: int | None = None
    """The last three fields are counts. UNCOUNTED means at least one, where the mode does not record how many."""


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
    """The path and offset of the record that has the text, which is not kept in memory."""


class SourceFiles(NamedTuple):
    by_index: Mapping[int, SourceFile]
    """Files whose index is unknown because of damage are left out."""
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
    """The keys are (graph id, op name)."""
    devices: Mapping[int, str]


class GraphSite(NamedTuple):
    """One output of one op of a graph."""

    graph: str
    op_name: str
    slot: int
    device: str


class EagerSite(NamedTuple):
    """One output of an eager op or a function call, together with its stack."""

    op_type: str
    graph: str
    """For a function call, the id of the function's graph."""
    slot: int
    outputs: int
    device: int | None
    stack: tuple[str, ...]
    slot_is_known: bool
    """False if some outputs have no entry. The position of a value may then differ from its slot."""


class Tensors(NamedTuple):
    """Columns with a row for each tensor of a file. The codes index `sites` and `values`, which only grow."""

    path: str
    times: NDArray[np.float64]
    offsets: NDArray[np.int64]
    site_codes: NDArray[np.int32]
    value_codes: NDArray[np.int32]
    sites: Sequence[GraphSite] | Sequence[EagerSite]
    values: Sequence[TensorValue]


class Executions(NamedTuple):
    outputs: Tensors
    """An execution with no output also has one row."""
    output_ids: NDArray[np.int64]
    output_starts: NDArray[np.int64]
    """Each execution's first row in `outputs`."""
    input_ids: NDArray[np.int64]
    input_starts: NDArray[np.int64]
    """Each execution's first index in `input_ids`."""


class FileSet(NamedTuple):
    """The files that one process wrote. Any of them may be missing."""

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
        self.tensors = [file_set.graph_execution_traces for file_set in sets if file_set.graph_execution_traces]
        self.tensors += [file_set.execution.outputs for file_set in sets if file_set.execution]
        self.has_ops = any(file_set.graphs and file_set.graphs.ops for file_set in sets)
        self.has_bad = any(value.is_bad for part in self.tensors for value in part.values)


class DebugFolder(GraphHolder):
    def __init__(self, key: str, name: str, dumps: Sequence[Dump]) -> None:
        self.key, self.name, self.dumps = key, name, tuple(dumps)
        # The fields after the prefix and the host are the contents of the files.
        self.holds_data = any(any(file_set[2:]) for dump in dumps for file_set in dump.sets)
