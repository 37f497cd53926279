"""A layer of lines: logged values, their smoothed form, and marks for what cannot be drawn."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.charts.figure import Range, Sample
from tbdesk.charts.plain_lines import PlainLine
from tbdesk.charts.scale import Frame
from tbdesk.charts.shapes import Markers, Shape, Symbol
from tbdesk.charts.stretches import LineStretch, spaced_out
from tbdesk.series.reduction import Floats, search, search_one, span
from tbdesk.series.thinned_part import MAX_STRETCHES


class Points(NamedTuple):
    """Arrays of equal length, in logged order."""

    x: NDArray[Any]
    values: Floats
    smoothed: Floats | None
    steps: NDArray[np.int64]
    all_finite: bool
    connected: bool = True
    abandoned: bool = False
    stepped: bool = False
    """Each value holds until the next."""

    def at(self, index: slice | NDArray[Any]) -> "Points":
        smoothed = None if self.smoothed is None else self.smoothed[index]
        return self._replace(x=self.x[index], values=self.values[index], smoothed=smoothed, steps=self.steps[index])


class _SortedPoints:
    """Points whose x never decreases."""

    def __init__(self, points: Points, origin: float, log_y: bool) -> None:
        self.points = points
        self.origin = origin
        finite = None if points.all_finite else np.isfinite(points.values)

        def line_of(y: Floats) -> LineStretch:
            drawable = finite
            if log_y:
                drawable = y > 0 if finite is None else finite & (y > 0)
            if drawable is not None and drawable.all():
                drawable = None
            return LineStretch(points.x, y, origin, drawable, points.connected, points.stepped)

        self.raw = line_of(points.values)
        self.smooth = None if points.smoothed is None else line_of(points.smoothed)
        self.lines = [self.raw, self.smooth] if self.smooth else [self.raw]
        self.non_finite: dict[Symbol, NDArray[Any]] = {}
        if finite is not None:
            x, values = points.x[~finite], points.values[~finite]
            kinds = (np.isnan(values), values > 0, values < 0)
            symbols = (Symbol.NAN, Symbol.PLUS_INFINITY, Symbol.MINUS_INFINITY)
            self.non_finite = {symbol: x[kind] for symbol, kind in zip(symbols, kinds, strict=True) if kind.any()}
        self.not_positive = len(points.x) - len(self.raw.x) - sum(map(len, self.non_finite.values()))

    def sample(self, index: int) -> Sample:
        x, values, smoothed, steps = self.points[:4]
        smooth = None if smoothed is None else smoothed.item(index)
        return Sample(x.item(index) - self.origin, values.item(index), smooth, steps.item(index))

    def marks(self, frame: Frame, slot: int) -> Iterator[Markers]:
        box = frame.box
        for symbol, positions in self.non_finite.items():
            starts = search(positions, frame.columns + self.origin)
            positions = positions[starts[:-1][starts[1:] > starts[:-1]]]  # The first in each pixel column.
            if not len(positions):
                continue
            x = frame.x.pixels(positions - self.origin)
            spaced = spaced_out(x)
            # NaN has no height. At the edge, its marks do not lie over the curves of healthy runs.
            y = np.full(spaced.sum(), box.bottom if symbol is Symbol.MINUS_INFINITY else box.top)
            yield Markers(x[spaced], y, symbol, slot)


class LineLayer:
    is_sampled = False
    """A group has too many distinct x, so its statistics are for an even sample of them."""

    def __init__(
        self,
        key: str,
        label: str,
        slot: int,
        pieces: Sequence[Points],
        origin: float = 0.0,
        log_x: bool = False,
        log_y: bool = False,
        restarts: Sequence[tuple[float, float]] = (),
    ) -> None:
        """`origin` is subtracted from every x. `restarts` are the x and y of points to mark."""
        self.key, self.label, self.slot = key, label, slot
        self.size = sum(len(piece.x) for piece in pieces)
        self.is_smoothed = any(piece.smoothed is not None for piece in pieces)
        self._last_y_range: tuple[Range | None, Range | None] | None = None
        """The last argument of `y_range`, and its result."""
        self.backward_steps = 0
        """How often x decreases from one point to the next."""
        self._restarts = np.array([(float(x) - float(origin), y) for x, y in restarts], float) if restarts else None
        self._stretches = [
            _SortedPoints(stretch, origin, log_y)
            for piece in pieces
            for stretch in self._sorted_stretches(_with_drawable_x(piece, origin, log_x))
        ]
        self._surviving = [stretch for stretch in self._stretches if not stretch.points.abandoned]
        self.hidden_by_x = self.size - sum(len(stretch.points.x) for stretch in self._stretches)
        self.hidden_by_y = sum(stretch.not_positive for stretch in self._stretches)
        self.symbols = {symbol for stretch in self._stretches for symbol in stretch.non_finite}
        """The symbols that a caption must explain."""
        if restarts:
            self.symbols.add(Symbol.RESTART)
        self.has_finite = any(len(stretch.raw.y) or stretch.not_positive for stretch in self._stretches)
        ends = [stretch.points.x.item(end) - origin for stretch in self._stretches for end in (0, -1)]
        self.x_range: Range | None = (min(ends), max(ends)) if ends else None

    def _sorted_stretches(self, points: Points) -> list[Points]:
        """A line never runs backwards. Splits it where x decreases, or sorts it by x if that happens often."""
        decreases = points.x[1:] < points.x[:-1]
        count = int(np.count_nonzero(decreases))
        if not count:
            return [points] if len(points.x) else []
        if points.connected and not points.abandoned:
            self.backward_steps += count
        if count >= MAX_STRETCHES or not points.connected:
            return [points.at(np.argsort(points.x, kind="stable"))]
        edges = [0, *(np.flatnonzero(decreases) + 1), len(points.x)]
        return [points.at(slice(start, end)) for start, end in pairwise(edges)]

    def y_range(self, within: Range | None) -> Range | None:
        if self._last_y_range is None or self._last_y_range[0] != within:
            self._last_y_range = within, self._find_y_range(within)
        return self._last_y_range[1]

    def _find_y_range(self, within: Range | None) -> Range | None:
        lines = (line for stretch in self._stretches for line in (stretch.lines if within else [stretch.raw]))
        ranges = [y_range for line in lines if (y_range := line.y_range(within))]
        return (min(low for low, _ in ranges), max(high for _, high in ranges)) if ranges else None

    def y_sample(self, within: Range | None, stride: int) -> Floats:
        lines = [stretch.lines[-1] for stretch in self._stretches]
        return np.concatenate([np.empty(0), *(line.y[line.within(within)][::stride] for line in lines)])

    def background(self, frame: Frame) -> Iterator[Shape]:
        for stretch in self._stretches:
            if stretch.smooth or stretch.points.abandoned:
                yield from stretch.raw.shapes(frame, self.slot, faint=True, is_raw=True)

    def shapes(self, frame: Frame) -> Iterator[Shape]:
        for stretch in self._surviving:
            yield from stretch.lines[-1].shapes(frame, self.slot, faint=False, is_raw=not stretch.smooth)

    def marks(self, frame: Frame) -> Iterator[Shape]:
        for stretch in self._stretches:
            yield from stretch.marks(frame, self.slot)
        if self._restarts is not None:
            box = frame.box
            x, y = frame.x.pixels(self._restarts[:, 0]), frame.y.pixels(self._restarts[:, 1])
            shown = (x >= box.left - 0.01) & (x <= box.right + 0.01)
            y = np.nan_to_num(y[shown], nan=box.bottom).clip(box.top, box.bottom)
            yield Markers(x[shown], y, Symbol.RESTART, self.slot)

    def plain_lines(self) -> list[PlainLine]:
        """Returns what `background` and `shapes` draw. A layer that draws its points in another way returns none."""
        lines = []
        for stretch in self._stretches:
            points = stretch.points
            x = np.subtract(points.x, stretch.origin, dtype=np.float64)
            switches = points.connected, points.abandoned, points.stepped
            lines.append(PlainLine(x, points.values, points.smoothed, points.steps, *switches))
        return lines

    def restarts_within(self, within: Range) -> bool:
        return self._restarts is not None and any(within[0] <= x <= within[1] for x in self._restarts[:, 0])

    def nearest(self, x: float, y: float) -> Sample | None:
        best, best_distance = None, (math.inf, math.inf)
        for stretch in self._surviving:
            xs, target = stretch.points.x, x + stretch.origin
            index = min(search_one(xs, target), len(xs) - 1)
            if index and target - xs.item(index - 1) < xs.item(index) - target:
                index -= 1
            nearest_x = xs.item(index)
            if (index and xs.item(index - 1) == nearest_x) or (index + 1 < len(xs) and xs.item(index + 1) == nearest_x):
                first, end = int(xs.searchsorted(xs[index])), int(xs.searchsorted(xs[index], "right"))
                with np.errstate(all="ignore"):
                    index = first + int(np.nan_to_num(abs(stretch.points.values[first:end] - y), nan=np.inf).argmin())
            sample = stretch.sample(index)
            distance = abs(sample.x - x), abs(sample.drawn - y)
            if best is None or distance < best_distance:
                best, best_distance = sample, distance
        return best

    def extremes(self, within: Range) -> list[Sample]:
        samples = []
        for stretch in self._surviving:
            inside = span(stretch.points.x, within[0] + stretch.origin, within[1] + stretch.origin)
            if len(values := stretch.points.values[inside]):
                samples += [stretch.sample(inside.start + int(index)) for index in (values.argmin(), values.argmax())]
        return samples


def drawable_x(x: NDArray[Any], origin: float, log_x: bool) -> NDArray[np.bool_] | None:
    """Returns which x the axis can show, or None if it can show all."""
    usable = np.isfinite(x) if x.dtype.kind == "f" else None
    if usable is not None and abs(origin) > 1e290:  # The distance from the origin may overflow a float.
        usable &= abs(x / 2 - origin / 2) < 8e307
    if log_x:
        usable = x > origin if usable is None else usable & (x > origin)
    return None if usable is None or usable.all() else usable


def _with_drawable_x(points: Points, origin: float, log_x: bool) -> Points:
    if (usable := drawable_x(points.x, origin, log_x)) is None:
        return points
    first = int(usable.argmax())
    return points.at(slice(first, None) if usable[first:].all() else usable)
