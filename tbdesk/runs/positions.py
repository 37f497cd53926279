"""The x positions of a run's points."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tbdesk.model.caching import cached_per_object
from tbdesk.model.charts import XAxis
from tbdesk.model.chunks import Chunk, steps_of, times_of, values_of
from tbdesk.model.run import Run
from tbdesk.runs.curves import curves
from tbdesk.runs.spread import RunLine, line_of, values_at
from tbdesk.series.reduction import Floats
from tbdesk.series.windows import ChunkSpans, XWindow

ChunkLists = Sequence[Sequence[Chunk]]
_MAX_AT_ONCE = 1 << 20


def columns_of(run: Run, tag: str) -> ChunkLists:
    """Returns the points of each attempt or rank, without those that a restart superseded."""
    return [curve.in_time_order() for curve in curves(run, tag)]


def by_step(run: Run, tag: str) -> "SortedLine":
    return SortedLine(Positions(run, XAxis.STEP, ""), columns_of(run, tag))


@cached_per_object
def _first_step(run: Run) -> float:
    """Ignores single points if possible: a final score is often logged at step 0, wherever the run began."""
    blocks = [block for segment in run.segments for block in segment.scalars.values() if block.size]
    longer_blocks = [block for block in blocks if block.size > 1]
    return float(min(block.step_range[0] for block in longer_blocks or blocks))


class Positions:
    """Computes the x of a run's points for one choice of x axis."""

    def __init__(self, run: Run, axis: XAxis, tag: str) -> None:
        self.axis = axis
        self._x_scalar = by_step(run, tag) if axis is XAxis.TAG else None
        self.origin = 0.0
        """The caller must subtract this from every x."""
        if axis is XAxis.RELATIVE and math.isfinite(run.first_time):
            self.origin = run.first_time
        elif axis is XAxis.SINCE_START:
            self.origin = _first_step(run)

    @property
    def is_step(self) -> bool:
        return self.axis in (XAxis.STEP, XAxis.SINCE_START)

    def of(self, chunks: Sequence[Chunk], first_index: int = 0) -> NDArray[Any]:
        """Returns each point's x. If a scalar is the x axis, x is NaN outside the steps that the scalar covers."""
        if self._x_scalar is not None:
            return self._x_scalar.at(steps_of(chunks))
        if self.axis is XAxis.INDEX:
            return np.arange(first_index, first_index + sum(chunk.size for chunk in chunks))
        return steps_of(chunks) if self.is_step else times_of(chunks)

    def from_origin(self, chunks: Sequence[Chunk], first_index: int = 0) -> NDArray[Any]:
        x = self.of(chunks, first_index)
        return x - self.origin if self.origin else x

    def span(self, chunk: Chunk, first_index: int) -> tuple[float, float] | None:
        """Returns the lowest and highest finite x from the origin. The summary is usually enough for that."""
        summary = chunk.summary
        if self.axis is XAxis.INDEX:
            return first_index, first_index + chunk.size - 1
        low, high = (summary.low_step, summary.high_step) if self.is_step else (summary.low_time, summary.high_time)
        if self.origin:
            low, high = low - self.origin, high - self.origin
        if self._x_scalar is None and math.isfinite(low) and math.isfinite(high):
            return low, high
        x = self.from_origin([chunk])
        x = x[np.isfinite(x)]
        return (x.min().item(), x.max().item()) if len(x) else None

    def fingerprint(self, chunks: Sequence[Chunk], first_index: int) -> bytes:
        """Differs whenever the points or their x do."""
        own = b"".join([f"{self.axis} {self.origin} {first_index}".encode(), *(chunk.fingerprint for chunk in chunks)])
        if self._x_scalar is None:
            return own
        summaries = [chunk.summary for chunk in chunks]
        steps = min(summary.low_step for summary in summaries), max(summary.high_step for summary in summaries)
        return own + self._x_scalar.fingerprint(XWindow(*steps))

    def line(self, columns: ChunkLists) -> RunLine:
        """Returns the whole line. For a long one, see SortedLine."""
        return line_of([(self.from_origin(column), values_of(column)) for column in columns])


class SortedLine:
    """The line that `Positions.line` returns, of which only the chunks around a range of x are read."""

    def __init__(self, positions: Positions, columns: ChunkLists) -> None:
        self._positions = positions
        self._chunks: list[tuple[Chunk, int]] = []
        """Each chunk that has a finite x, with the index of its first point."""
        spans = []
        for column in columns:
            first_index = 0
            for chunk in column:
                if span := positions.span(chunk, first_index):
                    self._chunks.append((chunk, first_index))
                    spans.append((*span, chunk.size))
                first_index += chunk.size
        self.spans = ChunkSpans(spans)
        self.x_range = (self.spans.lows.min().item(), self.spans.highs.max().item()) if spans else None

    @cached_property
    def _known_x(self) -> NDArray[Any]:
        return np.unique(np.concatenate([self.spans.lows, self.spans.highs]))

    def _chunks_around(self, window: XWindow) -> list[tuple[Chunk, int]]:
        if self.x_range is None or window.high < self.x_range[0] or window.low > self.x_range[1]:
            return []
        known = self._known_x
        below = known[0 if window.low <= self.x_range[0] else known.searchsorted(window.low, "right") - 1]
        above = known[-1 if window.high >= self.x_range[1] else known.searchsorted(window.high)]
        is_near = (self.spans.highs >= below) & (self.spans.lows <= above)
        return [self._chunks[index] for index in np.flatnonzero(is_near)]

    def fingerprint(self, window: XWindow) -> bytes:
        """Differs whenever `around` does, for the same window."""
        return b"".join(self._positions.fingerprint([chunk], index) for chunk, index in self._chunks_around(window))

    def around(self, window: XWindow) -> RunLine:
        """Returns the points in the window, and the nearest at or beyond each end. Far from the line there are none."""
        pieces = [
            (self._positions.from_origin([chunk], index), chunk.values())
            for chunk, index in self._chunks_around(window)
        ]
        if not pieces:
            return RunLine(self.spans.lows[:0], np.empty(0))
        x, y = line_of(pieces)
        start = 0 if window.low < x[0] else x.searchsorted(window.low, "right") - 1
        stop = len(x) if window.high > x[-1] else x.searchsorted(window.high) + 1
        return RunLine(x[start:stop], y[start:stop])

    def at(self, x: NDArray[Any]) -> Floats:
        """Interpolates linearly, and returns NaN outside the line. `x` need not be sorted."""
        return values_at(self.around(XWindow(x.min().item(), x.max().item())), x) if len(x) else np.empty(0)

    def sparsely_at(self, x: NDArray[Any]) -> Floats:
        """Like `at`, but holds few points in memory even if a few x span the whole of a long line."""
        low, high = (x.min().item(), x.max().item()) if len(x) else (0, 0)
        is_low = x <= low + (high - low) / 2
        if is_low.all() or self.spans.sizes[(self.spans.lows > low) & (self.spans.highs < high)].sum() <= _MAX_AT_ONCE:
            return self.at(x)
        values = np.empty(len(x))
        values[is_low], values[~is_low] = self.sparsely_at(x[is_low]), self.sparsely_at(x[~is_low])
        return values

    def inside(self, window: XWindow) -> RunLine:
        x, y = self.around(window)
        is_inside = window.contains(x)
        return RunLine(x[is_inside], y[is_inside])
