import json

from tbdesk.features.traces.analysis.trace import load_trace
from tbdesk.features.traces.files import TraceFile


def span(name, ts, dur, cat="cpu_op", pid=9, tid=9, **more):
    return {"ph": "X", "cat": cat, "name": name, "pid": pid, "tid": tid, "ts": ts, "dur": dur, **more}


def process(pid, name):
    return {"ph": "M", "name": "process_name", "pid": pid, "args": {"name": name}}


GPU_STEP = [
    span("ProfilerStep#1", 0, 100, "user_annotation"),
    span("enumerate(DataLoader)#next", 0, 40, "user_annotation"),
    span("aten::mm", 40, 6, args={"Input Dims": [[2, 3]]}),
    span("cudaLaunchKernel", 41, 1, "cuda_runtime", args={"correlation": 1}),
    span("cudaLaunchKernel", 44, 1, "cuda_runtime", args={"correlation": 2}),
    span("aten::add", 60, 20),
    span("gemm", 50, 20, "kernel", 0, 7, args={"correlation": 1, "grid": [4, 1, 1]}),
    span("gemm", 70, 10, "kernel", 0, 7, args={"correlation": 2}),
    span("Memcpy DtoH", 80, 5, "gpu_memcpy", 0, 7),
]


def written(folder, events, name="t.json"):
    path = folder / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({"traceEvents": events}))
    return path


def read(path, chunk_size=None):
    return load_trace(TraceFile(str(path), path.name, path.stat().st_size, 0), chunk_size=chunk_size)


def flow(phase, ts, flow_id=1, cat="fwdbwd", pid=9, tid=9, **more):
    return {"ph": phase, "cat": cat, "name": cat, "id": flow_id, "pid": pid, "tid": tid, "ts": ts, **more}


def span_named(trace, name):
    return trace.name_codes.tolist().index(trace.names.index(name))


def names_of(trace, spans):
    return [trace.names[trace.name_codes[number]] for number in spans]


FORWARD_AND_BACKWARD = [
    span("train.py(40): main", 0, 90, "python_function"),
    span("model.py(21): forward", 2, 30, "python_function"),
    span("torch/nn/modules/linear.py(116): forward", 4, 26, "python_function"),
    span("aten::linear", 6, 20),
    span("aten::addmm", 8, 16),
    flow("s", 8),
    span("cudaLaunchKernel", 10, 2, "cuda_runtime", args={"correlation": 1}),
    span("evaluate_function: AddmmBackward0", 40, 40, tid=10),
    span("AddmmBackward0", 42, 20, tid=10),
    flow("f", 42, tid=10, bp="e"),
    span("aten::mm", 44, 10, tid=10),
    span("cuLaunchKernel", 46, 2, "cuda_driver", tid=10, args={"correlation": 2}),
    span("aten::sum", 66, 10, tid=10),
    span("cudaLaunchKernelExC", 68, 2, "cuda_runtime", tid=10, args={"correlation": 3}),
    span("forward_gemm", 1000, 100, "kernel", 0, 7, args={"correlation": 1}),
    span("backward_gemm", 1100, 100, "kernel", 0, 7, args={"correlation": 2}),
    span("bias_sum", 1200, 100, "kernel", 0, 7, args={"correlation": 3}),
    span("ncclDevKernel_AllReduce", 1300, 100, "kernel", 0, 7, args={"correlation": 4}),
]
