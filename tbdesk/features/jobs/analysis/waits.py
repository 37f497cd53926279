"""How long jobs waited, by partition and size, and which waited longest."""

from typing import NamedTuple

import numpy as np

from tbdesk.features.jobs.analysis import statistics
from tbdesk.features.jobs.analysis.columns import texts_of
from tbdesk.features.jobs.analysis.usage import percentiles_by, sums_by
from tbdesk.features.jobs.model import JobLog
from tbdesk.series.reduction import Floats, Indices

# The largest size of each class, and its name.
_GPU_CLASSES = {0: "no GPU", 1: "1 GPU", 4: "2–4 GPUs", 8: "5–8 GPUs", 32: "9–32 GPUs", np.inf: "33+ GPUs"}
_CPU_CLASSES = {1: "1 CPU", 8: "2–8 CPUs", 64: "9–64 CPUs", 512: "65–512 CPUs", np.inf: "513+ CPUs"}


class Waits(NamedTuple):
    """The arrays have a row for each partition, and a column for each size. Times are seconds."""

    sizes: tuple[str, ...]
    """The last name is empty, and stands for an unknown size."""
    jobs: Indices
    mean: Floats
    median: Floats
    p95: Floats


def partition_field(log: JobLog) -> str | None:
    """Some traces call a partition a virtual cluster or a queue. A `queue` of numbers is the wait itself."""
    if "partition" in log.columns:
        return "partition"
    return next((field for field in ("vc", "queue", "queuename") if texts_of(log, field)), None)


def waits(log: JobLog, rows: Indices, partitions: Indices, count: int) -> Waits | None:
    """`partitions` has a number below `count` for each of `rows`. Returns None if no wait is known."""
    seconds = statistics.queuing(log)[rows]
    has_started = ~np.isnan(seconds)
    if log.is_ideal or not has_started.any():
        return None
    names, classes = _size_classes(log, rows)
    cells, seconds, size = (partitions * len(names) + classes)[has_started], seconds[has_started], count * len(names)
    jobs = np.bincount(cells, minlength=size)
    mean = sums_by(cells, seconds, size) / np.where(jobs > 0, jobs, np.nan)
    median, p95 = percentiles_by(cells, seconds, size, 0.5, 0.95)
    shape = count, len(names)
    return Waits(names, jobs.reshape(shape), mean.reshape(shape), median.reshape(shape), p95.reshape(shape))


def _size_classes(log: JobLog, rows: Indices) -> tuple[tuple[str, ...], Indices]:
    """A job's size is its GPUs, or its CPUs if no job of the log has a GPU."""
    if log.gpus is not None and (log.gpus > 0).any():
        classes, sizes = _GPU_CLASSES, log.gpus[rows]
    elif log.cpus is not None:
        classes, sizes = _CPU_CLASSES, log.cpus[rows]
    else:
        return ("",), np.zeros(len(rows), np.intp)
    return (*classes.values(), ""), np.searchsorted(list(classes), sizes)  # NaN sorts last.


def longest_waits(log: JobLog, count: int) -> Indices:
    """Returns the rows of the started jobs that waited longest, the longest first."""
    seconds = statistics.queuing(log)
    rows = np.flatnonzero(seconds > 0)
    if len(rows) > count:
        rows = rows[seconds[rows] >= np.partition(seconds[rows], -count)[-count]]
    return rows[np.argsort(-seconds[rows], kind="stable")[:count]]
