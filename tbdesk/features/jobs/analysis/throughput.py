"""How fast jobs ran, alone and together."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.features.jobs.model import IterationLog
from tbdesk.series.reduction import Floats

_INSTANT = 1e-6
_PAUSE = 5  # A wait of this many usual steps.
_MOST_GRID_CELLS = 20_000_000


class SpeedCurve(NamedTuple):
    """A job's speed as it is drawn: with points that were not logged, where it starts, stops and pauses."""

    times: Floats
    speeds: Floats
    steps: NDArray[np.int64]


def cum_speeds(log: IterationLog) -> Floats | None:
    if log.batch_size is None or log.times is None or log.durations is None:
        return None
    elapsed = np.round(log.times - log.times[0], 6) + log.durations[0]
    return log.batch_size * np.arange(1, len(log) + 1) / np.where(elapsed > 0, elapsed, np.nan)


def course(log: IterationLog, speeds: Floats, origin: float, pauses: bool) -> SpeedCurve:
    """A job that was preempted must not count as running: with `pauses`, the line does not slope across a wait."""
    assert log.times is not None and log.durations is not None
    times, gaps = log.times - origin, np.diff(log.times)
    after = (
        np.flatnonzero(gaps > _PAUSE * np.median(gaps) + 4 * _INSTANT) + 1
        if pauses and len(gaps)
        else np.empty(0, np.intp)
    )
    # If the step took all that time, its own low speed says so; otherwise the job stood still.
    slow = after - log.is_inference
    level = np.where(log.durations[slow] > gaps[after - 1] / 2, speeds[slow], 0.0)
    places = np.r_[0, after.repeat(2), len(times)]
    edges = np.stack([times[after - 1] + _INSTANT, times[after] - _INSTANT], axis=1).ravel()
    return SpeedCurve(
        np.insert(times, places, np.r_[times[0] - _INSTANT, edges, times[-1] + _INSTANT]),
        np.insert(speeds, places, np.r_[0, level.repeat(2), 0]),
        np.insert(log.steps, places, log.steps[np.minimum(places, len(times) - 1)]),
    )


def total(courses: Sequence[SpeedCurve]) -> tuple[Floats, Floats]:
    """The sum on a common grid: every job's own times, or as many of them as can be afforded."""
    grid = np.unique(np.concatenate([one.times for one in courses]))
    ends = np.array([one.times[[0, 1, -2, -1]] for one in courses])
    cells = int((grid.searchsorted(ends[:, 3]) - grid.searchsorted(ends[:, 0])).sum())
    if cells > _MOST_GRID_CELLS:
        grid = np.union1d(grid[:: 1 + cells // _MOST_GRID_CELLS], ends)
    sums = np.zeros(len(grid))
    for one in courses:
        part = slice(*grid.searchsorted(one.times[[0, -1]]))
        sums[part] += np.interp(grid[part], one.times, np.nan_to_num(one.speeds, posinf=0, neginf=0))
    return grid, sums
