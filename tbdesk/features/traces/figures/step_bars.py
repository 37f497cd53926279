"""The chart of how the time of each step is spent."""

from collections.abc import Iterator

import numpy as np

from tbdesk.charts.figure import Axis, Figure, Pick, Range, Unit
from tbdesk.charts.lines import LineLayer
from tbdesk.charts.palette import PALE
from tbdesk.charts.scale import Frame
from tbdesk.charts.shapes import Boxes, Shape
from tbdesk.features.traces.analysis.steps import IDLE_PARTS, PARTS, Steps, steps_of
from tbdesk.features.traces.analysis.trace import Trace
from tbdesk.features.traces.figures.texts import MS, length_text
from tbdesk.features.traces.model import Ints
from tbdesk.model.colours import custom_colour_slot
from tbdesk.model.pausing import Pausable
from tbdesk.workspace.charts import ChartView

STEPS = "Time of each step (ms)"
PART_SLOTS = {
    **dict(zip(PARTS, (5, 0, 2, 1, PALE), strict=True)),
    **dict(zip(IDLE_PARTS, (PALE, 4, 3, custom_colour_slot("#8b919c")), strict=True)),
}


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


def steps_figure(trace: Trace, view: ChartView) -> Pausable[Figure]:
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
