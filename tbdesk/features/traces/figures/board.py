"""The Trace panel's verdict and its board of charts."""

from functools import partial

import numpy as np

from tbdesk.charts.board import Board, Charts, Section, SectionLayout
from tbdesk.charts.figure import Axis, Figure, Unit
from tbdesk.features.traces.analysis.steps import steps_of
from tbdesk.features.traces.analysis.trace import Trace
from tbdesk.features.traces.analysis.verdict import verdict_of
from tbdesk.features.traces.figures.line_charts import AXIS, counter_layers, hidden_lines_note, line_chart
from tbdesk.features.traces.figures.rows import RowLayout
from tbdesk.features.traces.figures.step_bars import STEPS, steps_figure
from tbdesk.features.traces.figures.texts import length_text
from tbdesk.features.traces.figures.timeline import TITLE, SpanHighlight, timeline_figure
from tbdesk.model.pausing import Pausable
from tbdesk.workspace.charts import ChartView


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


def picture_verdict(trace: Trace, headline: str, evidence: str) -> str:
    caveat = caveat_text(trace)
    return f"{headline}. {evidence}" + (f" Note: {caveat}." if caveat else "")


def trace_board(trace: Trace, highlight: SpanHighlight, layout: RowLayout | None = None) -> Board:
    def timeline(view: ChartView) -> Pausable[Figure]:
        yield
        return timeline_figure(trace, highlight, layout)

    raw = trace.raw
    counter_charts = Charts()
    for key, by_process in raw.memory.items():
        lines = by_process if len(by_process) > 1 else {device_name(key): next(iter(by_process.values()))}
        is_relative = any(samples.values.min() < 0 for samples in lines.values())
        note = hidden_lines_note(lines) or ("Relative to the start of the recording" if is_relative else "")
        counter_charts |= line_chart(
            trace,
            f"Memory of {device_name(key)}",
            Axis("Allocated", Unit.BYTES),
            partial(counter_layers, lines),
            note,
        )
    for name, series in raw.counters.items():
        counter_charts |= line_chart(
            trace, f"Counter {name}", Axis("Value"), partial(counter_layers, series), hidden_lines_note(series)
        )
    return Board(
        [
            Section("Timeline", {TITLE: timeline}, SectionLayout(1, 240, 1200), AXIS),
            Section("Step time", {STEPS: partial(steps_figure, trace)}, SectionLayout(1, 200, 260), None),
            Section("Memory and counters", counter_charts, SectionLayout(2, 200, 260), AXIS),
        ],
        verdict=picture_verdict(trace, *verdict_text(trace)),
        timeline=TITLE,
    )
