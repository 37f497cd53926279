"""A dump of a million FULL_HEALTH traces: 500 calls of a graph of 2,000 ops, which goes NaN near the end.

`write DIR` makes it. `tbdesk DIR` and `tensorflow DIR` print the seconds and peak bytes that opening it adds.
"""

import json
import struct
import sys
import time
import uuid
from pathlib import Path

from tests.benchmarks.sizes import SCALE

OPS, CALLS, FIRST_BAD = 2000, SCALE * 500, SCALE * 900_000 + 123
DEVICE = "/job:localhost/replica:0/task:0/device:GPU:0"


def write(folder):
    from tbdesk import writers

    def health(op, is_bad):
        size = 64 * (1 + op % 50)
        nan_count = size if is_bad else 0
        finite_counts = [0 if is_bad else size / 4 * share for share in (1, 1, 2)]
        numbers = op, -1, 1, 2, size, 0, 0, nan_count, *finite_counts
        return {"dtype": 2, "tensor_shape": {"dim": [{"size": 11}]}, "tensor_content": struct.pack("<11d", *numbers)}

    graph = str(uuid.UUID(int=1))
    names = [f"model/block_{op // 20}/dense_{op % 20}/MatMul" for op in range(OPS)]
    with writers.DebugEventsWriter(folder, "bench", -1) as writer:
        writer.WriteSourceFile(
            writers.SourceFile(file_path="model.py", lines=[f"x = layers[{op}](x)" for op in range(OPS)])
        )
        writer.WriteDebuggedGraph(writers.DebuggedGraph(graph_id=graph, graph_name="train_step"))
        for op, name in enumerate(names):
            writer.WriteStackFrameWithId(
                writers.StackFrameWithId(id=name, file_line_col={"line": op + 1, "func": "call"})
            )
            inputs = [f"{names[op - 1]}:0"] if op else []
            links = {"input_names": inputs, "code_location": {"stack_frame_ids": [name]}}
            writer.WriteGraphOpCreation(
                writers.GraphOpCreation(op_type="MatMul", op_name=name, graph_id=graph, **links)
            )
        common = {"tfdbg_context_id": graph, "tensor_debug_mode": 4, "device_name": DEVICE}
        good_traces, bad_traces = (
            [
                writers.GraphExecutionTrace(op_name=name, tensor_proto=health(op, is_bad), **common)
                for op, name in enumerate(names)
            ]
            for is_bad in (False, True)
        )
        for call in range(CALLS):
            for op in range(OPS):
                traces = bad_traces if call * OPS + op >= FIRST_BAD else good_traces
                writer.WriteGraphExecutionTrace(traces[op])
            writer.WriteExecution(writers.Execution(op_type="__inference_train_step_1", graph_id=graph))


def resident(field):
    return int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0]) * 1024


def tbdesk(folder):
    """Measures everything up to the verdict, including the indices that the panel needs."""
    import tbdesk.features.debugger.formats.file_reader  # noqa: F401
    from tbdesk.features.debugger.analysis.links import TensorLinks
    from tbdesk.features.debugger.analysis.wording import verdict
    from tests.support.dumps import history_at

    yield
    history = history_at(folder)
    assert "model.py:124" in verdict(history)[0] and TensorLinks(history).inputs(int(history.bad[0]))
    yield len(history.parts[0].tensors.times)


def tensorflow(folder):
    from tensorflow.python.debug.lib.debug_events_reader import DebugDataReader

    yield
    with DebugDataReader(folder) as reader:
        reader.update()
        yield reader.num_graph_execution_traces()


if __name__ == "__main__":
    if steps := globals()[sys.argv[1]](sys.argv[2]):
        next(steps)
        before = resident("VmRSS")
        start = time.perf_counter()
        assert next(steps) == OPS * CALLS
        print(json.dumps({"seconds": time.perf_counter() - start, "bytes": resident("VmHWM") - before}))
