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
