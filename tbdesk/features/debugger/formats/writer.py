"""Writes a dump, with the methods of TensorFlow's DebugEventsWriter."""

import atexit
import os
import socket
import sys
import threading
import time
from collections import deque
from contextlib import ExitStack
from typing import Any

from tbdesk import __version__
from tbdesk.features.debugger.formats.messages import DebuggedDevice, DebugMetadata
from tbdesk.features.debugger.formats.names import SUFFIX_OF, SUFFIXES
from tbdesk.features.debugger.formats.schema import DEBUG
from tbdesk.formats.events.file_writer import FLUSH_SECONDS, Message
from tbdesk.formats.messages import build_messages
from tbdesk.formats.tfrecord.appending import Appender
from tbdesk.formats.tfrecord.records import Closing
from tbdesk.model.problem import reason

_QUEUED = ("execution", "graph_execution_traces")
_TYPES = {declaration.split()[-1]: declaration.split()[-2] for declaration in DEBUG["DebugEvent"].values()}
# Its inner messages are bytes, so that anyone's can be stored as they are.
_Wrapper = build_messages("tbdesk_wrapper", {"DebugEvent": DEBUG["DebugEvent"]}, as_bytes=DEBUG)["DebugEvent"]


class _FileSetWriter:
    """Any thread may use it."""

    def __init__(self, root: str, run_id: str, buffer_size: int) -> None:
        self.root, self.pid = root, os.getpid()
        self.lock = threading.RLock()
        self.devices: dict[str, int] = {}
        self._queues = {suffix: deque[bytes](maxlen=buffer_size) for suffix in _QUEUED if buffer_size > 0}
        self._files: dict[str, Appender] = {}
        metadata = DebugMetadata(
            tensorflow_version=f"tbdesk {__version__}", file_version="debug.Event:1", tfdbg_run_id=run_id
        )
        self.prefix = _claim_prefix(root)
        for suffix in SUFFIXES:
            self._file(suffix)
        self.write("debug_metadata", metadata)
        self._file("metadata").sync()

    def _file(self, suffix: str) -> Appender:
        if suffix not in self._files:
            self._files[suffix] = Appender(f"{self.prefix}.{suffix}", FLUSH_SECONDS)
        return self._files[suffix]

    def write(self, field: str, message: Any) -> None:
        kind, wall_time, step = getattr(getattr(message, "DESCRIPTOR", None), "name", None), 0.0, 0
        if kind == "DebugEvent" and message.WhichOneof("what") == field:
            message, wall_time, step = getattr(message, field), message.wall_time, message.step
        elif kind != _TYPES[field]:
            raise TypeError(f"expected a {_TYPES[field]}, not {type(message).__name__}")
        inner, suffix = message.SerializeToString(), SUFFIX_OF[field]
        with self.lock:  # So that a file's times never go back.
            payload = _Wrapper(wall_time=wall_time or time.time(), step=step, **{field: inner}).SerializeToString()
            (self._queues[suffix] if suffix in self._queues else self._file(suffix)).append(payload)
            _unclosed.add(self)

    def flush(self, executions: bool) -> None:
        with self.lock:
            for suffix in (suffix for suffix in SUFFIXES if (suffix in _QUEUED) == executions):
                while queue := self._queues.get(suffix):
                    self._file(suffix).append(queue.popleft())
                if suffix in self._files:
                    self._files[suffix].sync()

    def close(self) -> None:
        with self.lock, ExitStack() as closing:
            closing.callback(self._close_files)
            closing.callback(self.flush, executions=True)
            self.flush(executions=False)

    def _close_files(self) -> None:
        _unclosed.discard(self)
        with ExitStack() as closing:
            while self._files:
                closing.callback(self._files.popitem()[1].close)


def _claim_prefix(root: str) -> str:
    """One that no other process, and no earlier writer in this second, has taken."""
    os.makedirs(root, exist_ok=True)
    seconds = int(time.time())
    while True:
        prefix = os.path.join(root, f"tfdbg_events.{seconds:010d}.{socket.gethostname()}")
        try:
            open(f"{prefix}.metadata", "xb").close()
        except FileExistsError:
            seconds += 1
        else:
            return prefix


_by_root: dict[str, _FileSetWriter] = {}
_unclosed: set[_FileSetWriter] = set()
_opening = threading.Lock()


class DebugEventsWriter(Closing):
    """Writers on one root share their files, and the first one's run id and buffer size, until one is closed."""

    def __init__(self, dump_root: str | os.PathLike[str], tfdbg_run_id: str, circular_buffer_size: int = 1000) -> None:
        if not dump_root or not os.fspath(dump_root):
            raise ValueError("dump_root must not be empty")
        self._dump_root, root = os.fspath(dump_root), os.path.realpath(os.fsdecode(dump_root))
        with _opening:
            shared = _by_root.get(root)
            if not shared or shared.pid != os.getpid() or not os.path.exists(f"{shared.prefix}.metadata"):
                shared = _by_root[root] = _FileSetWriter(root, tfdbg_run_id, circular_buffer_size)
        self._files = shared

    @property
    def dump_root(self) -> str:
        return self._dump_root

    def WriteSourceFile(self, source_file: Message) -> None:
        self._files.write("source_file", source_file)

    def WriteStackFrameWithId(self, stack_frame_with_id: Message) -> None:
        self._files.write("stack_frame_with_id", stack_frame_with_id)

    def WriteGraphOpCreation(self, graph_op_creation: Message) -> None:
        self._files.write("graph_op_creation", graph_op_creation)

    def WriteDebuggedGraph(self, debugged_graph: Message) -> None:
        self._files.write("debugged_graph", debugged_graph)

    def WriteExecution(self, execution: Message) -> None:
        self._files.write("execution", execution)

    def WriteGraphExecutionTrace(self, graph_execution_trace: Message) -> None:
        self._files.write("graph_execution_trace", graph_execution_trace)

    def RegisterDeviceAndGetId(self, device_name: str) -> int:
        with self._files.lock:
            if device_name not in (devices := self._files.devices):
                self._files.write(
                    "debugged_device", DebuggedDevice(device_name=device_name, device_id=len(devices) + 1)
                )
            return devices.setdefault(device_name, len(devices) + 1)

    def FlushNonExecutionFiles(self) -> None:
        self._files.flush(executions=False)

    def FlushExecutionFiles(self) -> None:
        self._files.flush(executions=True)

    def Close(self) -> None:
        """A writer that is used again adds to the same files; a new one begins a new set."""
        with _opening:
            if _by_root.get(self._files.root) is self._files:
                del _by_root[self._files.root]
        self._files.close()

    close = Close


@atexit.register
def _close_all() -> None:
    for files in list(_unclosed):
        try:
            if files.pid == os.getpid():
                files.close()
        except OSError as error:
            print(f"tbdesk: the last records could not be written to {files.root}: {reason(error)}", file=sys.stderr)
