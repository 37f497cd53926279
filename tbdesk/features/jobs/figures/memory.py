"""The Memory panel: each trace over time, and their statistics side by side."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from tbdesk.charts.bars import BarLayer
from tbdesk.charts.board import Board, Charts, Section, SectionLayout
from tbdesk.charts.figure import Axis, Figure, Layer, Unit
from tbdesk.charts.numbers import bytes_text
from tbdesk.charts.steps import RuleLayer, StepLayer, horizontal_line
from tbdesk.features.jobs.analysis.memory import MemoryFigures, memory_figures
from tbdesk.features.jobs.figures.snapshots import NamedSnapshots, snapshot_sections, snapshot_verdict
from tbdesk.features.jobs.model import MemoryTrace
from tbdesk.model.colours import SLOTS_PER_DASH
from tbdesk.model.pausing import Pausable, on_worker
from tbdesk.workspace.charts import ChartView

_LEVELS = (("Persistent", 2), ("Average", 1), ("Peak", 5))
_BARS_TITLE = "Persistent, average and peak"


def memory_board(
    traces: Sequence[tuple[str, MemoryTrace]],
    snapshots: NamedSnapshots = (),
    empty_message: str = "These logs have no memory events yet.",
) -> Board:
    sections = [
        *snapshot_sections(snapshots),
        *_trace_sections([(name, trace) for name, trace in traces if len(trace)]),
    ]
    return Board(sections, empty_message, verdict=snapshot_verdict(snapshots)[0])


def _trace_sections(traces: Sequence[tuple[str, MemoryTrace]]) -> list[Section]:
    if not traces:
        return []
    over_time: Charts = {name: partial(_over_time, name, trace) for name, trace in traces}
    height = min(110 + 44 * len(traces), 640)
    return [
        Section(
            "Compared",
            {_BARS_TITLE: partial(_compared, traces)} if len(traces) > 1 else {},
            SectionLayout(1, height, height),
            None,
        ),
        Section(
            "In use" if len(traces) > 1 else "",
            over_time,
            SectionLayout(1, 230, 260 if len(traces) > 1 else 700),
            None,
        ),
    ]


def _over_time(name: str, trace: MemoryTrace, view: ChartView) -> Pausable[Figure]:
    log_x, log_y = bool(view.log_x), bool(view.log_y)
    figures, in_use = yield from on_worker(_figures_and_line(trace, log_x, log_y))
    layers: list[Layer] = [in_use]
    across = float(trace.seconds[0]), float(trace.seconds[-1])
    for (label, slot), size in zip(_LEVELS, figures, strict=True):
        if size is not None:
            layers.append(horizontal_line(f"{label} {bytes_text(size, 4)}", slot + SLOTS_PER_DASH, size, across, view))
    if len(trace.marks):
        layers.append(RuleLayer("Iteration mark", trace.marks))
    notes = ("Too little data after the peak to compute persistent and average use",) if figures.average is None else ()
    axes = Axis("Time", Unit.DURATION, log_x), Axis("Memory", Unit.BYTES, log_y, from_zero=True)
    return Figure(name, *axes, tuple(layers), bool(view.clip_outliers), notes, has_legend=True, index_label="")


def _figures_and_line(trace: MemoryTrace, log_x: bool, log_y: bool) -> Pausable[tuple[MemoryFigures, StepLayer]]:
    """Does all that reads every event, which takes too long for the GUI thread."""
    figures = memory_figures(trace)
    yield
    line = StepLayer("In use", 0, trace.seconds, trace.used, log_x, log_y)
    line.y_range(None)  # The layer keeps the answer.
    return figures, line


def _compared(traces: Sequence[tuple[str, MemoryTrace]], view: ChartView) -> Pausable[Figure]:
    yield
    names = [name.partition("_output.txt")[0] for name, _ in traces]
    if len({name.rpartition("/")[0] for name in names}) == 1:
        names = [name.rpartition("/")[2] for name in names]
    values = np.array([memory_figures(trace) for _, trace in traces], np.float64)
    layer = BarLayer(names, _LEVELS, values, bytes_text)
    axes = Axis("Memory", Unit.BYTES), layer.axis("Trace", names.__getitem__)
    return Figure(_BARS_TITLE, *axes, (layer,), has_legend=True, picker=layer, swatches=_LEVELS)
