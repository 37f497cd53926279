"""The statistics of job logs, as JSON objects."""

import math
from typing import Any

import numpy as np

from tbdesk.console.memory_snapshots import snapshot_json
from tbdesk.features.jobs.analysis import statistics
from tbdesk.features.jobs.analysis.memory import memory_figures
from tbdesk.features.jobs.analysis.throughput import cum_speeds
from tbdesk.features.jobs.model import GpuLog, IterationLog, JobLog, Log, MemoryTrace
from tbdesk.model.memory_snapshots import MemorySnapshot
from tbdesk.series.reduction import Floats

_FIRST_JOBS = 5


def _rounded(value: float | None) -> float | None:
    # Adding zero turns -0.0 into 0.0.
    return round(float(value), 6) + 0.0 if value is not None and math.isfinite(value) else None


def _mean(values: Floats | None) -> float | None:
    finite = np.empty(0) if values is None else values[np.isfinite(values)]
    return _rounded(finite.mean()) if len(finite) else None


def summary(log: Log) -> dict[str, Any]:
    if isinstance(log, JobLog):
        return {"kind": "jobs", **_job_summary(log)}
    if isinstance(log, IterationLog):
        cumulative = cum_speeds(log)
        return {
            "kind": "iterations",
            "count": len(log),
            "batch_size": log.batch_size,
            "mean_speed": _mean(log.speeds),
            "final_cum_speed": None if cumulative is None else _rounded(cumulative[-1]),
        }
    if isinstance(log, MemorySnapshot):
        return _snapshot_summary(log)
    return _memory_summary(log) if isinstance(log, MemoryTrace) else _gpu_summary(log)


def _job_summary(log: JobLog) -> dict[str, Any]:
    figures = statistics.job_figures(log)
    first = zip(log.names(), statistics.queuing(log)[:_FIRST_JOBS], statistics.jct(log), strict=False)
    return {
        "count": figures.jobs,
        "finished": figures.finished,
        "mean_queuing_s": _rounded(figures.queuing.mean if figures.queuing else None),
        "mean_jct_s": _rounded(figures.jct.mean if figures.jct else None),
        "makespan_s": _rounded(figures.makespan),
        "first_jobs": [
            {"name": name, "queuing_s": _rounded(queuing), "jct_s": _rounded(jct)} for name, queuing, jct in first
        ],
    }


def _memory_summary(trace: MemoryTrace) -> dict[str, Any]:
    persistent, average, peak = (None if size is None else round(size) for size in memory_figures(trace))
    return {
        "kind": "memory",
        "count": len(trace),
        "peak_bytes": peak,
        "persistent_bytes": persistent,
        "average_bytes": average,
        "marks": len(trace.marks),
        "duration_s": _rounded(trace.seconds[-1] - trace.seconds[0]) if len(trace) else None,
    }


def _snapshot_summary(snapshot: MemorySnapshot) -> dict[str, Any]:
    """This has all the keys of a memory trace, so that a program can treat both alike."""
    durations = [float(history.seconds[-1]) for history in snapshot.devices if history.seconds is not None]
    return {
        "kind": "memory",
        "count": sum(history.events for history in snapshot.devices),
        "peak_bytes": max((history.peak for history in snapshot.devices), default=None),
        "persistent_bytes": None,
        "average_bytes": None,
        "marks": 0,
        "duration_s": _rounded(max(durations, default=None)),
        **snapshot_json(snapshot),
    }


def _gpu_summary(log: GpuLog) -> dict[str, Any]:
    gpus = int(np.count_nonzero(np.bincount(log.gpu.codes)))
    return {
        "kind": "gpu",
        "count": len(log),
        "gpus": gpus,
        "mean_utilization": _mean(log.readings.get("utilization.gpu")),
    }


def comparison_json(figures: statistics.JobFigures, baseline: statistics.JobFigures) -> dict[str, Any]:
    entry: dict[str, Any] = {"count": figures.jobs, "finished": figures.finished}
    for name, durations in (("queuing", figures.queuing), ("jct", figures.jct)):
        entry |= {
            f"{kind}_{name}_s": _rounded(getattr(durations, kind, None))
            for kind in statistics.DurationStatistics._fields
        }
    ratios = zip(("queuing_ratio", "jct_ratio", "makespan_ratio"), statistics.ratios(figures, baseline), strict=True)
    return entry | {"makespan_s": _rounded(figures.makespan)} | {key: _rounded(ratio) for key, ratio in ratios}
