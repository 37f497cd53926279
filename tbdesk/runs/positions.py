"""The x positions of a run's points."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tbdesk.model.caching import cached_per_object
from tbdesk.model.charts import XAxis
from tbdesk.model.run import Run
from tbdesk.runs.curves import PointArrays, curves
from tbdesk.runs.spread import RunLine, line_of, values_at


def columns_of(run: Run, tag: str) -> list[PointArrays]:
    """Returns the points of each attempt or rank, without those that a restart superseded."""
    return [curve.in_time_order() if curve.out_of_order else curve.line for curve in curves(run, tag)]


def by_step(run: Run, tag: str) -> RunLine:
    pieces = [(column.steps, column.values) for column in columns_of(run, tag)] if tag in run.scalar_tags else []
    return line_of(pieces) if pieces else RunLine(np.empty(0, np.int64), np.empty(0))


@cached_per_object
def _first_step(run: Run) -> float:
    """Ignores single points if possible: a final score is often logged at step 0, wherever the run began."""
    blocks = [block for segment in run.segments for block in segment.scalars.values() if block.size]
    longer_blocks = [block for block in blocks if block.size > 1]
    return float(min(block.steps.item(0) for block in longer_blocks or blocks))


class Positions:
    """Computes the x of a run's points for one choice of x axis."""

    def __init__(self, run: Run, axis: XAxis, tag: str) -> None:
        self._axis = axis
        self._x_scalar = by_step(run, tag) if axis is XAxis.TAG else None
        self.origin = 0.0
        """The caller must subtract this from every x."""
        if axis is XAxis.RELATIVE and math.isfinite(run.first_time):
            self.origin = run.first_time
        elif axis is XAxis.SINCE_START:
            self.origin = _first_step(run)

    def of(self, column: PointArrays, first_index: int = 0) -> NDArray[Any]:
        """Returns each point's x. If a scalar is the x axis, x is NaN outside the steps that the scalar covers."""
        if self._x_scalar is not None:
            return values_at(self._x_scalar, column.steps)
        if self._axis is XAxis.INDEX:
            return np.arange(first_index, first_index + len(column.steps))
        return column.steps if self._axis in (XAxis.STEP, XAxis.SINCE_START) else column.wall_times

    def line(self, columns: list[PointArrays]) -> RunLine:
        pieces = [(self.of(column), column.values) for column in columns]
        return line_of([(x - self.origin, y) for x, y in pieces] if self.origin else pieces)
