"""Reads the tensor values and source text that stay on disk. May raise OSError. Not for the GUI thread."""

from typing import Any

from numpy.typing import NDArray

from tbdesk.features.debugger.analysis.history import TensorHistory
from tbdesk.features.debugger.analysis.stacks import StackCall
from tbdesk.features.debugger.model import SourceFile
from tbdesk.formats.arrays import as_array


def debug_tensor(history: TensorHistory, position: int) -> NDArray[Any] | None:
    """Returns the tensor itself in mode FULL_TENSOR, and otherwise the summary vector that the mode records."""
    from tbdesk.features.debugger.formats.decoding import event_at

    part, row = history.locate(position)
    event = event_at(part.tensors.path, int(part.tensors.offsets[row]))
    slot = history.site(position).slot
    tensors = (
        event.execution.tensor_protos[slot : slot + 1]
        if part.executions
        else [event.graph_execution_trace.tensor_proto]
    )
    return as_array(tensors[0]) if tensors else None


def lines_of(file: SourceFile) -> list[str]:
    from tbdesk.features.debugger.formats.decoding import source_lines

    return source_lines(*file.record)


def source_line(call: StackCall) -> str | None:
    if not call.file or call.line is None or not 0 < call.line <= call.file.lines:
        return None
    lines = lines_of(call.file)
    return lines[call.line - 1].strip() if call.line <= len(lines) else ""
