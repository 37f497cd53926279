"""Trimmed means and 95% confidence intervals of a few runs, at many steps at once.

Each column of `cells` holds the runs' values at one step. A column's result depends on that column alone, to the last
bit, so it does not matter how the steps are cut into windows. SciPy would make the app a third larger, so only the
tests use it.
"""

import math
from functools import cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.series.reduction import Floats

RESAMPLES = 2000
MAX_RESAMPLED_RUNS = 100
"""With more runs, the formula that the bootstrap tends to takes its place, as the bootstrap would take too long."""
_SEED = 0
_LEVEL = 0.95
_NORMAL_QUANTILE = NormalDist().inv_cdf((1 + _LEVEL) / 2)
_MAX_EXACT_DEGREES = 300
_EDGE_RANKS = RESAMPLES // 40, RESAMPLES - 1 - RESAMPLES // 40  # 2.5% of the resamples lie beyond each edge.
_MAX_COUNTED_RESAMPLES = 300
_CELLS_AT_ONCE = 100_000


@cache
def t_quantile(degrees: int) -> float:
    """Returns the half width of Student's 95% interval, in standard errors. It is NaN without a degree of freedom."""
    if degrees < 1:
        return math.nan
    if degrees > _MAX_EXACT_DEGREES:  # Abramowitz and Stegun, 26.7.5.
        z = _NORMAL_QUANTILE
        terms = (
            z,
            (z**3 + z) / 4,
            (5 * z**5 + 16 * z**3 + 3 * z) / 96,
            (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
            (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
        )
        return sum(term / degrees**power for power, term in enumerate(terms))
    low, high = 0.0, math.pi / 2
    while low < (angle := (low + high) / 2) < high:
        low, high = (angle, high) if _t_probability(angle, degrees) < _LEVEL else (low, angle)
    return math.sqrt(degrees) * math.tan(angle)


def _t_probability(angle: float, degrees: int) -> float:
    """Returns the probability that |t| < √degrees · tan(angle). See Abramowitz and Stegun, 26.7.3 and 26.7.4."""
    cosine = math.cos(angle)
    total, term = 0.0, cosine if degrees % 2 else 1.0
    for power in range(degrees % 2, degrees - 1, 2):
        total += term
        term *= cosine * cosine * (power + 1) / (power + 2)
    total *= math.sin(angle)
    return (angle + total) * 2 / math.pi if degrees % 2 else total


def t_quantiles(counts: NDArray[np.int64]) -> Floats:
    """Returns `t_quantile` for samples of these sizes."""
    distinct, inverse = np.unique(counts, return_inverse=True)
    return np.array([t_quantile(count - 1) for count in distinct.tolist()])[inverse]


def interquartile_means(cells: Floats) -> Floats:
    """Leaves out the lowest and the highest quarter, rounded down. Each column is sorted, and has no NaN."""
    cut = len(cells) // 4
    return _means(cells[cut : len(cells) - cut])


def interquartile_mean_intervals(cells: Floats) -> tuple[Floats, Floats]:
    """Each column is sorted, has no NaN, and has at least two values."""
    count, cut = len(cells), len(cells) // 4
    if count <= MAX_RESAMPLED_RUNS:
        return _bootstrap_intervals(cells, cut)
    # The interval of Tukey and McLaughlin. The values that are cut count as the nearest that are kept.
    kept = count - 2 * cut
    clipped = cells.clip(cells[cut], cells[count - 1 - cut])
    variance = _means((clipped - _means(clipped)) ** 2) * count / (count - 1)
    half_width = t_quantile(kept - 1) * np.sqrt(variance * count) / kept
    middle = interquartile_means(cells)
    return middle - half_width, middle + half_width


def median_intervals(cells: Floats) -> tuple[Floats, Floats]:
    """Each column is sorted, has no NaN, and has at least two values."""
    count = len(cells)
    if count <= MAX_RESAMPLED_RUNS:
        return _bootstrap_intervals(cells, (count - 1) // 2)
    rank = round((count - 1 - _NORMAL_QUANTILE * math.sqrt(count)) / 2)
    return cells[rank], cells[count - 1 - rank]


def _means(cells: Floats) -> Floats:
    """NumPy's `mean` adds in an order that depends on the array's shape. A running sum has only one order."""
    return np.asarray(cells.cumsum(axis=0)[-1] / len(cells))


class _Resamples(NamedTuple):
    ranks: NDArray[np.uint8]
    """Each row has the ranks of the values that one resample keeps."""
    repeats: NDArray[np.intp] | None
    """If few resamples differ, only those have a row, and this says how often each was drawn."""


@cache
def _resamples(count: int, cut: int) -> _Resamples:
    # Unlike `default_rng`, RandomState promises the same numbers in every version of NumPy.
    drawn = np.random.RandomState(_SEED).randint(count, size=(RESAMPLES, count), dtype=np.int64)
    ranks = np.sort(drawn)[:, cut : count - cut].astype(np.uint8)
    distinct, repeats = np.unique(ranks, axis=0, return_counts=True)
    return _Resamples(distinct, repeats) if len(distinct) <= _MAX_COUNTED_RESAMPLES else _Resamples(ranks, None)


def _bootstrap_intervals(cells: Floats, cut: int) -> tuple[Floats, Floats]:
    """The percentile bootstrap of the mean without the `cut` lowest and highest values."""
    ranks, repeats = _resamples(len(cells), cut)
    edges = np.empty((2, cells.shape[1]))
    width = _CELLS_AT_ONCE // len(ranks)
    for start in range(0, cells.shape[1], width):
        values = np.ascontiguousarray(cells[:, start : start + width])
        sums = values[ranks[:, 0]]
        for column in ranks.T[1:]:
            sums += values[column]
        edges[:, start : start + width] = _edge_values(np.ascontiguousarray(sums.T), repeats) / ranks.shape[1]
    return edges[0], edges[1]


def _edge_values(sums: Floats, repeats: NDArray[np.intp] | None) -> Floats:
    """`sums` has a row for each step, and a column for each resample."""
    if repeats is None:
        return np.sort(sums)[:, _EDGE_RANKS].T
    order, steps = sums.argsort(), np.arange(len(sums))
    drawn_so_far = repeats[order].cumsum(axis=1)
    return np.array([sums[steps, order[steps, (drawn_so_far > rank).argmax(axis=1)]] for rank in _EDGE_RANKS])
