"""A trace's other charts: its steps, its memory, its queue of kernels, and how busy each device and thread was."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from tbdesk.charts.board import Board, Charts, Section, SectionLayout
from tbdesk.charts.figure import Axis, Figure, Layer, Pick, Range, Unit
from tbdesk.charts.lines import LineLayer, Points
from tbdesk.charts.palette import PALE, hue_slot
from tbdesk.charts.scale import Frame
from tbdesk.charts.shapes import Boxes, Shape
from tbdesk.charts.steps import StepLayer
from tbdesk.charts.stretches import LineStretch as Line
from tbdesk.features.traces.analysis.coverage import Coverage
from tbdesk.features.traces.analysis.steps import PARTS, Steps, steps_of, verdict_on
from tbdesk.features.traces.analysis.trace import ON_DEVICE, Trace
from tbdesk.features.traces.figures.timeline import MS, TITLE, SpanHighlight, length_text, time_axis, timeline_figure
from tbdesk.features.traces.model import CounterSamples, Ints, SpanRole
from tbdesk.model.caching import once_for_each
from tbdesk.model.pausing import Pausable
from tbdesk.series.reduction import Floats, Indices
from tbdesk.workspace.charts import ChartView

STEPS, AXIS = "Time of each step (ms)", "trace"
_PART_SLOTS, _MOST_LINES, _WINDOWS = (5, 0, 1, PALE), 24, 400
_LONG_GAP = 10  # Times the usual spacing of kernels.


class KernelDelays(NamedTuple):
    times: Ints
    values: Floats
    gaps: Indices
    """The kernels that follow a long pause."""


def device_name(key: str) -> str:
    kind, _, number = key.partition(":")
    return "CPU" if kind == "0" else f"GPU {number}" if kind == "1" else f"device {key}"


def verdict_text(trace: Trace) -> tuple[str, str]:
    """A headline, and what backs it."""
    (_, headline, evidence), steps = verdict_on(trace), steps_of(trace)
    if (row := steps.slowest) is not None:
        lengths, name = steps.ends - steps.starts, trace.names[trace.name_codes[steps.spans[row]]]
        own = f" ({name[:40]})" * (trace.raw.format == "chrome")  # The profiler counts from the start of training.
        evidence += (
            f" Step {row + 1:,} of {len(lengths):,}{own} is the slowest, at {length_text(int(lengths[row]))};"
            f" the median is {length_text(float(np.median(lengths)))}."
        )
    return headline, evidence


class _StepBarLayer(LineLayer):
    def __init__(self, trace: Trace, steps: Steps) -> None:
        super().__init__("", "", 0, [])
        self._trace, self._steps, self.x_range = trace, steps, (0.4, len(steps.starts) + 0.6)
        self._levels = np.pad(steps.parts, [(0, 0), (1, 0)]).cumsum(axis=1) / MS

    def y_range(self, within: Range | None) -> Range | None:
        return 0, float(self._levels.max())

    def shapes(self, frame: Frame) -> Iterator[Shape]:
        """Of the steps that share a pixel, the longest is drawn."""
        box, x = frame.box, frame.x.pixels(np.arange(1.0, len(self._levels) + 1))
        order = np.argsort(-self._levels[:, -1], kind="stable")
        shown = order[np.unique(x[order].round(), return_index=True)[1]]
        half = max(0.5, (frame.x.pixel(1.4) - frame.x.pixel(1)))
        shown = shown[(x[shown] + half > box.left) & (x[shown] - half < box.right)]
        lefts, rights = ((x[shown] + side).clip(box.left, box.right) for side in (-half, half))
        y = frame.y.pixels(self._levels[shown]).clip(box.top, box.bottom)
        for part, slot in enumerate(_PART_SLOTS):
            yield Boxes(lefts, y[:, part + 1], rights, y[:, part], slot)

    def pick(self, frame: Frame, x: float, y: float) -> Pick | None:
        steps, row = self._steps, min(max(round(frame.x.value(x)) - 1, 0), len(self._levels) - 1)
        whole = int(steps.parts[row].sum())
        facts = [
            (name, f"{length_text(time)} ({time / max(1, whole):.0%})")
            for name, time in zip(PARTS, steps.parts[row].tolist(), strict=True)
        ]
        name = self._trace.names[self._trace.name_codes[steps.spans[row]]] if steps.spans else "The whole trace"
        name = f"Step {row + 1:,}: " * bool(steps.spans) + name
        return Pick(f"span {steps.spans[row]}" if steps.spans else "", name, [("All", length_text(whole)), *facts])

    def outline(self, frame: Frame, key: str) -> Shape | None:
        return None


def _steps(trace: Trace, view: ChartView) -> Pausable[Figure]:
    bars = _StepBarLayer(trace, steps := steps_of(trace))
    yield
    return Figure(
        *(
            STEPS,
            Axis("Steps, in order", Unit.COUNT, is_named_on_screen=True),
            Axis("Milliseconds", from_zero=True),
            (bars,),
        ),
        notes=() if steps.spans else ("No steps are marked, so this is the whole trace",),
        has_legend=True,
        picker=bars,
        swatches=tuple(zip(PARTS, _PART_SLOTS, strict=True)),
    )


def _chart(trace: Trace, title: str, y: Axis, layers: Callable[[], Iterable[Layer]], note: str = "") -> Charts:
    def make(view: ChartView) -> Pausable[Figure]:
        made = []
        for layer in layers():
            made.append(layer)
            yield
        return Figure(
            title,
            time_axis(trace),
            y._replace(from_zero=True),
            tuple(made),
            notes=(note,) * bool(note),
            has_legend=True,
            index_label="",
        )

    return {title: make}


def _levels(named: dict[str, CounterSamples]) -> Iterator[Layer]:
    for number, (name, (times, values)) in enumerate(list(named.items())[:_MOST_LINES]):
        yield StepLayer(name, hue_slot(number), times / MS, values, False, False)


def trace_board(trace: Trace, emphasis: SpanHighlight) -> Board:
    def timeline(view: ChartView) -> Pausable[Figure]:
        yield
        return timeline_figure(trace, emphasis)

    raw, levels = trace.raw, Charts()
    for key, own in raw.memory.items():
        note = "Counted from the start of the recording" * bool(own.values.min() < 0)
        levels |= _chart(
            trace,
            f"Memory of {device_name(key)}",
            Axis("Allocated", Unit.BYTES),
            partial(_levels, {device_name(key): own}),
            note,
        )
    for name, series in raw.counters.items():
        levels |= _chart(trace, f"Counter {name}", Axis("Value"), partial(_levels, series))
    return Board(
        [
            Section("Timeline", {TITLE: timeline}, SectionLayout(1, 240, 1200), AXIS),
            Section("Step time", {STEPS: partial(_steps, trace)}, SectionLayout(1, 200, 260), None),
            Section("Memory and counters", levels, SectionLayout(2, 200, 260), AXIS),
        ],
        verdict=". ".join(verdict_text(trace)),
        timeline=TITLE,
    )


class _DelayLayer(LineLayer):
    """The line breaks where the device had no kernel for a while."""

    def __init__(self, device: str, slot: int, delays: KernelDelays) -> None:
        x, values, gaps = delays.times / MS, delays.values, delays.gaps
        super().__init__(device, device, slot, [Points(x, values, None, np.zeros(len(x), np.int64), True)])
        is_kernel = np.insert(np.ones(len(x), np.bool_), gaps, False)
        self._line = Line(np.insert(x, gaps, 0), np.insert(values, gaps, 0), 0, is_kernel)

    def shapes(self, frame: Frame) -> Iterator[Shape]:
        return self._line.shapes(frame, self.slot, faint=False, is_raw=True)


def _gaps(starts: Ints, ends: Ints) -> Indices:
    if len(starts) < 2:
        return np.empty(0, np.intp)
    idle = starts[1:] - np.maximum.accumulate(ends)[:-1]
    return np.flatnonzero(idle > _LONG_GAP * np.median(np.diff(starts))) + 1


@once_for_each
def queue_levels(trace: Trace) -> tuple[dict[str, KernelDelays], dict[str, CounterSamples]]:
    """For each device: the delay of each kernel in microseconds, and how many wait. Not for the GUI thread."""
    (kernels, delays), waits, counts = trace.delays(), {}, {}
    for name, threads in _devices(trace).items():
        if len(own := np.flatnonzero(np.isin(trace.threads[kernels], threads))):
            own = own[trace.starts[kernels[own]].argsort(kind="stable")]
            starts, waiting = trace.starts[kernels[own]], delays[own] > 0
            waits[name] = KernelDelays(starts, delays[own] / 1000, _gaps(starts, trace.ends[kernels[own]]))
            times = np.r_[0, (starts - delays[own])[waiting], starts[waiting], trace.length]
            changes, order = np.r_[0, np.repeat([1.0, -1.0], waiting.sum()), 0], times.argsort(kind="stable")
            counts[name] = CounterSamples(times[order], changes[order].cumsum())
    return waits, counts


def _devices(trace: Trace) -> dict[str, list[int]]:
    """The threads of each."""
    found: dict[str, list[int]] = {}
    for number in np.flatnonzero(np.bincount(trace.threads[trace.having(ON_DEVICE)])).tolist():
        pid = trace.raw.threads[number].pid
        found.setdefault(f"GPU {pid}" if pid.isdigit() else pid.removeprefix("/device:"), []).append(number)
    return found


def _queue_section(name: str, trace: Trace) -> Section:
    def delays() -> Iterator[Layer]:
        for number, (device, own) in enumerate(waits.items()):
            yield _DelayLayer(device, hue_slot(number), own)

    waits, counts = queue_levels(trace)
    charts = _chart(trace, "From launch to start (µs)", Axis("Microseconds"), delays)
    charts |= _chart(trace, "Kernels waiting", Axis("Kernels", Unit.COUNT), partial(_levels, counts))
    return Section(name, charts if waits else {}, SectionLayout(1, 200, 420), AXIS)


@once_for_each
def busy_levels(trace: Trace) -> tuple[dict[str, CounterSamples], dict[str, CounterSamples]]:
    """For each device, and each other thread, the busiest first: the percentage of each of some equal windows."""
    edges = np.unique(np.linspace(0, trace.length, _WINDOWS + 1).astype(np.int64))

    def levels(parts: dict[str, Coverage]) -> dict[str, CounterSamples]:
        covered = sorted(((one.until(edges), name) for name, one in parts.items()), key=lambda pair: -pair[0][-1])
        shares = (
            (100 * np.diff(own) / np.diff(edges), f"{name} ({own[-1] / trace.length:.0%})") for own, name in covered
        )
        return {name: CounterSamples(edges, np.r_[own, own[-1]]) for own, name in shares}

    work = trace.having(ON_DEVICE)
    devices = {name: trace.coverage(work[np.isin(trace.threads[work], own)]) for name, own in _devices(trace).items()}
    work = trace.having(
        [SpanRole.OPERATOR, SpanRole.RUNTIME]
        if trace.raw.format == "chrome"
        else [SpanRole.OPERATOR, SpanRole.RUNTIME, SpanRole.OTHER]
    )
    threads: dict[str, Coverage] = {}
    for own in np.split(work, np.flatnonzero(np.diff(trace.threads[work])) + 1) if len(work) else ():
        thread = trace.raw.threads[trace.threads[own[0]]]
        threads[thread.name + f" #{trace.threads[own[0]]}" * (thread.name in threads)] = trace.coverage(own)
    return levels(devices), levels(threads)


def _busy_section(name: str, trace: Trace) -> Section:
    charts = Charts()
    for title, own in zip(("GPU busy (%)", "Threads in operators (%)"), busy_levels(trace), strict=True):
        note = f"The busiest {_MOST_LINES} of {len(own):,}" * (len(own) > _MOST_LINES)
        charts |= (
            _chart(trace, title, Axis("% of the time", extent=(0, 100)), partial(_levels, own), note) if own else {}
        )
    return Section(name, charts, SectionLayout(1, 200, 420), AXIS)


TRACE_SECTIONS = {
    "device-queue": (_queue_section, "This trace has no GPU kernel with a known launch, so there is no queue to show."),
    "cpu": (_busy_section, "This trace has no operators or kernels."),
}
"""What a trace adds to each of these panels, and why it may add nothing."""
