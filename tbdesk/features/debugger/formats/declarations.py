"""The four files that declare things: the run, its source files, its stack frames and its graphs."""

import sys
from typing import Any

from tbdesk.features.debugger import model
from tbdesk.model.text import decoded


class EventCollector:
    """Gathers one file's events."""

    def __init__(self, path: str) -> None:
        self.path = path

    def skim(self, chunk: memoryview, offset: int, file_size: int) -> int:
        return 0

    def lose(self, records: int | None) -> None:
        """So many were lost here; None is any number."""

    def take(self, offset: int, event: Any) -> None:
        raise NotImplementedError

    def contents(self) -> Any:
        """Immutable."""
        raise NotImplementedError


class Stacks(dict[tuple[bytes, ...], tuple[str, ...]]):
    """Many ops have the same stack, and all stacks share their outer frames."""

    def __missing__(self, ids: tuple[bytes, ...]) -> tuple[str, ...]:
        stack = self[ids] = tuple(sys.intern(decoded(one)) for one in ids)
        return stack


class MetadataCollector(EventCollector):
    _found: model.DumpMetadata | None = None

    def take(self, offset: int, event: Any) -> None:
        texts = (
            event.debug_metadata.tensorflow_version,
            event.debug_metadata.file_version,
            event.debug_metadata.tfdbg_run_id,
        )
        self._found = self._found or model.DumpMetadata(
            decoded(texts[0]), decoded(texts[1]), decoded(texts[2]), event.wall_time
        )

    def contents(self) -> model.DumpMetadata | None:
        return self._found


class SourceCollector(EventCollector):
    """Frames name a file by its position, so after a loss of unknown size the rest must not be taken for others."""

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self._files: dict[int, model.SourceFile] = {}
        self._next: int | None = 0
        self._count = 0

    def lose(self, records: int | None) -> None:
        self._next = None if records is None or self._next is None else self._next + records

    def take(self, offset: int, event: Any) -> None:
        self._count += 1
        if self._next is not None:
            file = event.source_file
            self._files[self._next] = model.SourceFile(decoded(file.file_path), len(file.lines), (self.path, offset))
            self._next += 1

    def contents(self) -> model.SourceFiles:
        return model.SourceFiles(dict(self._files), self._count)


class FrameCollector(EventCollector):
    def __init__(self, path: str) -> None:
        super().__init__(path)
        self._frames: dict[str, model.StackFrame] = {}

    def take(self, offset: int, event: Any) -> None:
        place = event.stack_frame_with_id.file_line_col
        frame = model.StackFrame(place.file_index, place.line, decoded(place.func), event.wall_time)
        self._frames[sys.intern(decoded(event.stack_frame_with_id.id))] = frame

    def contents(self) -> dict[str, model.StackFrame]:
        return dict(self._frames)


class GraphCollector(EventCollector):
    def __init__(self, path: str) -> None:
        super().__init__(path)
        self._graphs: dict[str, model.DebugGraph] = {}
        self._ops: dict[tuple[str, str], model.GraphOp] = {}
        self._devices: dict[int, str] = {}
        self._stacks = Stacks()

    def take(self, offset: int, event: Any) -> None:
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
