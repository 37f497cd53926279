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

_BUFFERED_SUFFIXES = ("execution", "graph_execution_traces")
_FIELD_TYPES = {declaration.split()[-1]: declaration.split()[-2] for declaration in DEBUG["DebugEvent"].values()}
# A DebugEvent whose inner messages are bytes, so that messages from any library can be stored unchanged.
_Wrapper = build_messages("tbdesk_wrapper", {"DebugEvent": DEBUG["DebugEvent"]}, as_bytes=DEBUG)["DebugEvent"]


class _FileSetWriter:
    """Writes the six files of one file set. It is thread-safe."""

    def __init__(self, root: str, run_id: str, buffer_size: int) -> None:
        self.root = root
        self.pid = os.getpid()
        self.lock = threading.RLock()
        self.devices: dict[str, int] = {}
        self._queues = {suffix: deque[bytes](maxlen=buffer_size) for suffix in _BUFFERED_SUFFIXES if buffer_size > 0}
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
        kind = getattr(getattr(message, "DESCRIPTOR", None), "name", None)
        wall_time, step = 0.0, 0
        if kind == "DebugEvent" and message.WhichOneof("what") == field:
            wall_time, step = message.wall_time, message.step
            message = getattr(message, field)
        elif kind != _FIELD_TYPES[field]:
            raise TypeError(f"expected a {_FIELD_TYPES[field]}, not {type(message).__name__}")
        inner = message.SerializeToString()
        suffix = SUFFIX_OF[field]
        with self.lock:  # The time is taken under the lock, so that the times in a file never decrease.
            payload = _Wrapper(wall_time=wall_time or time.time(), step=step, **{field: inner}).SerializeToString()
            if suffix in self._queues:
                self._queues[suffix].append(payload)
            else:
                self._file(suffix).append(payload)
            _unclosed.add(self)

    def flush(self, executions: bool) -> None:
        """Flushes the two execution files, or the other four."""
        with self.lock:
            for suffix in SUFFIXES:
                if (suffix in _BUFFERED_SUFFIXES) != executions:
                    continue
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
    """Returns a file prefix that no other process, and no earlier writer in the same second, has used."""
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
_by_root_lock = threading.Lock()


class DebugEventsWriter(Closing):
    """Writers with the same root share files until one is closed. The first writer sets the run id and buffer size."""

    def __init__(self, dump_root: str | os.PathLike[str], tfdbg_run_id: str, circular_buffer_size: int = 1000) -> None:
        if not dump_root or not os.fspath(dump_root):
            raise ValueError("dump_root must not be empty")
        self._dump_root = os.fspath(dump_root)
        root = os.path.realpath(os.fsdecode(dump_root))
        with _by_root_lock:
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
            devices = self._files.devices
            if device_name not in devices:
                self._files.write(
                    "debugged_device", DebuggedDevice(device_name=device_name, device_id=len(devices) + 1)
                )
            return devices.setdefault(device_name, len(devices) + 1)

    def FlushNonExecutionFiles(self) -> None:
        self._files.flush(executions=False)

    def FlushExecutionFiles(self) -> None:
        self._files.flush(executions=True)

    def Close(self) -> None:
        """If this writer is used again, it appends to the same files. A new writer starts a new file set."""
        with _by_root_lock:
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
