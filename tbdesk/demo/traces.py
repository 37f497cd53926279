"""A simulation of data-parallel training with one slow GPU, written as PyTorch's profiler would. Times are in µs."""

import json
import random
from pathlib import Path
from typing import Any

_RANKS = 8
_STRAGGLER = 5
_SLOWDOWN = 1.4
_STEPS = 4
_BLOCKS = 4
_START = 1_709_283_600_000_000
_LAUNCH = 12
_OPERATOR = 350
_TRANSFER = 900
_COMPUTE_STREAM = 7
_NCCL_STREAM = 20
_ALL_REDUCE = "ncclDevKernel_AllReduce_Sum_bf16_RING_LL"
_FORWARD = (
    ("aten::layer_norm", "vectorized_layer_norm_kernel", 180),
    ("aten::scaled_dot_product_attention", "flash_fwd_kernel", 700),
    ("aten::linear", "ampere_bf16_s16816gemm_128x128_tn", 1100),
    ("aten::gelu", "vectorized_elementwise_kernel", 150),
)
"""The operator, its kernel and the kernel's duration."""
_BACKWARD = (
    ("aten::gelu_backward", "vectorized_elementwise_kernel", 220),
    ("aten::mm", "ampere_bf16_s16816gemm_128x128_nt", 2100),
    ("aten::_flash_attention_backward", "flash_bwd_kernel", 1600),
    ("aten::native_layer_norm_backward", "layer_norm_grad_input_kernel", 300),
)


class _Rank:
    """A host thread that launches kernels, and a GPU that runs them in order."""

    def __init__(self, number: int) -> None:
        self._random = random.Random(number)
        self._slowdown = _SLOWDOWN if number == _STRAGGLER else 1
        self._process = 4100 + number
        self.host_time = 0
        self.gpu_time = 0
        self.events: list[dict[str, Any]] = [
            {"ph": "M", "name": "process_name", "pid": self._process, "args": {"name": "python"}},
            {"ph": "M", "name": "process_name", "pid": 0, "args": {"name": "GPU 0"}},
        ]
        for process, thread, name in (
            (self._process, self._process, "main thread"),
            *((0, stream, f"stream {stream}") for stream in (_COMPUTE_STREAM, _NCCL_STREAM)),
        ):
            self.events.append(
                {"ph": "M", "name": "thread_name", "pid": process, "tid": thread, "args": {"name": name}}
            )

    def _span(self, name: str, category: str, start: int, end: int, stream: int = 0, **arguments: Any) -> None:
        place = {"pid": 0, "tid": stream} if stream else {"pid": self._process, "tid": self._process}
        times = {"ts": _START + start, "dur": end - start}
        self.events.append({"ph": "X", "cat": category, "name": name, **place, **times, "args": arguments})

    def annotate(self, name: str, start: int) -> None:
        self._span(name, "user_annotation", start, self.host_time)

    def wait(self, duration: int) -> None:
        self.host_time += round(duration * self._random.uniform(0.9, 1.1))

    def _launch(self, operator: str) -> int:
        """Returns the number that links the launch to its kernel."""
        start, correlation = self.host_time, len(self.events)
        self.wait(_OPERATOR)
        self._span(operator, "cpu_op", start, self.host_time + 2)
        self._span(
            "cudaLaunchKernel", "cuda_runtime", self.host_time - _LAUNCH, self.host_time, correlation=correlation
        )
        self.host_time += 5
        return correlation

    def compute(self, operator: str, kernel: str, duration: int) -> None:
        correlation = self._launch(operator)
        start = max(self.gpu_time + 2, self.host_time)
        self.gpu_time = start + round(duration * self._slowdown * self._random.uniform(0.97, 1.03))
        self._span(kernel, "kernel", start, self.gpu_time, _COMPUTE_STREAM, correlation=correlation)

    def all_reduce(self, sequence: int, start: int, end: int) -> None:
        collective: dict[str, Any] = {"Collective name": "allreduce", "Process Group Name": "0", "Seq": sequence}
        correlation = self._launch("c10d::allreduce_")
        self._span(_ALL_REDUCE, "kernel", start, end, _NCCL_STREAM, correlation=correlation, **collective)

    def synchronize(self) -> None:
        self._span("cudaStreamSynchronize", "cuda_runtime", self.host_time, self.gpu_time + 10)
        self.host_time = self.gpu_time + 15


def _simulate_step(ranks: list[_Rank], step: int) -> None:
    starts = [rank.host_time for rank in ranks]
    for rank, start in zip(ranks, starts, strict=True):
        rank.wait(600)
        rank.annotate("enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__", start)
        forward_start = rank.host_time
        for operation in _FORWARD * _BLOCKS:
            rank.compute(*operation)
        rank.annotate("forward", forward_start)
    # A block's gradients are reduced while the next block computes. A collective ends after the last rank has joined.
    reduced = 0
    for block in range(_BLOCKS):
        for rank in ranks:
            for operation in _BACKWARD:
                rank.compute(*operation)
        joins = [max(rank.gpu_time, reduced) + 2 for rank in ranks]
        reduced = max(joins) + _TRANSFER
        for rank, join in zip(ranks, joins, strict=True):
            rank.all_reduce(step * _BLOCKS + block, join, reduced)
    for rank, start in zip(ranks, starts, strict=True):
        rank.gpu_time = reduced
        rank.compute("aten::_fused_adamw_", "multi_tensor_apply_kernel", 800)
        rank.synchronize()
        rank.annotate(f"ProfilerStep#{step + 1}", start)


def write_traces(folder: Path) -> None:
    ranks = [_Rank(number) for number in range(_RANKS)]
    for step in range(_STEPS):
        _simulate_step(ranks, step)
    folder.mkdir(parents=True, exist_ok=True)
    for number, rank in enumerate(ranks):
        distributed = {"backend": "nccl", "rank": number, "world_size": _RANKS}
        trace = {"schemaVersion": 1, "distributedInfo": distributed, "traceEvents": rank.events}
        (folder / f"rank{number}.pt.trace.json").write_text(json.dumps(trace), "ascii")
