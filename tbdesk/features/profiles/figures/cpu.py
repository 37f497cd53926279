"""Charts of the CPU use of the host, the process and each op, and of memory use."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from tbdesk.charts.areas import StackedAreaLayer
from tbdesk.charts.board import Charts
from tbdesk.charts.figure import Axis, Layer, Unit
from tbdesk.features.profiles.analysis.pipeline import quick_mean, total
from tbdesk.features.profiles.figures.building import ProfileLine, ShownDevice, chart, numbered, op_key
from tbdesk.features.profiles.model import Cpu, Sampled
from tbdesk.model.text import counted
from tbdesk.series.smoothing import smoothed

_HOST = {"user": "User", "system": "System", "io_wait": "I/O wait", "idle": "Idle"}
_MEMORY = {
    "Process memory": {"rss": "Resident", "pss": "Proportional"},
    "Host memory": {"host_used": "Used", "host_available": "Available", "host_total": "Total"},
}
_NO_OP = -1


def cpu_charts(shown: ShownDevice) -> Charts:
    if not (cpu := shown.diagnosis.device.cpu):
        return {}
    shown = shown.without_queue_options()._replace(smoothing=shown.options.smoothing)
    times = shown.diagnosis.timeline.of
    charts = Charts()

    def labelled(by_label: dict[str, Sampled], scale: float = 1) -> Iterator[ProfileLine]:
        return numbered((label, times(series), series.values * float(scale)) for label, series in by_label.items())

    if cpu.ops:
        title = "Ops, per worker (% of one core)" if shown.options.per_worker else "Ops (% of one core)"
        charts |= chart(shown, title, Axis("% of one core"), lambda: _op_layers(shown, cpu))
    if cpu.host:
        cores = f"all {counted(cpu.cores, 'core')}" if cpu.cores and cpu.cores > 1 else "the host"
        note = "MindSpore saved user and system time for the first half only" if _is_cut_short(cpu) else ""
        charts |= chart(shown, f"Host (% of {cores})", Axis("% of the host"), lambda: labelled(_host(cpu)), note=note)
    if process := cpu.process:
        used = {"User": process.user, "System": process.system}
        charts |= chart(shown, "Process (% of one core)", Axis("% of one core"), lambda: labelled(used))
    for title, labels in _MEMORY.items():
        if memory := {label: cpu.memory[name] for name, label in labels.items() if name in cpu.memory}:
            charts |= chart(shown, title, Axis("Memory", Unit.BYTES), partial(labelled, memory, 2**20))
    return charts


def _is_cut_short(cpu: Cpu) -> bool:
    """Returns whether the host's user time has fewer samples than its idle time, as in MindSpore 2."""
    user_samples = len(cpu.host["user"].values) if "user" in cpu.host else 0
    return "idle" in cpu.host and user_samples + 1 < len(cpu.host["idle"].values)


def _host(cpu: Cpu) -> dict[str, Sampled]:
    series = {label: cpu.host[name] for name, label in _HOST.items() if name in cpu.host}
    idle, waiting = cpu.host.get("idle"), cpu.host.get("io_wait")
    if _is_cut_short(cpu) and idle and waiting and len(idle.values) == len(waiting.values):
        series["User + system"] = Sampled(idle.first, 100.0 - idle.values - waiting.values)
    return series


def _op_layers(shown: ShownDevice, cpu: Cpu) -> Iterator[ProfileLine | Layer]:
    options, timeline = shown.options, shown.diagnosis.timeline
    entries = []
    for slot, activity in enumerate(shown.diagnosis.activities):
        op = activity.op
        if activity.cpu is not None and op.id is not None:
            workers = max(1, op.workers or 1) if options.per_worker else 1
            entries.append((activity.cpu / workers, op.position, op.label, op_key(op), slot, op.id, workers))
    if _NO_OP in cpu.ops and not options.per_worker and not options.top:
        entries.append((quick_mean(cpu.ops[_NO_OP].user.values) or 0, -1, "Other threads", "", len(entries), _NO_OP, 1))
    busiest = {position for _, position, *_ in sorted(entries, reverse=True)[: options.top]} | {options.selected_op}
    below = np.zeros(len(cpu.stamps[:: options.stride]))
    for _, position, label, key, slot, op_id, workers in entries:
        if position not in busiest:
            continue
        series = total(cpu.ops[op_id])
        # MindSpore 2 starts each series with a zero that is not a real reading.
        series = Sampled(1, series.values[1:] / workers) if series.first == 0 else Sampled(1, series.values / workers)
        if not options.stacked:
            yield ProfileLine(label, slot, timeline.of(series), series.values, key)
            continue
        values = np.zeros(len(cpu.stamps))
        values[1 : 1 + len(series.values)] = smoothed(series.values, shown.smoothing or 0)
        x = np.maximum.accumulate(timeline.samples[: len(values)])[1 :: options.stride]
        band = StackedAreaLayer(key or label, label, slot, x, values[1 :: options.stride], below[: len(x)])
        yield band
        below = band.top
