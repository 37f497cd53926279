"""Finds the step at which the curves of several runs part. docs/comparing.md states the rule. This reads files."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tbdesk.model.pausing import Pausable
from tbdesk.runs.positions import SortedLine
from tbdesk.series.reduction import Floats
from tbdesk.series.windows import windows_over

_MAX_INTERVALS = 200
_LASTING_INTERVALS = 5
_MIN_SHARE = 0.01
_STANDARD_ERRORS = 5
_ROUNDING = 1e-6
_BEND_PER_DEVIATION = 1.95  # The mean size of the second difference of normal noise whose deviation is 1.
_POINTS_AT_ONCE = 1 << 16


class CurveParting(NamedTuple):
    shares_steps: bool
    first_difference: int | None = None
    """The first step at which the values differ by more than rounding."""
    parting: int | None = None
    """The step from which they stay farther apart than their noise explains."""


def parting_of(lines: Sequence[SortedLine]) -> Pausable[CurveParting]:
    """The lines are compared at the steps of the sparsest, in the range that all of them cover. May raise OSError."""
    ranges = [line.x_range for line in lines if line.x_range]
    if len(ranges) < len(lines):
        return CurveParting(shares_steps=False)
    low, high = max(low for low, _ in ranges), min(high for _, high in ranges)
    if low > high:
        return CurveParting(shares_steps=False)
    sparsest = min(lines, key=_density)
    sums = _IntervalSums(len(lines))
    first_difference = None
    for window in windows_over([sparsest.spans], _POINTS_AT_ONCE):
        steps = sparsest.inside(window).x
        if not len(steps := steps[(steps >= low) & (steps <= high)]):
            continue
        rows = np.array([line.sparsely_at(steps) for line in lines])
        differs = ~np.isclose(rows, rows[0], rtol=_ROUNDING, atol=0, equal_nan=True).all(axis=0)
        if first_difference is None and differs.any():
            first_difference = int(steps[differs.argmax()])
        places = (steps.astype(float) - low) / (high - low + 1) * _MAX_INTERVALS
        sums.add(places.astype(np.intp).clip(0, _MAX_INTERVALS - 1), steps, rows)
        yield
    if first_difference is None:
        return CurveParting(shares_steps=bool(sums.counts.any()))
    parting = sums.parting()
    return CurveParting(True, first_difference, None if parting is None else max(parting, first_difference))


def _density(line: SortedLine) -> float:
    low, high = line.x_range or (0, 0)
    return float(line.spans.sizes.sum()) / (high - low + 1)


class _IntervalSums:
    def __init__(self, line_count: int) -> None:
        self.counts = np.zeros(_MAX_INTERVALS)
        self._first_steps: dict[int, int] = {}
        self._finite, self._totals, self._bends, self._bend_counts = np.zeros((4, line_count, _MAX_INTERVALS))

    def add(self, intervals: np.ndarray, steps: np.ndarray, rows: Floats) -> None:
        self.counts += np.bincount(intervals, minlength=_MAX_INTERVALS)
        for interval, index in zip(*np.unique(intervals, return_index=True), strict=True):
            self._first_steps.setdefault(int(interval), int(steps[index]))
        with np.errstate(all="ignore"):
            for number, row in enumerate(rows):
                _add_finite(self._totals[number], self._finite[number], intervals, row)
                _add_finite(self._bends[number], self._bend_counts[number], intervals[1:-1], abs(np.diff(row, 2)))

    def parting(self) -> int | None:
        used = np.flatnonzero(self.counts)
        with np.errstate(all="ignore"):
            means = (self._totals / self._finite)[:, used]
            noise = _nearby_medians(np.fmax.reduce(self._bends / self._bend_counts)[used]) / _BEND_PER_DEVIATION
            error = noise * np.sqrt(2 / self.counts[used])
            limits = np.maximum(_STANDARD_ERRORS * error, _MIN_SHARE * np.fmax.reduce(abs(means)))
            is_apart = np.fmax.reduce(means) - np.fmin.reduce(means) > limits
        is_lost = np.isnan(means)
        is_apart |= is_lost.any(axis=0) & ~is_lost.all(axis=0)
        for place in np.flatnonzero(is_apart).tolist():
            if is_apart[place : place + _LASTING_INTERVALS].all():
                return self._first_steps[used.item(place)]
        return None


def _add_finite(totals: Floats, counts: Floats, intervals: np.ndarray, values: Floats) -> None:
    is_finite = np.isfinite(values)
    totals += np.bincount(intervals[is_finite], values[is_finite], _MAX_INTERVALS)
    counts += np.bincount(intervals[is_finite], minlength=_MAX_INTERVALS)


def _nearby_medians(values: Floats) -> Floats:
    """The noise of a curve changes as it falls. A median ignores the bend at which the curves part."""
    medians = np.zeros(len(values))
    for place in range(len(values)):
        near = values[max(0, place - 15) : place + 16]
        if len(near := near[np.isfinite(near)]) >= _LASTING_INTERVALS:
            medians[place] = np.median(near)
    return medians
