"""Decides when the job panels have data, and computes their slow results in advance."""

from tbdesk.features.jobs.analysis.memory import memory_figures
from tbdesk.features.jobs.analysis.policies import named
from tbdesk.features.jobs.model import GpuLog, IterationLog, JobFolder, JobLog, MemoryTrace
from tbdesk.model.memory_snapshots import MemorySnapshot
from tbdesk.model.snapshot import Snapshot


def _has(kind: type, snapshot: Snapshot) -> bool:
    return any(folder.of(kind) for folder in snapshot.fully_loaded().of(JobFolder))


def has_jobs(snapshot: Snapshot) -> bool:
    return _has(JobLog, snapshot)


def has_scheduled_jobs(snapshot: Snapshot) -> bool:
    """Returns whether there is a job log other than the input workload of an experiment."""
    folders = snapshot.fully_loaded().of(JobFolder)
    return any(not folder.is_input(log) for folder in folders for log in folder.of(JobLog))


def has_iterations(snapshot: Snapshot) -> bool:
    return _has(IterationLog, snapshot)


def has_memory_traces(snapshot: Snapshot) -> bool:
    return _has(MemoryTrace, snapshot) or _has(MemorySnapshot, snapshot)


def has_gpu_logs(snapshot: Snapshot) -> bool:
    return _has(GpuLog, snapshot)


def gpu_logs_fit(snapshot: Snapshot) -> bool:
    """GPU charts open first only if there is no job or iteration log, because those logs say more."""
    return has_gpu_logs(snapshot) and not has_jobs(snapshot) and not has_iterations(snapshot)


def prepare(snapshot: Snapshot) -> None:
    for _, trace in named(snapshot, MemoryTrace):
        memory_figures(trace)
