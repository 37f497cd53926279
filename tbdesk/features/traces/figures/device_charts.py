"""The charts of a trace's queue of kernels, and of how busy each device and thread was."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from tbdesk.charts.board import Charts, Section, SectionLayout
from tbdesk.charts.figure import Axis, Layer, Unit
from tbdesk.charts.lines import LineLayer, Points
from tbdesk.charts.palette import hue_slot
from tbdesk.charts.plain_lines import PlainLine
from tbdesk.charts.scale import Frame
from tbdesk.charts.shapes import Shape
from tbdesk.charts.stretches import LineStretch as Line
from tbdesk.features.traces.analysis.coverage import Coverage
from tbdesk.features.traces.analysis.trace import Trace
from tbdesk.features.traces.analysis.work import Intervals, work_of
from tbdesk.features.traces.figures.line_charts import AXIS, MAX_LINES, counter_layers, line_chart
from tbdesk.features.traces.figures.texts import MS
from tbdesk.features.traces.model import ON_DEVICE, CounterSamples, Ints, SpanRole
from tbdesk.model.caching import cached_per_object
from tbdesk.series.reduction import Floats, Indices

_BUSY_WINDOWS = 400
_BUSY_TITLES = ("GPU busy (%)", "Compute and communication (%)", "Threads in operators (%)")
_LONG_GAP = 10  # In multiples of the median time between kernel starts.


class KernelDelays(NamedTuple):
    times: Ints
    values: Floats
    gaps: Indices
    """The indices of the kernels that follow a long pause."""


class DelayLayer(LineLayer):
    """The line breaks where the device had no kernel for a while."""

    def __init__(self, device: str, slot: int, delays: KernelDelays, origin: float = 0) -> None:
        """`origin` is added to every time."""
        x = (delays.times + origin) / MS
        values, gaps = delays.values, delays.gaps
        super().__init__(device, device, slot, [Points(x, values, None, np.zeros(len(x), np.int64), True)])
        is_kernel = np.insert(np.ones(len(x), np.bool_), gaps, False)
        self._line = Line(np.insert(x, gaps, 0), np.insert(values, gaps, 0), 0, is_kernel)

    def shapes(self, frame: Frame) -> Iterator[Shape]:
        return self._line.shapes(frame, self.slot, faint=False, is_raw=True)

    def plain_lines(self) -> list[PlainLine]:
        return []


def _gaps(starts: Ints, ends: Ints) -> Indices:
    if len(starts) < 2:
        return np.empty(0, np.intp)
    idle = starts[1:] - np.maximum.accumulate(ends)[:-1]
    return np.flatnonzero(idle > _LONG_GAP * np.median(np.diff(starts))) + 1


def kernel_delays(queued: Intervals, kernel_ends: Ints) -> KernelDelays:
    """`queued` runs from the end of each launch to the start of its kernel, and is sorted by that start."""
    return KernelDelays(queued.ends, (queued.ends - queued.starts) / 1000, _gaps(queued.ends, kernel_ends))


def queue_length(queued: Intervals, trace_length: int) -> CounterSamples:
    waited = queued.at(queued.ends > queued.starts)
    times = np.r_[0, waited.starts, waited.ends, trace_length]
    changes = np.r_[0, np.repeat([1.0, -1.0], len(waited.starts)), 0]
    order = times.argsort(kind="stable")
    return CounterSamples(times[order], changes[order].cumsum())


@cached_per_object
def queue_series(trace: Trace) -> tuple[dict[str, KernelDelays], dict[str, CounterSamples]]:
    """Returns each device's kernel delays in microseconds, and its queue length. Not for the GUI thread."""
    all_kernels, all_delays = trace.delays()
    device_delays, queue_lengths = {}, {}
    for device, threads in _threads_by_device(trace).items():
        indices = np.flatnonzero(np.isin(trace.threads[all_kernels], threads))
        if not len(indices):
            continue
        indices = indices[trace.starts[all_kernels[indices]].argsort(kind="stable")]
        kernels, delays = all_kernels[indices], all_delays[indices]
        queued = Intervals(trace.starts[kernels] - delays, trace.starts[kernels])
        device_delays[device] = kernel_delays(queued, trace.ends[kernels])
        queue_lengths[device] = queue_length(queued, trace.length)
    return device_delays, queue_lengths


def _threads_by_device(trace: Trace) -> dict[str, list[int]]:
    threads: dict[str, list[int]] = {}
    for number in np.flatnonzero(np.bincount(trace.threads[trace.spans_with(ON_DEVICE)])).tolist():
        threads.setdefault(trace.raw.threads[number].device_name, []).append(number)
    return threads


def _queue_section(name: str, trace: Trace) -> Section:
    def delay_layers() -> Iterator[Layer]:
        for number, (device, device_delays) in enumerate(delays.items()):
            yield DelayLayer(device, hue_slot(number), device_delays)

    delays, queue_lengths = queue_series(trace)
    charts = line_chart(trace, "From launch to start (µs)", Axis("Microseconds"), delay_layers)
    charts |= line_chart(trace, "Kernels waiting", Axis("Kernels", Unit.COUNT), partial(counter_layers, queue_lengths))
    return Section(name, charts if delays else {}, SectionLayout(1, 200, 420), AXIS)


@cached_per_object
def busy_series(trace: Trace) -> tuple[dict[str, CounterSamples], ...]:
    """Returns busy percentages in equal windows of time, the busiest first. There is one dict for each chart."""
    edges = np.unique(np.linspace(0, trace.length, _BUSY_WINDOWS + 1).astype(np.int64))

    def percentages(coverages: dict[str, Coverage]) -> dict[str, CounterSamples]:
        covered = [(name, coverage.until(edges)) for name, coverage in coverages.items()]
        series = {}
        for name, busy_times in sorted(covered, key=lambda pair: -pair[1][-1]):
            shares = 100 * np.diff(busy_times) / np.diff(edges)
            series[f"{name} ({busy_times[-1] / trace.length:.0%})"] = CounterSamples(edges, np.r_[shares, shares[-1]])
        return series

    device_spans = trace.spans_with(ON_DEVICE)
    devices = {
        name: trace.coverage(device_spans[np.isin(trace.threads[device_spans], device_threads)])
        for name, device_threads in _threads_by_device(trace).items()
    }
    host_roles = [SpanRole.OPERATOR, SpanRole.RUNTIME]
    if trace.raw.format != "chrome":
        host_roles.append(SpanRole.OTHER)
    host_spans = trace.spans_with(host_roles)
    threads: dict[str, Coverage] = {}
    if len(host_spans):
        for spans in np.split(host_spans, np.flatnonzero(np.diff(trace.threads[host_spans])) + 1):
            thread = trace.threads[spans[0]]
            name = trace.raw.threads[thread].name
            if name in threads:
                name += f" #{thread}"
            threads[name] = trace.coverage(spans)
    classes = {}
    if (
        trace.is_communication.any()
    ):  # A GPU that only waits in a collective counts as busy, so the two are shown apart.
        compute, communication = work_of(trace).compute, np.flatnonzero(trace.is_communication)
        classes = {"Compute": trace.coverage(compute), "Communication": trace.coverage(communication)}
    return percentages(devices), percentages(classes), percentages(threads)


def _busy_section(name: str, trace: Trace) -> Section:
    charts = Charts()
    for title, series in zip(_BUSY_TITLES, busy_series(trace), strict=True):
        if series:
            note = f"Showing the busiest {MAX_LINES} of {len(series):,}" if len(series) > MAX_LINES else ""
            y_axis = Axis("% of the time", extent=(0, 100))
            charts |= line_chart(trace, title, y_axis, partial(counter_layers, series), note)
    return Section(name, charts, SectionLayout(1, 200, 420), AXIS)


TRACE_SECTIONS = {
    "device-queue": (_queue_section, "This trace has no GPU kernel with a known launch, so there is no queue to show."),
    "cpu": (_busy_section, "This trace has no operators or kernels."),
}
"""For each panel, the function that builds a trace's section, and the message to show if that section is empty."""
