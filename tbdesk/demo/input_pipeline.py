"""A real pipeline of threads and bounded queues with one slow stage, profiled in MindData's format."""

import json
import os
import threading
import time
from collections.abc import Callable
from pathlib import Path
from queue import Queue
from typing import Any

import numpy as np

from tbdesk.features.profiles.model import ProfileFile

_BATCHES = 60
_BATCH_SIZE = 8
_CAPACITY = 16
_INTERVAL_MS = 10
_STEP_SECONDS = 0.005


class _Stage(threading.Thread):
    def __init__(
        self, kind: str, source: "_Stage | None", work: Callable[[list[Any]], Any], input_count: int = 1
    ) -> None:
        super().__init__(daemon=True)
        self.kind, self._source, self._work, self._input_count = kind, source, work, input_count
        self.output: Queue[Any] = Queue(_CAPACITY)
        self.cpu_seconds = 0.0
        self.sizes: list[int] = []
        self.loads: list[int] = []

    def run(self) -> None:
        for _ in range(_BATCHES * _BATCH_SIZE // self._input_count):
            rows = [self._source.output.get() for _ in range(self._input_count)] if self._source else []
            self.output.put(self._work(rows))
            self.cpu_seconds = time.thread_time()


def _blur(rows: list[Any]) -> Any:
    """The slow stage: blurs an image with a needlessly large Fourier transform."""
    return np.fft.irfft2(np.fft.rfft2(rows[0], (320, 320)) / np.arange(1, 162))[:32, :32]


def _milliseconds() -> int:
    return round(time.monotonic() * 1000)


def _sample(stages: list[_Stage], done: threading.Event, stamps: list[int], process_loads: list[int]) -> None:
    before = None
    while not done.is_set():
        stamps.append(_milliseconds())
        now = np.array([time.perf_counter(), time.process_time(), *(stage.cpu_seconds for stage in stages)])
        if before is not None:
            loads = np.round(100 * (now - before)[1:] / (now - before)[0]).astype(int).tolist()
            for series, load in zip([process_loads, *(stage.loads for stage in stages)], loads, strict=True):
                series.append(load)
        for stage in stages:
            stage.sizes.append(stage.output.qsize())
        before = now
        done.wait(_INTERVAL_MS / 1000)


def write_profile(folder: Path) -> None:
    random = np.random.default_rng(0)
    stages = [_Stage("GeneratorOp", None, lambda _: random.random((32, 32)))]
    stages.append(_Stage("MapOp", stages[-1], _blur))
    stages.append(_Stage("MapOp", stages[-1], lambda rows: rows[0] - rows[0].mean()))
    stages.append(_Stage("BatchOp", stages[-1], np.stack, _BATCH_SIZE))
    stamps: list[int] = []
    process_loads: list[int] = []
    done = threading.Event()
    sampler = threading.Thread(target=_sample, args=(stages, done, stamps, process_loads), daemon=True)
    for thread in (sampler, *stages):
        thread.start()
    lines = []
    pushed = _milliseconds()
    for batch in range(1, _BATCHES + 1):
        depth = stages[-1].output.qsize()
        previous = pushed
        stages[-1].output.get()
        fetched = _milliseconds()
        time.sleep(_STEP_SECONDS)  # Simulates the training step on the device.
        pushed = _milliseconds()
        rows = ((0, 1, pushed - fetched), (0, 2, pushed - previous), (0, 0, fetched - previous), (1, _CAPACITY, depth))
        lines += [f"{kind} {extra} {batch} {value} {pushed}\n" for kind, extra, value in rows]
    done.set()
    sampler.join()

    def usage(loads: list[int]) -> dict[str, list[int]]:
        # Python's CPU clocks do not separate user time from system time.
        return {"user_utilization": loads, "sys_utilization": [0] * len(loads)}

    numbered = list(enumerate(reversed(stages)))
    ops = [
        {
            "op_id": op_id,
            "op_type": stage.kind,
            "num_workers": 1,
            "children": [op_id + 1] if stage is not stages[0] else None,
            "metrics": {"output_queue": {"length": _CAPACITY, "size": stage.sizes}},
        }
        for op_id, stage in numbered
    ]
    cpu = {
        "cpu_processor_num": os.cpu_count(),
        "sampling_interval": _INTERVAL_MS,
        "time_stamp": stamps,
        "process_info": usage(process_loads),
        "op_info": [{"op_id": op_id, "metrics": usage(stage.loads)} for op_id, stage in numbered],
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / ProfileFile.DEVICE_QUEUE.file_name(0)).write_text("".join(lines))
    (folder / ProfileFile.PIPELINE.file_name(0)).write_text(
        json.dumps({"sampling_interval": _INTERVAL_MS, "op_info": ops})
    )
    (folder / ProfileFile.CPU.file_name(0)).write_text(json.dumps(cpu))
