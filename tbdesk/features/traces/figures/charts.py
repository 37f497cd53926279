"""A trace's other charts: its steps, its memory, its queue of kernels, and how busy each device and thread was."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from tbdesk.charts.board import Board, Charts, Section, SectionLayout
from tbdesk.charts.figure import Axis, Figure, Layer, Pick, Range, Unit
from tbdesk.charts.lines import LineLayer, Points
from tbdesk.charts.palette import PALE, hue_slot
from tbdesk.charts.plain_lines import PlainLine
from tbdesk.charts.scale import Frame
from tbdesk.charts.shapes import Boxes, Shape
from tbdesk.charts.steps import StepLayer
from tbdesk.charts.stretches import LineStretch as Line
from tbdesk.features.traces.analysis.coverage import Coverage
from tbdesk.features.traces.analysis.steps import IDLE_PARTS, PARTS, Steps, steps_of
from tbdesk.features.traces.analysis.trace import Trace
from tbdesk.features.traces.analysis.verdict import verdict_of
from tbdesk.features.traces.analysis.work import Intervals, work_of
from tbdesk.features.traces.figures.rows import RowLayout
from tbdesk.features.traces.figures.timeline import MS, TITLE, SpanHighlight, length_text, time_axis, timeline_figure
from tbdesk.features.traces.model import ON_DEVICE, CounterSamples, Ints, SpanRole
from tbdesk.model.caching import cached_per_object
from tbdesk.model.colours import custom_colour_slot
from tbdesk.model.pausing import Pausable
from tbdesk.series.reduction import Floats, Indices
from tbdesk.workspace.charts import ChartView

STEPS = "Time of each step (ms)"
AXIS = "trace"
PART_SLOTS = {
    **dict(zip(PARTS, (5, 0, 2, 1, PALE), strict=True)),
    **dict(zip(IDLE_PARTS, (PALE, 4, 3, custom_colour_slot("#8b919c")), strict=True)),
}
_MAX_LINES = 24
_BUSY_WINDOWS = 400
_BUSY_TITLES = ("GPU busy (%)", "Compute and communication (%)", "Threads in operators (%)")
_LONG_GAP = 10  # In multiples of the median time between kernel starts.


class KernelDelays(NamedTuple):
    times: Ints
    values: Floats
    gaps: Indices
    """The indices of the kernels that follow a long pause."""


def device_name(key: str) -> str:
    kind, _, number = key.partition(":")
    if kind == "0":
        return "CPU"
    return f"GPU {number}" if kind == "1" else f"device {key}"


def verdict_text(trace: Trace) -> tuple[str, str]:
    """Returns a headline and the evidence for it."""
    _, headline, evidence = verdict_of(trace)
    steps = steps_of(trace)
    if (row := steps.slowest) is not None:
        lengths = steps.ends - steps.starts
        name = trace.names[trace.name_codes[steps.spans[row]]]
        # The name has the profiler's own step number, which counts from the start of training.
        remark = f" ({name[:40]})" if trace.raw.format == "chrome" else ""
        evidence += (
            f" Step {row + 1:,} of {len(lengths):,}{remark} is the slowest, at {length_text(int(lengths[row]))};"
            f" the median is {length_text(float(np.median(lengths)))}."
        )
    return headline, evidence


def caveat_text(trace: Trace) -> str:
    """Returns what was damaged, assumed or left out in reading the trace."""
    messages = trace.raw.problems + trace.raw.notes
    return "; ".join(messages[:3]) + ("; …" if len(messages) > 3 else "")


def _drawn_parts(steps: Steps) -> dict[str, Ints]:
    """Returns the parts that occur. A device's idle time is split by its cause."""
    parts = dict(zip(PARTS, steps.parts.T, strict=True))
    if steps.has_device:
        del parts["Idle"]
        parts |= zip(IDLE_PARTS, steps.idle_parts.T, strict=True)
    return {name: times for name, times in parts.items() if times.any() or name == "Compute"}


class _StepBarLayer(LineLayer):
    def __init__(self, trace: Trace, steps: Steps) -> None:
        super().__init__("", "", 0, [])
        self._trace = trace
        self._steps = steps
        self.x_range = 0.4, len(steps.starts) + 0.6
        self.parts = _drawn_parts(steps)
        self._part_edges = np.pad(np.column_stack([*self.parts.values()]), [(0, 0), (1, 0)]).cumsum(axis=1) / MS

    def y_range(self, within: Range | None) -> Range | None:
        return 0, float(self._part_edges.max())

    def shapes(self, frame: Frame) -> Iterator[Shape]:
        """If several steps share a pixel, the longest is drawn."""
        box = frame.box
        x = frame.x.pixels(np.arange(1.0, len(self._part_edges) + 1))
        order = np.argsort(-self._part_edges[:, -1], kind="stable")
        shown = order[np.unique(x[order].round(), return_index=True)[1]]
        half = max(0.5, (frame.x.pixel(1.4) - frame.x.pixel(1)))
        shown = shown[(x[shown] + half > box.left) & (x[shown] - half < box.right)]
        lefts, rights = ((x[shown] + side).clip(box.left, box.right) for side in (-half, half))
        y = frame.y.pixels(self._part_edges[shown]).clip(box.top, box.bottom)
        for part, name in enumerate(self.parts):
            yield Boxes(lefts, y[:, part + 1], rights, y[:, part], PART_SLOTS[name])

    def pick(self, frame: Frame, x: float, y: float) -> Pick | None:
        steps = self._steps
        row = min(max(round(frame.x.value(x)) - 1, 0), len(self._part_edges) - 1)
        total = int(steps.parts[row].sum())
        details = [
            (name, f"{length_text(int(times[row]))} ({times[row] / max(1, total):.0%})")
            for name, times in self.parts.items()
        ]
        if communication := int(steps.communication_times[row]):
            hidden = communication - int(steps.parts[row, PARTS.index("Communication")])
            details.append(("Overlapped communication", length_text(hidden)))
        details.insert(0, ("Total", length_text(total)))
        if not steps.spans:
            return Pick("", "The whole trace", details)
        span = steps.spans[row]
        return Pick(f"span {span}", f"Step {row + 1:,}: {self._trace.names[self._trace.name_codes[span]]}", details)

    def outline(self, frame: Frame, key: str) -> Shape | None:
        return None


def _steps_figure(trace: Trace, view: ChartView) -> Pausable[Figure]:
    steps = steps_of(trace)
    bars = _StepBarLayer(trace, steps)
    yield
    return Figure(
        STEPS,
        Axis("Steps, in order", Unit.COUNT, is_named_on_screen=True),
        Axis("Milliseconds", from_zero=True),
        (bars,),
        notes=() if steps.spans else ("No steps are marked, so this is the whole trace",),
        has_legend=True,
        picker=bars,
        swatches=tuple((name, PART_SLOTS[name]) for name in bars.parts),
    )


def _chart(trace: Trace, title: str, y: Axis, layers: Callable[[], Iterable[Layer]], note: str = "") -> Charts:
    def make(view: ChartView) -> Pausable[Figure]:
        built_layers = []
        for layer in layers():
            built_layers.append(layer)
            yield
        return Figure(
            title,
            time_axis(trace),
            y._replace(from_zero=True),
            tuple(built_layers),
            notes=(note,) if note else (),
            has_legend=True,
            index_label="",
        )

    return {title: make}


def _counter_layers(named: dict[str, CounterSamples]) -> Iterator[Layer]:
    for number, (name, (times, values)) in enumerate(list(named.items())[:_MAX_LINES]):
        yield StepLayer(name, hue_slot(number), times / MS, values, False, False)


def _hidden_lines_note(named: dict[str, CounterSamples]) -> str:
    return f"Showing the first {_MAX_LINES} of {len(named):,} lines" if len(named) > _MAX_LINES else ""


def trace_board(trace: Trace, highlight: SpanHighlight, layout: RowLayout | None = None) -> Board:
    def timeline(view: ChartView) -> Pausable[Figure]:
        yield
        return timeline_figure(trace, highlight, layout)

    raw = trace.raw
    counter_charts = Charts()
    for key, by_process in raw.memory.items():
        lines = by_process if len(by_process) > 1 else {device_name(key): next(iter(by_process.values()))}
        is_relative = any(samples.values.min() < 0 for samples in lines.values())
        note = _hidden_lines_note(lines) or ("Relative to the start of the recording" if is_relative else "")
        counter_charts |= _chart(
            trace,
            f"Memory of {device_name(key)}",
            Axis("Allocated", Unit.BYTES),
            partial(_counter_layers, lines),
            note,
        )
    for name, series in raw.counters.items():
        counter_charts |= _chart(
            trace, f"Counter {name}", Axis("Value"), partial(_counter_layers, series), _hidden_lines_note(series)
        )
    return Board(
        [
            Section("Timeline", {TITLE: timeline}, SectionLayout(1, 240, 1200), AXIS),
            Section("Step time", {STEPS: partial(_steps_figure, trace)}, SectionLayout(1, 200, 260), None),
            Section("Memory and counters", counter_charts, SectionLayout(2, 200, 260), AXIS),
        ],
        verdict=". ".join(verdict_text(trace)) + (f" Note: {caveat}." if (caveat := caveat_text(trace)) else ""),
        timeline=TITLE,
    )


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
    charts = _chart(trace, "From launch to start (µs)", Axis("Microseconds"), delay_layers)
    charts |= _chart(trace, "Kernels waiting", Axis("Kernels", Unit.COUNT), partial(_counter_layers, queue_lengths))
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
            note = f"Showing the busiest {_MAX_LINES} of {len(series):,}" if len(series) > _MAX_LINES else ""
            y_axis = Axis("% of the time", extent=(0, 100))
            charts |= _chart(trace, title, y_axis, partial(_counter_layers, series), note)
    return Section(name, charts, SectionLayout(1, 200, 420), AXIS)


TRACE_SECTIONS = {
    "device-queue": (_queue_section, "This trace has no GPU kernel with a known launch, so there is no queue to show."),
    "cpu": (_busy_section, "This trace has no operators or kernels."),
}
"""For each panel, the function that builds a trace's section, and the message to show if that section is empty."""
