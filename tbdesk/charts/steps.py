"""Layers for discrete changes: a value that holds until the next one, and vertical marks."""

from collections.abc import Iterator

import numpy as np

from tbdesk.charts.figure import Range, Sample
from tbdesk.charts.lines import LineLayer, Points
from tbdesk.charts.palette import PALE
from tbdesk.charts.scale import Frame
from tbdesk.charts.shapes import Polyline, Shape
from tbdesk.series.reduction import Floats, span
from tbdesk.workspace.charts import ChartView

_RULE_SPACING = 12
_NOTCH_HEIGHT = 6


class StepLayer(LineLayer):
    def __init__(self, label: str, slot: int, x: Floats, values: Floats, log_x: bool, log_y: bool) -> None:
        """`x` must not decrease, and `values` must be finite."""
        points = Points(x, values, None, np.broadcast_to(np.int64(0), len(x)), all_finite=True, stepped=True)
        super().__init__(label, label, slot, [points], log_x=log_x, log_y=log_y)
        self._x, self._values = x, values

    def nearest(self, x: float, y: float) -> Sample | None:
        """Returns the value that holds at `x`."""
        if self.x_range is None:
            return None
        x = min(max(x, self.x_range[0]), self.x_range[1])
        return Sample(x, float(self._values[self._x.searchsorted(x, "right") - 1]), None, 0)


def horizontal_line(label: str, slot: int, value: float, across: Range, view: ChartView) -> StepLayer:
    """Returns a horizontal line at `value`."""
    low = max(across[0], across[1] * 1e-4) if view.log_x else across[0]
    return StepLayer(label, slot, np.array([low, across[1]]), np.full(2, value), bool(view.log_x), bool(view.log_y))


class RuleLayer(LineLayer):
    """Vertical lines. When they are close together, they shrink to notches at the top."""

    def __init__(self, label: str, x: Floats, slot: int = PALE) -> None:
        super().__init__(label, label, slot, [])
        self._x = x

    def background(self, frame: Frame) -> Iterator[Shape]:
        box, inside = frame.box, span(self._x, frame.x.low, frame.x.high)
        starts = np.unique(self._x.searchsorted(frame.columns[::2]))
        x = frame.x.pixels(self._x[starts[starts < inside.stop]])
        if len(x):
            is_sparse = (inside.stop - inside.start) * _RULE_SPACING < box.right - box.left
            ends = np.tile([box.top, box.bottom if is_sparse else box.top + _NOTCH_HEIGHT], len(x)).astype(float)
            yield Polyline(x.repeat(2), ends, np.tile([True, False], len(x)), self.slot, faint=False)
