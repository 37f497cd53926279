"""The time that each batch took, and the last queue before the consumer."""

import math
from collections.abc import Iterator

import numpy as np

from tbdesk.charts.areas import ShadingLayer
from tbdesk.charts.board import Charts
from tbdesk.charts.figure import Axis, Layer, Unit
from tbdesk.charts.palette import DASHED_GREY
from tbdesk.features.profiles.analysis.batch_statistics import batch_statistics
from tbdesk.features.profiles.analysis.bottleneck import Diagnosis
from tbdesk.features.profiles.figures.building import TIME, ProfileLine, ShownDevice, chart
from tbdesk.model.pausing import Pausable
from tbdesk.model.text import counted
from tbdesk.series.reduction import Floats
from tbdesk.workspace.charts import Limits

TIMES = {"batch_ms": "Batch", "pipeline_ms": "Pipeline", "push_ms": "Push to device"}

_BATCH = Axis("Batch", Unit.COUNT)


def _drawn_devices(shown: ShownDevice) -> list[Diagnosis]:
    devices = shown.all_devices if shown.options.overlaid else [shown.diagnosis]
    return [diagnosis for diagnosis in devices if diagnosis.device.batches]


def is_by_batch(shown: ShownDevice) -> bool:
    """Returns whether x is the batch number, either by choice or because a device has no time stamps."""
    return shown.options.by_batch or any(diagnosis.timeline.batches is None for diagnosis in _drawn_devices(shown))


def batch_positions(shown: ShownDevice, diagnosis: Diagnosis) -> Floats:
    assert diagnosis.device.batches
    seconds = None if is_by_batch(shown) else diagnosis.timeline.batches
    return diagnosis.device.batches.numbers.astype(float) if seconds is None else seconds


def _is_measured(diagnosis: Diagnosis, column: str) -> bool:
    """Returns whether a column has real values. An iterator pushes nothing, and writes zeros as its push time."""
    values = getattr(diagnosis.device.batches, column, None)
    return values is not None and (column != "push_ms" or diagnosis.device.has_device_queue or bool(values.any()))


def device_queue_charts(shown: ShownDevice) -> Charts:
    devices = _drawn_devices(shown)
    overlaid = shown.options.overlaid
    x = _BATCH if is_by_batch(shown) else TIME

    def has(column: str) -> bool:
        return any(getattr(diagnosis.device.batches, column) is not None for diagnosis in devices)

    def lines(column: str, label: str, slot: int) -> Iterator[ProfileLine]:
        for index, diagnosis in enumerate(devices):
            if (batches := diagnosis.device.batches) and (values := getattr(batches, column)) is not None:
                name, colour = (f"Device {diagnosis.device.id}", index) if overlaid else (label, slot)
                if (
                    overlaid
                    and column == "batch_ms"
                    and not diagnosis.device.has_device_queue
                    and batches.stamps is not None
                ):
                    # An iterator's batch time excludes the consumer's time, so use the time stamps instead.
                    values = np.r_[values[:1], np.diff(batches.stamps)]
                yield ProfileLine(name, colour, batch_positions(shown, diagnosis), values, batches=batches.numbers)

    def times() -> Iterator[ProfileLine]:
        for slot, column in enumerate(() if overlaid else ("pipeline_ms", "push_ms")):
            if _is_measured(shown.diagnosis, column):
                yield from lines(column, TIMES[column], slot)
        # The batch time is dashed, because it is the sum of the other two and often equal to one of them.
        yield from lines("batch_ms", TIMES["batch_ms"], DASHED_GREY)

    def depths() -> Iterator[ProfileLine | Layer]:
        yield from lines("depth", "Depth", 0)
        if not overlaid:
            yield from lines("capacity", "Capacity", DASHED_GREY)
            yield from (ShadingLayer("Empty", line.x, line.y == 0) for line in lines("depth", "", 0))

    charts: Charts = {}
    if has("batch_ms") or (not overlaid and any(map(has, TIMES))):
        is_iterator = not shown.diagnosis.device.has_device_queue
        title = "Time per batch (ms)"
        note = ""
        if overlaid:
            title = "Time from one batch to the next (ms)" if is_iterator else "Batch time (ms)"
        elif is_iterator:
            note = "An iterator records only its waiting time, so batch and pipeline time are equal"
        charts |= chart(shown, title, Axis("Milliseconds"), times, x, note)
    if has("depth"):
        note = "" if charts else "This file has queue depths but no times"
        charts |= chart(shown, "Queue depth (batches)", Axis("Batches", Unit.COUNT), depths, x, note)
    return charts | (throughput_chart(shown) if shown.options.throughput else {})


def throughput_chart(shown: ShownDevice) -> Charts:
    devices = _drawn_devices(shown)

    def lines() -> Iterator[ProfileLine]:
        for slot, diagnosis in enumerate(devices):
            if diagnosis.device.batches and diagnosis.timeline.throughput:
                part, rates = diagnosis.timeline.throughput
                x = batch_positions(shown, diagnosis)[part]
                numbers = diagnosis.device.batches.numbers[part]
                yield ProfileLine(f"Device {diagnosis.device.id}", slot, x, rates, batches=numbers)

    if not any(diagnosis.timeline.has_throughput for diagnosis in devices):
        return {}
    x = _BATCH if is_by_batch(shown) else TIME
    return chart(shown, "Throughput (batches/s)", Axis("Batches/s"), lines, x)


def statistics_table(shown: ShownDevice, limits: Limits) -> Pausable[list[list[str]]]:
    """Returns a header row and a row for each device, covering the batches within `limits`."""
    low = -math.inf if limits.low is None else limits.low
    high = math.inf if limits.high is None else limits.high
    by_device = {}
    for diagnosis in _drawn_devices(shown):
        assert diagnosis.device.batches
        x = batch_positions(shown, diagnosis)
        by_device[diagnosis.device.id] = yield from batch_statistics(
            diagnosis.device.batches, diagnosis.timeline.batches, x, low, high
        )
    columns = [
        column for column in TIMES if any(_is_measured(diagnosis, column) for diagnosis in _drawn_devices(shown))
    ]
    scope = "In the zoomed range" if limits.is_set else "Whole run"
    rows = [
        [
            scope,
            *(f"{TIMES[column]} time, ms\nmean / median / p95" for column in columns),
            "Queue was\nempty",
            "Batches\nper second",
        ]
    ]
    for device, (batches, times, empty, rate) in by_device.items():
        time_cells = [
            " / ".join(f"{value:,.1f}" for value in times[column]) if column in times else "–" for column in columns
        ]
        name = counted(batches, "batch", "batches")
        if shown.options.overlaid:
            name = f"Device {device}, {name}"
        rows.append(
            [name, *time_cells, "–" if empty is None else f"{empty:.1%}", "–" if rate is None else f"{rate:,.1f}"]
        )
    return rows if by_device else []
