"""Jobs, iterations, memory and GPU readings as DataFrames."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from tbdesk.expressions.filtering import refusal
from tbdesk.features.jobs.analysis import statistics
from tbdesk.features.jobs.analysis.accounts import accounts_by
from tbdesk.features.jobs.analysis.policies import Policy
from tbdesk.features.jobs.analysis.throughput import cum_speeds
from tbdesk.features.jobs.model import GpuLog, JobLog, MemoryTrace, NumberColumn
from tbdesk.features.jobs.options import JobOptions
from tbdesk.features.jobs.usage_tables import TABLE_TITLES, UsageTable, usage_tables
from tbdesk.model.categories import CategoryColumn
from tbdesk.model.clock import Clock
from tbdesk.model.memory_snapshots import DeviceHistory, MemorySnapshot
from tbdesk.model.text import unique_name
from tbdesk.series.reduction import Floats, Indices

_JOBS = ("policy", "name", "No", "Queued", "Started", "Finished", "queuing", "JCT")
_JOB_DETAILS = ("gpus", "user", "state", "model", "job_name", "submitted_at", "ideal")
_ITERATIONS = ("policy", "job", "No", "time", "timestamp", "Step", "Duration", "Speed", "CumSpeed", "Loss")
_MEMORY = ("trace", "time", "bytes", "change", "iteration")
_PEAK = ("trace", "gpu", "source", "bytes", "allocations", "file", "line", "function")
_GPUS = ("log", "gpu", "time", "timestamp", "metric", "value")
_DATE_RANGE = (-2e9, 9e9)  # Seconds since 1970 that fit a 64-bit time stamp in nanoseconds.


def _concatenated(parts: Iterable[Sequence[Any]], names: Sequence[str]) -> pd.DataFrame:
    frames = [pd.DataFrame(dict(zip(names, part, strict=True)), copy=False) for part in parts]
    frames = [frame for frame in frames if len(frame)]
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=list(names))


def _texts(labels: CategoryColumn | None, size: int) -> Any:
    return np.full(size, None) if labels is None else np.array([None, *labels.names[1:]], object)[labels.codes]


def _stamps(seconds: Floats | None, clock: Clock, size: int) -> Any:
    if seconds is None or clock is Clock.RELATIVE:
        seconds = np.full(size, np.nan)
    is_date = (seconds > _DATE_RANGE[0]) & (seconds < _DATE_RANGE[1])
    stamps = np.round(np.where(is_date, seconds, 0) * 1e6).astype(np.int64).view("datetime64[us]")
    stamps[~is_date] = np.datetime64("NaT", "us")
    return stamps


def _seconds(values: Floats) -> Floats:
    """Time stamps are whole microseconds. Further digits are only floating-point error."""
    return np.round(values, 6)


def jobs_frame(chosen: Iterable[tuple[Policy, Indices | None]]) -> pd.DataFrame:
    """`chosen` pairs each policy with the rows to export, or with None for all rows."""

    def frame_of(policy: Policy, log: JobLog, rows: Indices | None) -> pd.DataFrame:
        origin = statistics.time_span(log)[0]
        size = len(log)
        times = (
            log.submit - origin,
            log.start - origin,
            log.end - origin,
            statistics.queuing(log),
            statistics.jct(log),
        )
        values = [
            np.fromiter(log.names(), object, size),
            pd.Series(log.numbers).astype("Int64").array,
            *map(_seconds, times),
            np.full(size, np.nan) if log.gpus is None else log.gpus,
            *(_texts(labels, size) for labels in (log.user, log.state, log.model, log.title)),
            _stamps(log.submit, log.clock, size),
        ]
        columns: dict[str, Any] = dict(zip(_JOBS + _JOB_DETAILS, [policy.name, *values, log.is_ideal], strict=True))
        for name, known in (("cpus", log.cpus), ("time_limit_s", log.time_limits)):
            if known is not None:
                columns[name] = known
        for title, cells in log.columns.values():
            if title != "cpus" or log.cpus is None:
                columns[unique_name(title, columns)] = _cells(cells, size)
        frame = pd.DataFrame(columns, copy=False)
        return frame if rows is None else frame.iloc[rows]

    frames = [frame for policy, rows in chosen if policy.log and len(frame := frame_of(policy, policy.log, rows))]
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=list(_JOBS + _JOB_DETAILS))


def _cells(cells: CategoryColumn | NumberColumn, size: int) -> Any:
    if isinstance(cells, CategoryColumn):
        return _texts(cells, size)
    return _stamps(cells.values, cells.clock, size) if cells.clock else cells.values


def usage_frame(tables: Iterable[tuple[str, UsageTable]]) -> pd.DataFrame:
    """Takes the same table of each log, with the log's name."""
    frames = [
        pd.DataFrame({"policy": name} | {column.key: column.values for column in table}) for name, table in tables
    ]
    return pd.concat([frame for frame in frames if len(frame)] or frames[:1], ignore_index=True)


def chosen_usage_frame(policies: Iterable[Policy], column: str, options: JobOptions, table: str) -> pd.DataFrame:
    """Raises ValueError."""
    if table not in TABLE_TITLES:
        raise ValueError(f"the table must be one of {', '.join(TABLE_TITLES)}, not {table!r}")
    if not (with_jobs := [policy for policy in policies if policy.log is not None and not policy.is_input]):
        raise ValueError("found no log of jobs")
    tables = [(policy.name, usage_tables(accounts_by(policy, column, options))[table]) for policy in with_jobs]
    if cause := refusal(options.filter):
        raise ValueError(cause)
    return usage_frame(tables)


def iterations_frame(policies: Iterable[Policy]) -> pd.DataFrame:
    parts = []
    for policy in policies:
        origin = policy.origin
        for log in policy.iterations:
            time = None if log.times is None else _seconds(log.times - origin)
            values = (time, log.durations, log.speeds, cum_speeds(log), log.losses)
            seconds, *measures = (np.full(len(log), np.nan) if column is None else column for column in values)
            number = pd.array([log.number] * len(log), "Int64")
            stamps = _stamps(log.times, Clock.LOCAL, len(log))
            parts.append([policy.name, log.job, number, seconds, stamps, log.steps, *measures])
    return _concatenated(parts, _ITERATIONS)


def memory_frame(
    traces: Iterable[tuple[str, MemoryTrace]], snapshots: Sequence[tuple[str, MemorySnapshot]] = ()
) -> pd.DataFrame:
    def columns(name: str, trace: MemoryTrace) -> list[Any]:
        return [
            name,
            trace.seconds,
            *map(_bytes, (trace.used, trace.changes())),
            trace.marks.searchsorted(trace.seconds),
        ]

    def device_columns(name: str, history: DeviceHistory) -> list[Any]:
        changes, reserved_changes = (
            np.diff(levels, prepend=levels[0]) for levels in (history.allocated, history.reserved)
        )
        is_kept = (changes != 0) | (reserved_changes != 0)
        is_kept[0] = True  # This row has the levels before the history.
        time = np.nan if history.seconds is None else history.seconds[is_kept]
        levels = (_bytes(column[is_kept]) for column in (history.allocated, changes))
        return [name, time, *levels, 0, history.device, _bytes(history.reserved[is_kept])]

    frame = _concatenated((columns(*entry) for entry in traces), _MEMORY)
    parts = [device_columns(name, history) for name, snapshot in snapshots for history in snapshot.devices]
    if not parts:
        return frame
    devices = _concatenated(parts, (*_MEMORY, "gpu", "reserved"))
    return pd.concat([frame, devices], ignore_index=True) if len(frame) else devices


def _bytes(sizes: Floats) -> Any:
    return sizes.clip(-(2.0**62), 2.0**62).astype(np.int64)


def peak_frame(snapshots: Iterable[tuple[str, MemorySnapshot]]) -> pd.DataFrame:
    rows = [
        (
            name,
            history.device,
            share.label,
            share.size,
            share.allocations,
            share.path or None,
            share.line,
            share.function or None,
        )
        for name, snapshot in snapshots
        for history in snapshot.devices
        for share in history.at_peak
    ]
    return pd.DataFrame(rows, columns=list(_PEAK)).astype({"allocations": "Int64", "line": "Int64"})


def gpus_frame(logs: Iterable[tuple[str, GpuLog]]) -> pd.DataFrame:
    parts = []
    for name, log in logs:
        time = np.full(len(log), np.nan) if log.times is None else _seconds(log.times - np.nanmin(log.times))
        shared = [name, _texts(log.gpu, len(log)), time, _stamps(log.times, log.clock, len(log))]
        parts += [[*shared, metric, values] for metric, values in log.readings.items()]
    return _concatenated(parts, _GPUS)
