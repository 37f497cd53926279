"""The ranges that a figure's axes cover."""

import math
from dataclasses import replace

import numpy as np

from tbdesk.charts.figure import Figure, Range, Unit
from tbdesk.charts.scale import LARGEST, Scale, is_resolvable
from tbdesk.charts.ticks import round_step
from tbdesk.model.pausing import Pausable
from tbdesk.workspace.charts import ChartView, Limits

_MOST_SAMPLED = 200_000


def data_x_range(figure: Figure) -> Range | None:
    ranges = [None if figure.x.log else figure.x.extent, *(layer.x_range for layer in figure.layers)]
    return _union(ranges, figure.x.log)


def x_scale(figure: Figure, view: ChartView) -> Scale:
    if figure.x.ticks is not None and figure.x.extent:
        return Scale(*figure.x.extent)
    low, high = data_x_range(figure) or ((1.0, 10.0) if figure.x.log else (0.0, 1.0))
    if low == high and not figure.x.log and figure.x.unit is not Unit.NUMBER:
        low, high = low - 1, high + 1
    return _limited(_widened(low, high, figure.x.log), view.x, figure.x.log)


def y_scale(figure: Figure, view: ChartView, x: Scale) -> Pausable[Scale]:
    """Fits what lies within `x`."""
    if figure.y.ticks is not None and figure.y.extent:
        return Scale(*figure.y.extent)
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
        ranges.append((yield from _middle_range(figure, within)))
    elif None in view.y:
        for layer in figure.layers:
            ranges.append(layer.y_range(within))
            yield
    log = figure.y.log
    if figure.y.from_zero and not log:
        ranges.append((0, 0 if any(one and one[1] > 0 for one in ranges) else 1))
    low, high = _widened(*(_union(ranges, log) or ((1.0, 10.0) if log else (0.0, 1.0))), log)
    return _limited(_padded(Scale(low, high, log), 0.2 if figure.clip_outliers else 0.04), view.y, log)


def right_scale(figure: Figure, view: ChartView, x: Scale, left: Scale) -> Pausable[Scale | None]:
    """It is zoomed as much as the `left` one, so that a box enlarges all that it covers."""
    if figure.right is None:
        return None
    free = replace(view, y=Limits())
    own = figure._replace(y=figure.right, layers=tuple(figure.on_right), on_right=frozenset())
    right = yield from y_scale(own, free, x)
    if view.typed or not view.y.is_set:
        return right
    whole = yield from y_scale(figure, free, x)
    zoomed = right.between(whole.pixel(left.low), whole.pixel(left.high))
    return zoomed if is_resolvable(zoomed.low, zoomed.high) else right


def _middle_range(figure: Figure, within: Range | None) -> Pausable[Range | None]:
    """TensorBoard's rule: from the 5th to the 95th percentile of all lines together."""
    stride = 1 + sum(layer.size for layer in figure.layers) // _MOST_SAMPLED
    samples = [np.empty(0)]
    for layer in figure.layers:
        samples.append(layer.y_sample(within, stride))
        yield
    if not len(pooled := np.concatenate(samples)):
        return None
    last = len(pooled) - 1
    ends = [math.ceil(0.05 * last), math.floor(0.95 * last)] if last > 1 else [0, last]
    low, high = np.partition(pooled, ends)[ends]
    return float(low), float(high)


def _union(ranges: list[Range | None], log: bool = False) -> Range | None:
    known = [one for one in ranges if one]
    if log:  # A stacked area reaches down to zero.
        known = [(low if low > 0 else max(high / 100, 5e-324), high) for low, high in known if high > 0]
    return (min(low for low, _ in known), max(high for _, high in known)) if known else None


def _widened(low: float, high: float, log: bool) -> Range:
    """Room around a single value, or around values too close together to tell apart."""
    if is_resolvable(low, high):
        return low, high
    if log:
        return max(low / 2, 5e-324), min(max(high * 2, 1e-300), LARGEST)
    margin = abs(low) / 10 if abs(low) > 1e-300 else 1.0
    return max(low - margin, -LARGEST), min(high + margin, LARGEST)


def _padded(scale: Scale, share: float) -> Range:
    wider = scale.between(-share, 1 + share)
    if scale.log:
        return wider.low, wider.high
    # Ending on a round number is tidier, where one is near. Values of one sign never get an axis of both.
    step = round_step(scale.high / 8 - scale.low / 8)
    below, above = math.floor(scale.low / step) * step, math.ceil(scale.high / step) * step
    low = below if scale.low - below < step / 2 and share < 0.1 else wider.low
    high = above if above - scale.high < step / 2 and share < 0.1 else wider.high
    return max(low, 0.0) if scale.low >= 0 else low, min(high, 0.0) if scale.high <= 0 else high


def _limited(fitted: Range, limits: Limits, log: bool) -> Scale:
    low, high = (None if end is None or (log and end <= 0) else end for end in limits)
    chosen = fitted[0] if low is None else low, fitted[1] if high is None else high
    if is_resolvable(*chosen):
        return Scale(*chosen, log)
    # One end is fixed beyond all the data: keep it, and make room on its other side.
    if low is not None and high is None and is_resolvable(low, above := _widened(low, low, log)[1]):
        return Scale(low, above, log)
    if high is not None and low is None and is_resolvable(below := _widened(high, high, log)[0], high):
        return Scale(below, high, log)
    return Scale(*fitted, log)
