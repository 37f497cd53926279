"""Line charts on the time axis of a trace."""

from collections.abc import Callable, Iterable, Iterator

from tbdesk.charts.board import Charts
from tbdesk.charts.figure import Axis, Figure, Layer
from tbdesk.charts.palette import hue_slot
from tbdesk.charts.steps import StepLayer
from tbdesk.features.traces.analysis.trace import Trace
from tbdesk.features.traces.figures.texts import MS
from tbdesk.features.traces.figures.timeline import time_axis
from tbdesk.features.traces.model import CounterSamples
from tbdesk.model.pausing import Pausable
from tbdesk.workspace.charts import ChartView

AXIS = "trace"
MAX_LINES = 24


def line_chart(trace: Trace, title: str, y: Axis, layers: Callable[[], Iterable[Layer]], note: str = "") -> Charts:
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


def counter_layers(named: dict[str, CounterSamples]) -> Iterator[Layer]:
    for number, (name, (times, values)) in enumerate(list(named.items())[:MAX_LINES]):
        yield StepLayer(name, hue_slot(number), times / MS, values, False, False)


def hidden_lines_note(named: dict[str, CounterSamples]) -> str:
    return f"Showing the first {MAX_LINES} of {len(named):,} lines" if len(named) > MAX_LINES else ""
