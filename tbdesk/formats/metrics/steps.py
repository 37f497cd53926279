"""Turns the counter of one training into steps, as its rows arrive."""

import math
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from tbdesk.formats.lines.columns import Floats
from tbdesk.formats.metrics.batches import Rows

Mask = NDArray[np.bool_]


class StepTracker:
    """Each method takes the training's next rows. A step is NaN where a row has none."""

    def __init__(self) -> None:
        self._latest = self._latest_main = self._highest = self._epoch = math.nan
        self._epoch_starts: dict[float, float] = {}
        self._total = 0.0
        self._row_counts: dict[str, int] = {}

    def takes_if_rising(self, steps: Floats) -> bool:
        """The fast path for rows that all belong to the main curve. Returns False unless each has a higher step."""
        is_rising = not steps[0] <= np.fmax(self._latest, self._latest_main) and bool((steps[1:] > steps[:-1]).all())
        if not (is_rising and steps[0] > -(2**63) and steps[-1] < 2**63 and (np.floor(steps) == steps).all()):
            return False
        self._latest = self._latest_main = float(steps[-1])
        return True

    def row_numbers(self, count: int, series: str) -> Floats:
        first = self._row_counts.get(series, 0)
        self._row_counts[series] = first + count
        return np.arange(first, first + count, dtype=np.float64)

    def sums(self, lengths: Floats) -> Floats:
        steps = self._total + np.nancumsum(lengths)
        self._total = float(steps[-1])
        return np.where(np.isnan(lengths), np.nan, steps)

    def through_epochs(self, counts: Floats, epochs: Floats) -> Floats:
        """Adds the length of the earlier epochs to a counter that starts again in each."""
        epochs = _filled_forward(epochs, self._epoch)
        self._epoch = float(epochs[-1])
        epochs = np.nan_to_num(epochs, nan=-1)
        steps = counts.copy()
        bounds = [0, *(np.flatnonzero(epochs[1:] != epochs[:-1]) + 1).tolist(), len(epochs)]
        for start, end in pairwise(bounds):
            part, epoch = steps[start:end], float(epochs[start])
            if np.isnan(lowest := np.fmin.reduce(part)):
                continue
            if epoch not in self._epoch_starts:
                is_first = not self._epoch_starts
                self._epoch_starts[epoch] = 0 if is_first else self._highest + (1 if lowest == 0 else 0)
            part += self._epoch_starts[epoch]
            self._highest = float(np.fmax.reduce(part, initial=self._highest))
        return steps

    def with_earlier_steps(self, steps: Floats, borrows: Mask) -> Floats:
        """Gives the rows in `borrows` the step of the row before them."""
        filled = _filled_forward(steps, self._latest)
        return np.where(borrows, filled, steps)

    def disorder(self, steps: Floats, is_main: Mask) -> tuple[Rows, Rows, Rows]:
        """Returns where the main curve goes back, where it repeats a step, and where any other row goes back."""
        has_step = ~np.isnan(steps)
        rows, main_rows = np.flatnonzero(has_step), np.flatnonzero(has_step & is_main)
        changes = np.diff(steps[rows], prepend=self._latest)
        is_same = len(rows) == len(main_rows) and self._latest == self._latest_main
        main_changes = changes if is_same else np.diff(steps[main_rows], prepend=self._latest_main)
        if len(rows):
            self._latest = float(steps[rows[-1]])
        if len(main_rows):
            self._latest_main = float(steps[main_rows[-1]])
        return main_rows[main_changes < 0], main_rows[main_changes == 0], rows[changes < 0]


def _filled_forward(values: Floats, before: float) -> Floats:
    """Replaces each NaN by the value before it."""
    sources = np.maximum.accumulate(np.where(np.isnan(values), -1, np.arange(len(values))))
    return np.where(sources < 0, before, values[sources])
