"""One stretch of a line in which x never decreases, and the shapes that show it."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tbdesk.charts.clipping import Box, clip_line
from tbdesk.charts.figure import Range
from tbdesk.charts.scale import Frame
from tbdesk.charts.shapes import Markers, Polyline, Shape, Symbol
from tbdesk.series.reduction import Extremes, Floats, Indices, reduce_line, search, span

_NO_INDICES: Indices = np.empty(0, np.intp)
_MARKER_SPACING = 18


class LineStretch:
    """Holds the points that can be drawn; the line has a gap wherever a point was dropped."""

    def __init__(
        self,
        x: NDArray[Any],
        y: Floats,
        origin: float,
        drawable: NDArray[np.bool_] | None,
        connected: bool = True,
        stepped: bool = False,
    ) -> None:
        """`origin` is subtracted from `x` for display. `drawable` is None if all points can be drawn."""
        self._origin, self._stepped = origin, stepped
        self._gap_ends = _NO_INDICES  # The indices of the points that follow a gap.
        if drawable is not None:
            indices = np.flatnonzero(drawable)
            x, y = x[indices], y[indices]
            self._gap_ends = np.flatnonzero(np.diff(indices) > 1) + 1
        self.x, self.y = x, y
        self._range: Range | None = None
        if not connected:
            self._gap_ends = np.arange(1, len(y))
        self._isolated = np.zeros(1, np.intp) if len(y) == 1 else _NO_INDICES
        if len(self._gap_ends):
            edges = np.concatenate([[0], self._gap_ends, [len(y)]])
            self._isolated = edges[:-1][np.diff(edges) == 1]

    @property
    def _whole_range(self) -> Range | None:
        if self._range is None and len(self.y):  # `cached_property` takes a lock, which is slow for many lines.
            self._range = float(np.minimum.reduce(self.y)), float(np.maximum.reduce(self.y))
        return self._range

    @cached_property
    def _extremes(self) -> Extremes:
        return Extremes(self.y)

    def within(self, limits: Range | None) -> slice:
        return slice(0, len(self.y)) if limits is None else span(self.x, *(end + self._origin for end in limits))

    def y_range(self, limits: Range | None) -> Range | None:
        if limits is None:
            return self._whole_range
        inside = self.within(limits)
        if self._stepped and 0 < inside.start < len(self.y):  # The previous value extends into the range.
            inside = slice(inside.start - 1, inside.stop)
        elif inside.stop - inside.start < 2:  # Only the line to the neighbouring points is visible.
            if inside.stop == inside.start and inside.start in (0, len(self.y)):
                return None
            inside = slice(max(0, inside.start - 1), min(len(self.y), inside.stop + 1))
        return self._extremes.of(inside.start, inside.stop)

    def shapes(self, frame: Frame, slot: int, faint: bool, is_raw: bool) -> Iterator[Shape]:
        """`is_raw` says that these are the logged values, which get markers."""
        if not len(self.y):
            return
        if plain_line := self._plain_line(frame, slot, faint):
            yield plain_line
            return
        starts = search(self.x, frame.columns + self._origin)
        first, end = int(starts[0]), int(starts[-1])
        if end - first > 2 * len(starts):
            source, values, in_column = reduce_line(self.y, starts)
            x = frame.x.pixels(self.x[source] - self._origin)
            # Centre each spike on a pixel, so that it is one sharp line instead of two pale ones.
            width = (frame.x.end - frame.x.start) / (len(starts) - 1)
            x[in_column] = frame.x.start + (starts.searchsorted(source[in_column], "right") - 0.5) * width
        else:
            source = np.arange(max(0, first - 1), min(len(self.y), end + 1))
            x, values = frame.x.pixels(self.x[source] - self._origin), self.y[source]
        y = frame.y.pixels(values)
        if self._stepped and len(self.y) > 1:
            is_raw = False
        box = _with_tolerance(frame.box)
        if len(source) > 1 and len(self._isolated) < len(self.y):
            joined = self._joins(source, x)
            corners = (x.repeat(2)[1:], y.repeat(2)[:-1], joined.repeat(2)[:-1]) if self._stepped else (x, y, joined)
            line = clip_line(*corners, box)
            if len(line[0]) > 1:
                yield Polyline(*line, slot, faint)
        if len(self._isolated) and (is_raw or not faint):
            yield from self._isolated_dots(frame, first, end, slot, faint)
        if (
            is_raw
            and len(self._isolated) < len(self.y)
            and 0 < (end - first) * frame.point_spacing <= box.right - box.left
        ):
            shown = box.contains(x, y)
            yield Markers(x[shown], y[shown], Symbol.POINT, slot, faint)
        elif is_raw and frame.marks_dense_lines and end > first:
            stride = math.ceil((end - first) * frame.point_spacing / (box.right - box.left))
            marked = np.arange(first, end, stride)
            marker_x, marker_y = frame.x.pixels(self.x[marked] - self._origin), frame.y.pixels(self.y[marked])
            shown = box.contains(marker_x, marker_y)
            yield Markers(marker_x[shown], marker_y[shown], Symbol.POINT, slot, faint)
        if frame.marks_beyond:
            in_x_range = (x >= box.left) & (x <= box.right)
            for symbol, beyond, edge in (
                (Symbol.ABOVE, y < box.top, box.top),
                (Symbol.BELOW, y > box.bottom, box.bottom),
            ):
                positions = x[in_x_range & beyond]
                if len(positions):
                    positions = positions[spaced_out(positions)]
                    yield Markers(positions, np.full(len(positions), edge), symbol, slot)

    def _plain_line(self, frame: Frame, slot: int, faint: bool) -> Polyline | None:
        """A fast path for a sweep's many lines. Needs a line of medium length, without gaps and fully in view."""
        x_scale, y_scale, size = frame.x, frame.y, len(self.y)
        if (
            len(self._gap_ends)
            or frame.marks_dense_lines
            or self._stepped
            or not (x_scale.end - x_scale.start) / frame.point_spacing < size <= 2 * len(frame.columns)
        ):
            return None
        low, high = self._whole_range or (0, 0)
        first, last = self.x.item(0) - self._origin, self.x.item(-1) - self._origin
        if not (x_scale.low <= first and last <= x_scale.high and y_scale.low <= low and high <= y_scale.high):
            return None
        joined = np.empty(size, np.bool_)
        joined[:-1], joined[-1] = True, False
        x = x_scale.pixels_within(self.x - self._origin if self._origin else self.x)
        return Polyline(x, y_scale.pixels_within(self.y), joined, slot, faint)

    def _joins(self, source: Indices, x: Floats) -> NDArray[np.bool_]:
        joined = np.ones(len(source), np.bool_)
        joined[-1] = False
        if len(self._gap_ends):
            # Within one column a gap is too narrow to see, and the column's extremes must still be drawn.
            piece = self._gap_ends.searchsorted(source, "right")
            joined[:-1] = (piece[1:] == piece[:-1]) | ((x[1:] == x[:-1]) & (len(source) < source[-1] - source[0]))
        return joined

    def _isolated_dots(self, frame: Frame, first: int, end: int, slot: int, faint: bool) -> Iterator[Markers]:
        isolated = self._isolated[slice(*self._isolated.searchsorted([first, end]))]
        x, y = frame.x.pixels(self.x[isolated] - self._origin), frame.y.pixels(self.y[isolated])
        shown = _with_tolerance(frame.box).contains(x, y)
        x, y = x[shown], y[shown]
        if len(x) > 100:  # One dot is enough for all that fall on the same few pixels.
            distinct = np.unique((x // 3) * 1e6 + y // 3, return_index=True)[1]
            x, y = x[distinct], y[distinct]
        if len(x):
            yield Markers(x, y, Symbol.DOT, slot, faint)


def spaced_out(x: Floats) -> NDArray[np.bool_]:
    """Returns a mask that keeps the first of the sorted pixel positions in each interval that one marker covers."""
    intervals: Floats = (x - x[0]) // _MARKER_SPACING
    return np.diff(intervals, prepend=-math.inf) > 0


def _with_tolerance(box: Box) -> Box:
    """Widens the box slightly, so that rounding does not exclude a point on its edge."""
    return Box(box.left - 0.01, box.top - 0.01, box.right + 0.01, box.bottom + 0.01)
