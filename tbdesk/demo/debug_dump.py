"""A NumPy program that really produces NaN, recorded op by op as TensorFlow's debugger would."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk import writers

_PATH = "classifier.py"
# Kept as text, since a packaged app has no source files.
_PROGRAM = """\
\"\"\"Softmax regression in half precision, with a softmax that is too naive for it.\"\"\"

import numpy as np

random = np.random.default_rng(0)
classes = np.arange(12) % 3
x = ops.constant(3 * np.eye(3, 4)[classes] + random.normal(0, 1, (12, 4)))
labels = ops.constant(np.eye(3)[classes])


def softmax(logits):
    scores = ops.exp(logits)  # float16 overflows above 11.09; subtract the largest logit first
    return ops.divide(scores, ops.row_sum(scores))


@ops.function
def gradient(x, labels, weights):
    errors = ops.subtract(softmax(ops.matmul(x, weights)), labels)
    return ops.matmul(ops.transpose(x), errors)


weights, velocity = ops.constant(np.zeros((4, 3))), ops.constant(np.zeros((4, 3)))
for step in range(30):
    velocity = ops.add(ops.multiply(velocity, ops.constant(0.95)), gradient(x, labels, weights))
    weights = ops.subtract(weights, ops.multiply(velocity, ops.constant(0.012)))
"""
_OPS: dict[str, tuple[str, Callable[..., Any]]] = {
    "add": ("AddV2", np.add),
    "subtract": ("Sub", np.subtract),
    "multiply": ("Mul", np.multiply),
    "divide": ("RealDiv", np.divide),
    "exp": ("Exp", np.exp),
    "matmul": ("MatMul", np.matmul),
    "transpose": ("Transpose", np.transpose),
    "row_sum": ("Sum", lambda array: array.sum(axis=1, keepdims=True)),
}
_DEVICE = "/device:CPU:0"
_MODE = writers.TensorDebugMode.FULL_TENSOR
_FLOAT16 = 19


class _RecordedTensor(NamedTuple):
    array: NDArray[np.float16]
    id: int
    name: str = ""

    def proto(self) -> Any:
        shape = {"dim": [{"size": size} for size in self.array.shape]}
        return writers.TensorProto(dtype=_FLOAT16, tensor_shape=shape, tensor_content=self.array.tobytes())


class _Recorder:
    """The `ops` object of the demo program. Computes each op and writes it to the dump."""

    def __init__(self, writer: writers.DebugEventsWriter) -> None:
        self._writer = writer
        self._device = writer.RegisterDeviceAndGetId(_DEVICE)
        self._declared: set[str] = set()
        self._count = 0
        self._graph = ""
        self._types: list[str] = []
        """The types of the ops that the current function call has run so far."""

    def _is_new(self, name: str) -> bool:
        is_new = name not in self._declared
        self._declared.add(name)
        return is_new

    def _location(self) -> Any:
        ids: list[str] = []
        frame = sys._getframe().f_back
        while frame:
            if frame.f_code.co_filename == _PATH:
                ids.insert(0, f"line {frame.f_lineno}")
                if self._is_new(ids[0]):
                    place = {"line": frame.f_lineno, "func": frame.f_code.co_name}
                    self._writer.WriteStackFrameWithId(writers.StackFrameWithId(id=ids[0], file_line_col=place))
            frame = frame.f_back
        return writers.CodeLocation(stack_frame_ids=ids)

    def constant(self, value: Any) -> _RecordedTensor:
        self._count += 1
        return _RecordedTensor(np.asarray(value, np.float16), self._count)

    def __getattr__(self, name: str) -> Callable[..., _RecordedTensor]:
        op_type, compute = _OPS[name]

        def run(*inputs: _RecordedTensor) -> _RecordedTensor:
            output = self.constant(compute(*(tensor.array for tensor in inputs)))
            return self._trace(op_type, inputs, output) if self._graph else self._execute(op_type, inputs, output)

        return run

    def function(self, body: Callable[..., _RecordedTensor]) -> Callable[..., _RecordedTensor]:
        def call(*inputs: _RecordedTensor) -> _RecordedTensor:
            self._graph, self._types = body.__name__, []
            if self._is_new(self._graph):
                self._writer.WriteDebuggedGraph(writers.DebuggedGraph(graph_id=self._graph, graph_name=self._graph))
            output = body(*(self._trace("Placeholder", (), tensor) for tensor in inputs))
            self._graph = ""
            return self._execute(f"__inference_{body.__name__}_1", inputs, output, body.__name__)

        return call

    def _trace(self, op_type: str, inputs: tuple[_RecordedTensor, ...], output: _RecordedTensor) -> _RecordedTensor:
        earlier = self._types.count(op_type)
        name = f"{op_type}_{earlier}" if earlier else op_type
        self._types.append(op_type)
        if self._is_new(f"{self._graph}/{name}"):
            op = {"op_type": op_type, "op_name": name, "graph_id": self._graph, "num_outputs": 1}
            names = [tensor.name for tensor in inputs]
            self._writer.WriteGraphOpCreation(
                writers.GraphOpCreation(**op, input_names=names, code_location=self._location())
            )
        trace = {"tfdbg_context_id": self._graph, "op_name": name, "tensor_debug_mode": _MODE, "device_name": _DEVICE}
        self._writer.WriteGraphExecutionTrace(writers.GraphExecutionTrace(**trace, tensor_proto=output.proto()))
        return output._replace(name=f"{name}:0")

    def _execute(
        self, op_type: str, inputs: tuple[_RecordedTensor, ...], output: _RecordedTensor, graph: str = ""
    ) -> _RecordedTensor:
        execution = writers.Execution(
            op_type=op_type,
            num_outputs=1,
            graph_id=graph,
            input_tensor_ids=[tensor.id for tensor in inputs],
            output_tensor_ids=[output.id],
            tensor_debug_mode=_MODE,
            tensor_protos=[output.proto()],
            code_location=self._location(),
            output_tensor_device_ids=[self._device],
        )
        self._writer.WriteExecution(execution)
        return output


def write_dump(folder: Path) -> None:
    """Replaces the dump that an earlier demo left there."""
    for metadata in folder.glob("tfdbg_events.*.metadata"):
        if metadata.read_bytes()[:-4].endswith(b"\x1a\x04demo"):
            for earlier in folder.iterdir():
                if earlier.stem == metadata.stem:
                    earlier.unlink()
    with writers.DebugEventsWriter(folder, "demo", -1) as writer, np.errstate(all="ignore"):
        writer.WriteSourceFile(writers.SourceFile(file_path=_PATH, lines=_PROGRAM.splitlines()))
        exec(compile(_PROGRAM, _PATH, "exec"), {"ops": _Recorder(writer)})
