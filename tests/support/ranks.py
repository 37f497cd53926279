"""Writes the traces of a small distributed run, whose answers follow from the arguments. Times are microseconds."""

import json

from tests.support.traces import span

ALL_REDUCE = "ncclDevKernel_AllReduce_Sum_f32_RING_LL"
TRANSFER = 200
STEP = 5000


def launched(name, number, launch, start, duration, stream=7, **arguments):
    return [
        span("cudaLaunchKernel", launch, 2, "cuda_runtime", args={"correlation": number}),
        span(name, start, duration, "kernel", 0, stream, args={"correlation": number, **arguments}),
    ]


def rank_events(compute, slowest, steps=3, has_sequence=True):
    """In each step a rank computes, and then waits in an all-reduce for the rank that computes for `slowest`."""
    events = []
    for step in range(steps):
        start = STEP * step
        tag = {"Seq": step, "Process Group Name": "0", "Collective name": "allreduce"} if has_sequence else {}
        events.append(span(f"ProfilerStep#{step}", start, STEP, "user_annotation"))
        events += launched("gemm", 2 * step, start, start + 10, compute)
        duration = slowest - compute + TRANSFER
        events += launched(ALL_REDUCE, 2 * step + 1, start + 5, start + 10 + compute, duration, 20, **tag)
    return events


def rank_text(rank, events, world_size=None, clock=0):
    events = [{**event, "ts": event["ts"] + 10**9 + clock} for event in events]
    return json.dumps({"distributedInfo": {"rank": rank, "world_size": world_size}, "traceEvents": events})


def written_rank(folder, rank, events, world_size=None, clock=0, name=None):
    folder.mkdir(exist_ok=True)
    path = folder / (name or f"worker{rank}.json")
    path.write_text(rank_text(rank, events, world_size, clock))
    return path


def written_run(folder, computes, world_size=None, **options):
    """`computes` has each rank's compute time in a step. Returns the paths."""
    return [
        written_rank(folder, rank, rank_events(compute, max(computes), **options), world_size or len(computes))
        for rank, compute in enumerate(computes)
    ]
