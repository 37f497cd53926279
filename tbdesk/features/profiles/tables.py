"""A profile's numbers: the console summary, and tables as columns."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tbdesk.features.profiles.analysis.bottleneck import Diagnosis
from tbdesk.features.profiles.analysis.pipeline import as_text
from tbdesk.features.profiles.analysis.timeline import DeviceTimeline
from tbdesk.features.profiles.model import Device, Profile, Sampled

Columns = dict[str, Any]
"""Arrays of one length, and single values that fill a whole column."""

BATCH_COLUMNS = ("batch", "time", "pipeline_ms", "push_ms", "batch_ms", "depth", "capacity")
QUEUE_COLUMNS = ("op_id", "position", "time", "size", "capacity", "throughput")
CPU_COLUMNS = ("scope", "op_id", "metric", "unit", "time", "value")
OP_COLUMNS = (
    "id",
    "type",
    "workers",
    "mean_cpu_user",
    "mean_cpu_sys",
    "mean_queue_size",
    "capacity",
    "position",
    "bottleneck",
)


def _mean(values: NDArray[Any] | None) -> float | None:
    return None if values is None else float(values[~np.isnan(values)].mean())


def summary(device: Device) -> dict[str, Any]:
    """Returns profilerparser's summary lines, except the two that name files."""
    pipeline, cpu, batches = device.pipeline, device.cpu, device.batches
    intervals = [part.interval_ms for part in (pipeline, cpu) if part and part.interval_ms is not None]
    depth = batches.depth if batches else None
    return {
        "sampling_interval": intervals[0] if intervals else None,
        "cpu_core_cnt": cpu.cores if cpu else None,
        "pipeline": as_text(pipeline) if pipeline else None,
        "num_samples": (pipeline.samples or None) if pipeline else None,
        "pipeline time": _mean(batches.pipeline_ms if batches else None),
        "tdt time": _mean(batches.push_ms if batches else None),
        "batch time": _mean(batches.batch_ms if batches else None),
        "num_batches": None if depth is None else int((~np.isnan(depth)).sum()),
    }


def queue_summary(device: Device) -> dict[str, Any]:
    batches = device.batches
    if not batches or batches.depth is None or batches.capacity is None:
        return dict.fromkeys(("capacity", "mean_size", "empty_fraction"))
    depth = batches.depth[~np.isnan(batches.depth)]
    return {
        "capacity": int(np.nanmax(batches.capacity)),
        "mean_size": _mean(depth),
        "empty_fraction": _mean(depth == 0),
    }


def op_summaries(device: Device) -> list[dict[str, Any]]:
    """Returns a row for each op, sorted by id; ops with no id come last. Means are over the whole stored series."""
    ops = device.pipeline.ops if device.pipeline else ()
    bottleneck = Diagnosis(device).verdict.op
    rows = []
    for op in sorted(ops, key=lambda op: (op.id is None, op.id or 0)):
        usage = device.cpu.ops.get(op.id) if device.cpu and op.id is not None else None
        cpu_means = [_mean(series.values) for series in usage] if usage else [None, None]
        queue = (_mean(op.queue.sizes), op.queue.capacity) if op.queue else (None, None)
        is_bottleneck = bottleneck is not None and bottleneck.position == op.position
        rows.append(
            dict(
                zip(
                    OP_COLUMNS,
                    (op.id, op.type, op.workers, *cpu_means, *queue, op.position + 1, is_bottleneck),
                    strict=True,
                )
            )
        )
    return rows


def batch_columns(device: Device) -> Iterator[Columns]:
    if batches := device.batches:
        yield dict(zip(BATCH_COLUMNS, (batches.numbers, DeviceTimeline(device).batches, *batches[2:]), strict=True))


def queue_columns(device: Device) -> Iterator[Columns]:
    timeline = DeviceTimeline(device)
    for op in device.pipeline.ops if device.pipeline else ():
        if queue := op.queue:
            rates = np.full(len(queue.sizes), np.nan)
            if queue.throughput is not None:
                rates[: len(queue.throughput)] = queue.throughput[: len(rates)] * 1000.0
            # The stored type is as small as can be, and would overflow in the user's arithmetic.
            sizes = queue.sizes.astype(np.promote_types(queue.sizes.dtype, np.int64))
            values = op.id, op.position + 1, timeline.of(Sampled(0, sizes)), sizes, queue.capacity, rates
            yield dict(zip(QUEUE_COLUMNS, values, strict=True))


def cpu_columns(device: Device) -> Iterator[Columns]:
    if not (cpu := device.cpu):
        return
    timeline = DeviceTimeline(device)
    entries: list[tuple[str, int | None, str, str, Sampled]] = []
    entries += [("host", None, name, "% of host", series) for name, series in cpu.host.items()]
    for op_id, usage in [(None, cpu.process), *cpu.ops.items()]:
        for name, series in usage._asdict().items() if usage else ():
            entries.append(("process" if op_id is None else "op", op_id, name, "% of core", series))
    for name, series in cpu.memory.items():
        entries.append(
            ("host" if name.startswith("host_") else "process", None, name.removeprefix("host_"), "MiB", series)
        )
    for *names, series in entries:
        yield dict(zip(CPU_COLUMNS, (*names, timeline.of(series), series.values.astype(np.float64)), strict=True))


def devices_of(profiles: Iterable[Profile]) -> list[tuple[str, Device]]:
    return [(profile.name, device) for profile in profiles for device in profile.devices]
