"""Each op's queue over time."""

from collections.abc import Iterator

import numpy as np

from tbdesk.charts.board import Charts
from tbdesk.charts.figure import Axis
from tbdesk.features.profiles.figures.building import ProfileLine, ShownDevice, chart, op_key
from tbdesk.features.profiles.figures.device_queue import throughput_chart
from tbdesk.features.profiles.model import Sampled

_SKIPPED_READINGS = 2  # The first rates above zero are wrong: they are divided by the time since the clock started.


def queue_charts(shown: ShownDevice) -> Charts:
    shown = shown.without_queue_options()
    diagnosis = shown.diagnosis
    queues = [
        (slot, activity.op, activity.op.queue)
        for slot, activity in enumerate(diagnosis.activities)
        if activity.op.queue
    ]
    times = diagnosis.timeline.of

    def sizes() -> Iterator[ProfileLine]:
        for slot, op, queue in queues:
            yield ProfileLine(op.label, slot, times(Sampled(0, queue.sizes)), queue.sizes, op_key(op))

    def rates() -> Iterator[ProfileLine]:
        for slot, op, queue in queues:
            if queue.throughput is not None:
                first = int(np.argmax(queue.throughput > 0)) + _SKIPPED_READINGS
                series = Sampled(first, queue.throughput[first : len(queue.sizes)] * 1000.0)
                yield ProfileLine(op.label, slot, times(series), series.values, op_key(op))

    if not queues:
        return {}
    note = "No time stamps: times are estimated from the sampling interval" if diagnosis.timeline.is_nominal else ""
    charts = chart(shown, "Output queues (items)", Axis("Items"), sizes, note=note)
    if any(queue.throughput is not None for _, _, queue in queues):
        return charts | chart(shown, "Throughput of each op (items/s)", Axis("Items/s"), rates, note=note)
    return charts | throughput_chart(shown)
