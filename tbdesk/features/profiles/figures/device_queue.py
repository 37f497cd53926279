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

TIMES = {"batch_ms": "Batch", "pipeline_ms": "Pipeline", "push_ms": "Push (tdt)"}

_BATCH = Axis("Batch", Unit.COUNT)


def shown_devices(subject: ShownDevice) -> list[Diagnosis]:
    return [
        one for one in (subject.all_devices if subject.options.overlaid else [subject.diagnosis]) if one.device.batches
    ]


def is_by_batch(subject: ShownDevice) -> bool:
    """Also if it has to be, for want of time stamps."""
    return subject.options.by_batch or any(one.timeline.batches is None for one in shown_devices(subject))


def batch_positions(subject: ShownDevice, one: Diagnosis) -> Floats:
    assert one.device.batches
    seconds = None if is_by_batch(subject) else one.timeline.batches
    return one.device.batches.numbers.astype(float) if seconds is None else seconds


def _is_measured(one: Diagnosis, column: str) -> bool:
    """An iterator pushes nothing, and writes zeros for it."""
    values = getattr(one.device.batches, column, None)
    return values is not None and (column != "push_ms" or one.device.has_device_queue or bool(values.any()))


def device_queue_charts(subject: ShownDevice) -> Charts:
    devices, overlaid = shown_devices(subject), subject.options.overlaid
    x = _BATCH if is_by_batch(subject) else TIME

    def has(column: str) -> bool:
        return any(getattr(one.device.batches, column) is not None for one in devices)

    def lines(column: str, label: str, slot: int) -> Iterator[ProfileLine]:
        for index, one in enumerate(devices):
            if (batches := one.device.batches) and (values := getattr(batches, column)) is not None:
                name, colour = (f"Device {one.device.id}", index) if overlaid else (label, slot)
                if overlaid and column == "batch_ms" and not one.device.has_device_queue and batches.stamps is not None:
                    values = np.r_[values[:1], np.diff(batches.stamps)]  # Its own leaves out the consumer's time.
                yield ProfileLine(name, colour, batch_positions(subject, one), values, batches=batches.numbers)

    def times() -> Iterator[ProfileLine]:
        for slot, column in enumerate(() if overlaid else ("pipeline_ms", "push_ms")):
            yield from lines(column, TIMES[column], slot) if _is_measured(subject.diagnosis, column) else ()
        yield from lines("batch_ms", TIMES["batch_ms"], DASHED_GREY)  # Their sum, and often equal to one of them.

    def depths() -> Iterator[ProfileLine | Layer]:
        yield from lines("depth", "Depth", 0)
        if not overlaid:
            yield from lines("capacity", "Capacity", DASHED_GREY)
            yield from (ShadingLayer("Empty", line.x, line.y == 0) for line in lines("depth", "", 0))

    charts: Charts = {}
    if has("batch_ms") or (not overlaid and any(map(has, TIMES))):
        note = (
            ""
            if subject.diagnosis.device.has_device_queue
            else "An iterator records only its wait, so batch and pipeline time are the same"
        )
        title = "Time per batch (ms)"
        if overlaid:
            title, note = "Time from one batch to the next (ms)" if note else "Batch time (ms)", ""
        charts |= chart(subject, title, Axis("Milliseconds"), times, x, note)
    if has("depth"):
        note = "" if charts else "This file has no times, only depths"
        charts |= chart(subject, "Queue depth (batches)", Axis("Batches", Unit.COUNT), depths, x, note)
    return charts | (throughput_chart(subject) if subject.options.throughput else {})


def throughput_chart(subject: ShownDevice) -> Charts:
    devices = shown_devices(subject)

    def lines() -> Iterator[ProfileLine]:
        for slot, one in enumerate(devices):
            if one.device.batches and one.timeline.throughput:
                part, rates = one.timeline.throughput
                x, numbers = batch_positions(subject, one)[part], one.device.batches.numbers[part]
                yield ProfileLine(f"Device {one.device.id}", slot, x, rates, batches=numbers)

    if not any(one.timeline.has_throughput for one in devices):
        return {}
    x = _BATCH if is_by_batch(subject) else TIME
    return chart(subject, "Throughput (batches/s)", Axis("Batches/s"), lines, x)


def statistics_table(subject: ShownDevice, limits: Limits) -> Pausable[list[list[str]]]:
    """A heading and a row for each device, for the batches within `limits`."""
    low, high = (default if end is None else end for end, default in zip(limits, (-math.inf, math.inf), strict=True))
    found = {}
    for one in shown_devices(subject):
        assert one.device.batches
        x = batch_positions(subject, one)
        found[one.device.id] = yield from batch_statistics(one.device.batches, one.timeline.batches, x, low, high)
    columns = [column for column in TIMES if any(_is_measured(one, column) for one in shown_devices(subject))]
    scope = "In the zoomed range" if limits.is_set else "Whole run"
    rows = [
        [
            scope,
            *(f"{TIMES[column]} time, ms\nmean / median / p95" for column in columns),
            "Found the\nqueue empty",
            "Batches\nper second",
        ]
    ]
    for device, (batches, times, empty, rate) in found.items():
        spreads = [
            " / ".join(f"{value:,.1f}" for value in times[column]) if column in times else "–" for column in columns
        ]
        name = f"Device {device}, " * subject.options.overlaid + counted(batches, "batch", "batches")
        rows.append([name, *spreads, "–" if empty is None else f"{empty:.1%}", "–" if rate is None else f"{rate:,.1f}"])
    return rows if found else []
