"""The ranges that a figure's axes cover."""

import math
from dataclasses import replace

import numpy as np

from tbdesk.charts.figure import Axis, Figure, Range, Unit
from tbdesk.charts.scale import MAX_FLOAT, Scale, is_resolvable
from tbdesk.charts.ticks import round_step
from tbdesk.model.pausing import Pausable
from tbdesk.workspace.charts import ChartView, Limits

_MAX_SAMPLES = 200_000
_NEAR_ZERO = 0.02
_MARGIN = 0.04


def data_x_range(figure: Figure) -> Range | None:
    ranges = [None if figure.x.log else figure.x.extent, *(layer.x_range for layer in figure.layers)]
    return _union(ranges, figure.x.log)


def x_scale(figure: Figure, view: ChartView) -> Scale:
    if figure.x.ticks is not None and figure.x.extent:
        return _fixed_scale(figure.x, figure.x.extent, view, "x")
    ranges = [data_x_range(figure), *_reference_ranges(view, "x", figure.x.log)]
    low, high = _union(ranges, figure.x.log) or _default_range(figure.x.log)
    if low == high and not figure.x.log and figure.x.unit is not Unit.NUMBER:
        low, high = low - 1, high + 1
    return _limited(_widened(low, high, figure.x.log), view.x, figure.x.log)


def y_scale(figure: Figure, view: ChartView, x: Scale) -> Pausable[Scale]:
    """Returns a y scale that fits the data within `x`."""
    if figure.y.ticks is not None and figure.y.extent:
        return _fixed_scale(figure.y, figure.y.extent, view, "y")
    within = (x.low, x.high) if view.x.is_set else None
    if figure.on_right:
        figure = figure._replace(layers=tuple(layer for layer in figure.layers if layer not in figure.on_right))
    if figure.scaled_with:
        figure = figure._replace(layers=figure.layers + figure.scaled_with)
    if figure.y.names:
        rows = _union([layer.y_range(within) for layer in figure.layers]) or figure.y.extent or (0.5, 1.5)
        return _limited(rows, view.y, log=False)
    ranges: list[Range | None] = [None if figure.y.log or within else figure.y.extent]
    if None in view.y and figure.clip_outliers:
        ranges.append((yield from _range_without_outliers(figure, within)))
    elif None in view.y:
        for layer in figure.layers:
            ranges.append(layer.y_range(within))
            yield
    log = figure.y.log
    ranges += _reference_ranges(view, "y", log)
    if figure.y.from_zero and not log:
        has_positive = any(y_range and y_range[1] > 0 for y_range in ranges)
        ranges.append((0, 0 if has_positive else 1))
    low, high = _union(ranges, log) or _default_range(log)
    low, high = _widened(low, high, log)
    return _limited(_padded(Scale(low, high, log), 0.2 if figure.clip_outliers else _MARGIN), view.y, log)


def _fixed_scale(axis: Axis, extent: Range, view: ChartView, name: str) -> Scale:
    """An axis with fixed ticks covers its extent and its reference lines."""
    positions = (axis.position_of(line.value) for line in view.references if line.axis == name)
    ranges = [(position - _MARGIN, position + _MARGIN) for position in positions if position is not None]
    return Scale(*(_union([extent, *ranges]) or extent))


def right_scale(figure: Figure, view: ChartView, x: Scale, left: Scale) -> Pausable[Scale | None]:
    """The right axis is zoomed as much as the `left` one, so that a zoom box enlarges all lines inside it."""
    if figure.right is None:
        return None
    auto_view = replace(view, y=Limits())
    right_figure = figure._replace(y=figure.right, layers=tuple(figure.on_right), on_right=frozenset())
    right = yield from y_scale(right_figure, replace(auto_view, references=()), x)
    if view.typed or not view.y.is_set:
        return right
    unzoomed_left = yield from y_scale(figure, auto_view, x)
    zoomed = right.between(unzoomed_left.pixel(left.low), unzoomed_left.pixel(left.high))
    return zoomed if is_resolvable(zoomed.low, zoomed.high) else right


def _range_without_outliers(figure: Figure, within: Range | None) -> Pausable[Range | None]:
    """TensorBoard's rule: from the 5th to the 95th percentile of all lines together."""
    stride = 1 + sum(layer.size for layer in figure.layers) // _MAX_SAMPLES
    samples = [np.empty(0)]
    for layer in figure.layers:
        samples.append(layer.y_sample(within, stride))
        yield
    pooled = np.concatenate(samples)
    if not len(pooled):
        return None
    last = len(pooled) - 1
    ends = [math.ceil(0.05 * last), math.floor(0.95 * last)] if last > 1 else [0, last]
    low, high = np.partition(pooled, ends)[ends]
    return float(low), float(high)


def _reference_ranges(view: ChartView, axis: str, log: bool) -> list[Range]:
    """An axis that fits the data also shows its reference lines."""
    values = (line.value for line in view.references if line.axis == axis)
    return [(value, value) for value in values if value > 0 or not log]


def from_zero_if_near(x: Scale, view: ChartView) -> Scale:
    """Runs seldom log at step 0, but readers look for it on the axis."""
    is_near = not x.log and view.x.low is None and 0 < x.low <= _NEAR_ZERO * x.high
    return x._replace(low=0) if is_near else x


def _default_range(log: bool) -> Range:
    return (1.0, 10.0) if log else (0.0, 1.0)


def _union(ranges: list[Range | None], log: bool = False) -> Range | None:
    usable = [ends for ends in ranges if ends]
    if log:  # A stacked area reaches down to zero.
        usable = [(low if low > 0 else max(high / 100, 5e-324), high) for low, high in usable if high > 0]
    return (min(low for low, _ in usable), max(high for _, high in usable)) if usable else None


def _widened(low: float, high: float, log: bool) -> Range:
    """Adds a margin around a single value, or around values too close together to tell apart."""
    if is_resolvable(low, high):
        return low, high
    if log:
        return max(low / 2, 5e-324), min(max(high * 2, 1e-300), MAX_FLOAT)
    margin = abs(low) / 10 if abs(low) > 1e-300 else 1.0
    return max(low - margin, -MAX_FLOAT), min(high + margin, MAX_FLOAT)


def _padded(scale: Scale, fraction: float) -> Range:
    wider = scale.between(-fraction, 1 + fraction)
    if scale.log:
        return wider.low, wider.high
    # End on a round number if one is near. If all values have the same sign, the axis does not cross zero.
    step = round_step(scale.high / 8 - scale.low / 8)
    below, above = math.floor(scale.low / step) * step, math.ceil(scale.high / step) * step
    low = below if scale.low - below < step / 2 and fraction < 0.1 else wider.low
    high = above if above - scale.high < step / 2 and fraction < 0.1 else wider.high
    if scale.low >= 0:
        low = max(low, 0.0)
    if scale.high <= 0:
        high = min(high, 0.0)
    return low, high


def _limited(fitted: Range, limits: Limits, log: bool) -> Scale:
    low, high = (None if end is None or (log and end <= 0) else end for end in limits)
    chosen = fitted[0] if low is None else low, fitted[1] if high is None else high
    if is_resolvable(*chosen):
        return Scale(*chosen, log)
    # One end is fixed beyond all the data: keep it, and make room on its other side.
    if low is not None and high is None:
        chosen = low, _widened(low, low, log)[1]
    elif high is not None and low is None:
        chosen = _widened(high, high, log)[0], high
    return Scale(*chosen, log) if is_resolvable(*chosen) else Scale(*fitted, log)
