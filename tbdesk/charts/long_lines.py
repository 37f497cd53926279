"""A layer for lines of any length. It draws from their overviews, and reads points only where a zoom exposes them."""

import math
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.charts.figure import Figure, Layer, Range, Sample
from tbdesk.charts.lines import LineLayer
from tbdesk.charts.plain_lines import PlainLine
from tbdesk.charts.scale import Frame, Scale
from tbdesk.charts.shapes import Shape
from tbdesk.model.pausing import Pausable, on_worker
from tbdesk.series.overview import Overview
from tbdesk.series.reduction import Floats, Indices, search, search_one
from tbdesk.series.thinned_part import MAX_STRETCHES, LineColumns, joined_columns
from tbdesk.series.thinning import thinned

_BINS_PER_PIXEL = 2  # The bins do not line up with the pixels, as the plot's margins are not known yet.
_FIRST_BINS = 64
_MIN_BLOCKS_TO_SAMPLE = 200
_SAMPLE_SIZE = 5000
_MAX_PARTS_TO_HOVER = 4
_HOVER_SECONDS = 0.015
_hover_lock = threading.Lock()

MakeLayer = Callable[[Sequence[LineColumns | None]], LineLayer]
"""Makes an ordinary layer from some points of each overview."""


class _Detail(NamedTuple):
    view: tuple[Scale, int] | None
    layer: LineLayer
    sample: Floats | None
    """Evenly spaced drawn values, if so few blocks are in view that their first values are no fair sample."""


class LongLineLayer(LineLayer):
    """Every point that it draws or returns is a logged one. The first overview is the line, the others its branches."""

    def __init__(self, overviews: Sequence[Overview], make_layer: MakeLayer, origin: float, log_y: bool) -> None:
        self._overviews, self._make_layer, self._origin = overviews, make_layer, origin
        self._log_y = log_y
        first_points = [_first_points(overview) for overview in overviews]
        coarse = make_layer(first_points)
        super().__init__(coarse.key, coarse.label, coarse.slot, [])
        self._detail = _Detail(None, coarse, None)
        self._hovered: tuple[float, LineLayer] | None = None
        self.symbols, self.has_finite, self.x_range = coarse.symbols, coarse.has_finite, coarse.x_range
        self.is_sampled, self.is_smoothed = coarse.is_sampled, coarse.is_smoothed
        kept = [points for points in first_points if points]
        self.size = coarse.size + sum(overview.size for overview in overviews) - sum(len(points.x) for points in kept)
        self.backward_steps = overviews[0].backward_steps
        self.hidden_by_x = coarse.hidden_by_x + sum(overview.hidden_by_x for overview in overviews)
        if log_y:
            counted = sum(int(((points.lines[0] <= 0) & np.isfinite(points.lines[0])).sum()) for points in kept)
            hidden = sum(part.facts.not_positive for overview in overviews for part in overview.parts)
            self.hidden_by_y = coarse.hidden_by_y + hidden - counted

    def y_range(self, within: Range | None) -> Range | None:
        return self._detail.layer.y_range(within)

    def y_sample(self, within: Range | None, stride: int) -> Floats:
        sample = self._detail.sample
        if sample is None:
            low, high = (end + self._origin for end in within or (-math.inf, math.inf))
            sample = np.concatenate([overview.sample(low, high, stride) for overview in self._overviews])
        return sample[np.isfinite(sample) & (sample > 0 if self._log_y else True)]

    def background(self, frame: Frame) -> Iterator[Shape]:
        return self._detail.layer.background(frame)

    def shapes(self, frame: Frame) -> Iterator[Shape]:
        return self._detail.layer.shapes(frame)

    def marks(self, frame: Frame) -> Iterator[Shape]:
        return self._detail.layer.marks(frame)

    def plain_lines(self) -> list[PlainLine]:
        return self._detail.layer.plain_lines()

    def restarts_within(self, within: Range) -> bool:
        return self._detail.layer.restarts_within(within)

    def nearest(self, x: float, y: float) -> Sample | None:
        """The result is within a pixel of `x`. After `read_hovered`, it is the nearest of all points."""
        hovered = self._hovered
        return (hovered[1] if hovered and hovered[0] == x else self._detail.layer).nearest(x, y)

    def extremes(self, within: Range) -> list[Sample]:
        return self._detail.layer.extremes(within)

    def _detail_for(self, view: tuple[Scale, int]) -> Pausable[_Detail]:
        x, pixels = view
        edges = x._replace(start=0, end=1).values(np.linspace(0, 1, _BINS_PER_PIXEL * pixels + 1))
        edges[0], edges[-1] = x.low, math.nextafter(x.high, math.inf)
        edges = np.maximum.accumulate(edges) + self._origin

        def is_too_coarse(lows: Floats, highs: Floats) -> NDArray[np.bool_]:
            """A block across an end of the axis counts too, so that the y axis fits exactly what is in view."""
            first_bins, last_bins = edges.searchsorted(lows, "right"), edges.searchsorted(highs, "right")
            crosses_an_end = (first_bins < last_bins) & ((first_bins == 0) | (last_bins == len(edges)))
            return np.asarray((last_bins - first_bins > _BINS_PER_PIXEL) | crosses_an_end)

        lines: list[LineColumns | None] = []
        samples: list[Floats] = []
        sizes_in_view = np.concatenate([overview.block_sizes(edges[0], edges[-1]) for overview in self._overviews])
        is_sampled = 0 < len(sizes_in_view) < _MIN_BLOCKS_TO_SAMPLE
        stride = 1 + int(sizes_in_view.sum()) // _SAMPLE_SIZE
        for overview in self._overviews:
            too_coarse, parts = overview.parts_with(is_too_coarse), []
            is_sorted = overview.backward_steps >= MAX_STRETCHES
            for number in overview.numbers:
                points = overview.parts[number].points
                if number in too_coarse:
                    with suppress(OSError):  # The log is gone or has changed, which the loader will notice.
                        points = overview.exact(number) if is_sampled else overview.exact_where(number, is_too_coarse)
                    if is_sampled:
                        samples.append(points.drawn[(points.x >= edges[0]) & (points.x < edges[-1])][::stride].copy())
                    points = _in_bins(points, edges, is_sorted)
                    yield
                parts.append(points)
            lines.append(_in_bins(joined_columns(parts), edges, is_sorted) if parts else None)
        return _Detail(view, self._make_layer(lines), np.concatenate(samples) if samples else None)

    def _read_hovered(self, x: float) -> None:
        line, target = self._overviews[0], x + self._origin
        numbers = sorted(line.parts_with(lambda lows, highs: (lows <= target) & (highs >= target)))
        if not 0 < len(numbers) <= _MAX_PARTS_TO_HOVER:
            return
        points = joined_columns([line.exact(number) for number in numbers])
        if len(points.backward_steps()):
            points = points.by_x()
        start, stop = search_one(points.x, target), search_one(points.x, math.nextafter(target, math.inf))
        near = points.at(np.arange(max(0, start - 1), min(len(points.x), stop + 1)))
        self._hovered = x, self._make_layer([near, *[None] * (len(self._overviews) - 1)])


def _first_points(overview: Overview) -> LineColumns | None:
    """These show the line's ranges and its kinds of values before a chart has said what is in view."""
    if not overview.numbers:
        return None
    points = joined_columns([overview.parts[number].points for number in overview.numbers])
    if overview.backward_steps >= MAX_STRETCHES:
        points = points.by_x()
    starts = np.arange(0, len(points.x), -(-len(points.x) // _FIRST_BINS))
    if len(backward := points.backward_steps()):  # The first call of `union1d` takes 15 ms, for its imports.
        starts = np.union1d(starts, backward)
    return points.at(thinned(points.lines, starts))


def _in_bins(points: LineColumns, edges: Floats, is_sorted: bool) -> LineColumns:
    """Thins the points between each two edges. A stretch ends where x goes back, unless the line `is_sorted`."""
    backward = points.backward_steps()
    if is_sorted and len(backward):
        points, backward = points.by_x(), backward[:0]
    bounds = [0, *backward, len(points.x)]
    starts: Indices = np.concatenate(
        [np.append(0, search(points.x[start:stop], edges)) + start for start, stop in pairwise(bounds)]
    )
    starts = starts[np.diff(starts, append=len(points.x)) > 0]
    return points.at(thinned(points.lines, starts))


def _long_layers(layers: Sequence[Layer]) -> list[LongLineLayer]:
    return [layer for layer in layers if isinstance(layer, LongLineLayer)]


def add_detail(figure: Figure, x: Scale, pixels: int) -> Pausable[None]:
    """Call this before a figure is measured or drawn. `pixels` is at least the width of its plot."""
    view = x, max(1, pixels)
    layers = [layer for layer in _long_layers(figure.layers) if layer._detail.view != view]

    def details() -> Pausable[list[_Detail]]:
        results = []
        for layer in layers:
            results.append((yield from layer._detail_for(view)))
            yield
        return results

    if layers:
        for layer, detail in zip(layers, (yield from on_worker(details())), strict=True):
            layer._detail = detail


def read_hovered(figure: Figure, x: float) -> None:
    """Reads the points at `x` of as many long lines as a moment allows. A slow disk does not make it wait longer."""
    layers = _long_layers(figure.layers)
    is_late = threading.Event()

    def read() -> None:
        try:
            for layer in layers:
                if not is_late.is_set():
                    layer._read_hovered(x)
        except OSError:
            pass  # The points that are drawn serve instead.
        finally:
            _hover_lock.release()

    if layers and _hover_lock.acquire(timeout=_HOVER_SECONDS):
        worker = threading.Thread(target=read, name="tbdesk-hover", daemon=True)
        worker.start()
        worker.join(_HOVER_SECONDS)
        is_late.set()
