"""A profile of a million batches, and a million samples of 10 ops, laid out as MindSpore 2 writes it.

`write DIR` makes it; `read DIR` prints the seconds that json.load and a line loop take to read it.
"""

import gc
import json
import sys
import time
from pathlib import Path

import numpy as np

from tests.benchmarks.sizes import SCALE

COUNT, OPS, SLOW = SCALE * 1_000_000, 10, 4


def write(folder):
    rng = np.random.default_rng(0)

    def numbers(low, high, count=COUNT):
        return rng.integers(low, high + 1, count).tolist()

    def usage(high):
        return {"user_utilization": numbers(0, high), "sys_utilization": numbers(0, 9)}

    def megabytes(around):
        return (around + rng.integers(0, 25_600, COUNT) / 256).tolist()

    folder.mkdir(parents=True, exist_ok=True)
    waits, pushes = rng.integers(70, 94, COUNT), rng.integers(2, 8, COUNT)
    rows = zip(waits.tolist(), pushes.tolist(), np.cumsum(waits + pushes).tolist(), numbers(0, 1), strict=True)
    with (folder / "device_queue_profiling_0.txt").open("w") as file:
        for batch, (wait, push, stamp, depth) in enumerate(rows, 1):
            lines = ((0, 1, push), (0, 2, wait + push), (0, 0, wait), (1, 16, depth))
            file.writelines(f"{kind} {extra} {batch} {value} {stamp}\n" for kind, extra, value in lines)
    ops = [
        {
            "op_id": op,
            "op_type": "MapOp" if op else "BatchOp",
            "num_workers": 1,
            "children": [op + 1] if op + 1 < OPS else None,
            "metrics": {"output_queue": {"length": 16, "size": numbers(14, 16) if op > SLOW else numbers(0, 1)}},
        }
        for op in range(OPS)
    ]
    cpu = {
        "cpu_processor_num": 16,
        "device_info": usage(40)
        | {key: numbers(0, 60, 2 * COUNT) for key in ("idle_utilization", "io_utilization", "runnable_process")}
        | {"context_switch_count": numbers(0, 2000, 2 * COUNT)},
        "op_info": [{"op_id": op, "metrics": usage(100 if op == SLOW else 30)} for op in range(OPS)],
        "process_info": usage(400),
        "process_memory_info": {f"{kind}_mbytes": megabytes(400) for kind in ("pss", "rss", "vss")},
        "system_memory_info": {f"{kind}_sys_memory_mbytes": megabytes(9000) for kind in ("available", "total", "used")},
        "sampling_interval": 10,
        "time_stamp": np.cumsum(numbers(80, 93)).tolist(),
    }
    for name, document in (("pipeline_profiling", {"op_info": ops}), ("minddata_cpu_utilization", cpu)):
        (folder / f"{name}_0.json").write_text(json.dumps(document, separators=(",", ":")))


def read(folder):
    gc.disable()  # This makes the code that tbdesk is compared with faster.
    start = time.perf_counter()
    documents, series = [], {}
    for path in folder.glob("*.json"):
        with path.open() as file:
            documents.append(json.load(file))
    with (folder / "device_queue_profiling_0.txt").open() as file:
        for line in file:
            kind, extra, _, value, stamp = line.split()
            series.setdefault((kind, extra), []).append((int(value), int(stamp)))
    print(time.perf_counter() - start)


if __name__ == "__main__":
    {"write": write, "read": read}[sys.argv[1]](Path(sys.argv[2]))
