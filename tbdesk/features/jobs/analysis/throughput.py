"""How fast jobs ran, alone and together."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.features.jobs.model import IterationLog
from tbdesk.series.reduction import Floats

_EPSILON_SECONDS = 1e-6
_PAUSE_STEPS = 5  # A gap longer than this many median steps is a pause.
_MAX_GRID_CELLS = 20_000_000


class SpeedCurve(NamedTuple):
    """A job's speed as it is drawn, with extra points where the job starts, stops and pauses."""

    times: Floats
    speeds: Floats
    steps: NDArray[np.int64]


def cum_speeds(log: IterationLog) -> Floats | None:
    if log.batch_size is None or log.times is None or log.durations is None:
        return None
    elapsed = np.round(log.times - log.times[0], 6) + log.durations[0]
    return log.batch_size * np.arange(1, len(log) + 1) / np.where(elapsed > 0, elapsed, np.nan)


def speed_curve(log: IterationLog, speeds: Floats, origin: float, pauses: bool) -> SpeedCurve:
    """A job that was preempted must not count as running: with `pauses`, the line is flat across a pause."""
    assert log.times is not None and log.durations is not None
    times = log.times - origin
    gaps = np.diff(log.times)
    after_pause = (
        np.flatnonzero(gaps > _PAUSE_STEPS * np.median(gaps) + 4 * _EPSILON_SECONDS) + 1
        if pauses and len(gaps)
        else np.empty(0, np.intp)
    )
    # If a slow step filled the gap, use that step's low speed. Otherwise the job was stopped, and its speed is zero.
    slow_steps = after_pause - 1 if log.is_inference else after_pause
    pause_speeds = np.where(log.durations[slow_steps] > gaps[after_pause - 1] / 2, speeds[slow_steps], 0.0)
    positions = np.r_[0, after_pause.repeat(2), len(times)]
    edges = np.stack([times[after_pause - 1] + _EPSILON_SECONDS, times[after_pause] - _EPSILON_SECONDS], axis=1).ravel()
    return SpeedCurve(
        np.insert(times, positions, np.r_[times[0] - _EPSILON_SECONDS, edges, times[-1] + _EPSILON_SECONDS]),
        np.insert(speeds, positions, np.r_[0, pause_speeds.repeat(2), 0]),
        np.insert(log.steps, positions, log.steps[np.minimum(positions, len(times) - 1)]),
    )


def total(curves: Sequence[SpeedCurve]) -> tuple[Floats, Floats]:
    """Returns a common time grid and the total speed on it. The grid has all jobs' times, thinned out if too many."""
    grid = np.unique(np.concatenate([curve.times for curve in curves]))
    ends = np.array([curve.times[[0, 1, -2, -1]] for curve in curves])
    cells = int((grid.searchsorted(ends[:, 3]) - grid.searchsorted(ends[:, 0])).sum())
    if cells > _MAX_GRID_CELLS:
        grid = np.union1d(grid[:: 1 + cells // _MAX_GRID_CELLS], ends)
    sums = np.zeros(len(grid))
    for curve in curves:
        part = slice(*grid.searchsorted(curve.times[[0, -1]]))
        sums[part] += np.interp(grid[part], curve.times, np.nan_to_num(curve.speeds, posinf=0, neginf=0))
    return grid, sums
