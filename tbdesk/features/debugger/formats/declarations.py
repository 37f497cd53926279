"""Collectors for the four files of declarations: metadata, source files, stack frames and graphs."""

import sys
from typing import Any

from tbdesk.features.debugger import model
from tbdesk.model.text import decoded


class EventCollector:
    """Collects the events of one file."""

    def __init__(self, path: str) -> None:
        self.path = path

    def skim(self, chunk: memoryview, offset: int, file_size: int) -> int:
        """Reads records from the start of `chunk` in bulk, and returns the number of bytes that it used."""
        return 0

    def note_loss(self, records: int | None) -> None:
        """Called where records were lost. `records` is their number, or None if that is unknown."""

    def add_event(self, offset: int, event: Any) -> None:
        raise NotImplementedError

    def contents(self) -> Any:
        """Returns what has been collected so far. Later events do not change the result."""
        raise NotImplementedError


class StackCache(dict[tuple[bytes, ...], tuple[str, ...]]):
    """Saves memory, since many ops have the same stack and all stacks share their outer frames."""

    def __missing__(self, ids: tuple[bytes, ...]) -> tuple[str, ...]:
        stack = self[ids] = tuple(sys.intern(decoded(frame_id)) for frame_id in ids)
        return stack


class MetadataCollector(EventCollector):
    _metadata: model.DumpMetadata | None = None

    def add_event(self, offset: int, event: Any) -> None:
        if self._metadata is None:
            message = event.debug_metadata
            self._metadata = model.DumpMetadata(
                decoded(message.tensorflow_version),
                decoded(message.file_version),
                decoded(message.tfdbg_run_id),
                event.wall_time,
            )

    def contents(self) -> model.DumpMetadata | None:
        return self._metadata


class SourceCollector(EventCollector):
    """Frames refer to a file by its index. After a loss of unknown size, later files get no index, not a wrong one."""

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self._files: dict[int, model.SourceFile] = {}
        self._next_index: int | None = 0
        self._count = 0

    def note_loss(self, records: int | None) -> None:
        self._next_index = None if records is None or self._next_index is None else self._next_index + records

    def add_event(self, offset: int, event: Any) -> None:
        self._count += 1
        if self._next_index is not None:
            file = event.source_file
            self._files[self._next_index] = model.SourceFile(
                decoded(file.file_path), len(file.lines), (self.path, offset)
            )
            self._next_index += 1

    def contents(self) -> model.SourceFiles:
        return model.SourceFiles(dict(self._files), self._count)


class FrameCollector(EventCollector):
    def __init__(self, path: str) -> None:
        super().__init__(path)
        self._frames: dict[str, model.StackFrame] = {}

    def add_event(self, offset: int, event: Any) -> None:
        location = event.stack_frame_with_id.file_line_col
        frame = model.StackFrame(location.file_index, location.line, decoded(location.func), event.wall_time)
        self._frames[sys.intern(decoded(event.stack_frame_with_id.id))] = frame

    def contents(self) -> dict[str, model.StackFrame]:
        return dict(self._frames)


class GraphCollector(EventCollector):
    def __init__(self, path: str) -> None:
        super().__init__(path)
        self._graphs: dict[str, model.DebugGraph] = {}
        self._ops: dict[tuple[str, str], model.GraphOp] = {}
        self._devices: dict[int, str] = {}
        self._stacks = StackCache()

    def add_event(self, offset: int, event: Any) -> None:
        match event.WhichOneof("what"):
            case "debugged_graph":
                graph = event.debugged_graph
                self._graphs[decoded(graph.graph_id)] = model.DebugGraph(
                    decoded(graph.graph_name), decoded(graph.outer_context_id)
                )
            case "debugged_device":
                self._devices[event.debugged_device.device_id] = decoded(event.debugged_device.device_name)
            case _:
                op = event.graph_op_creation
                stack = self._stacks[tuple(op.code_location.stack_frame_ids)]
                key = sys.intern(decoded(op.graph_id)), decoded(op.op_name)
                self._ops[key] = model.GraphOp(decoded(op.op_type), tuple(map(decoded, op.input_names)), stack)

    def contents(self) -> model.DebugGraphs:
        return model.DebugGraphs(dict(self._graphs), dict(self._ops), dict(self._devices))
