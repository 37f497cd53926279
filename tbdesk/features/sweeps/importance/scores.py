"""Turns the results of a sweep into the scores that importance explains. A higher score is always better."""

import numpy as np

from tbdesk.model.text import counted
from tbdesk.runs.goals import Goal
from tbdesk.series.reduction import Floats, Indices

_FENCE = 3  # In interquartile ranges: Tukey's limit for values that are far out.
_RARE_SHARE = 0.05
_LOG_RATIO = 100


def scores_within_facets(results: Floats, facets: Indices, goal: Goal) -> Floats:
    """Gives every facet the same mean and spread, since tasks have scales of their own."""
    scores = np.zeros(len(results))
    for facet in np.unique(facets):
        own = scores_of(results[facets == facet], goal, [])
        if np.ptp(own):
            scores[facets == facet] = (own - own.mean()) / own.std()
    spread: float = np.ptp(scores) or 1
    return scores / spread


def scores_of(results: Floats, goal: Goal, notes: list[str]) -> Floats:
    """Returns numbers from 0 for the worst result to 1 for the best, or all 0 if the results are the same."""
    is_finite = np.isfinite(results)
    scores = np.zeros(len(results))
    if not is_finite.any():
        return scores
    finite = results[is_finite] / 16  # Leaves room for the arithmetic below, even with the largest floats.
    if _needs_log_scale(finite):
        finite = np.log(finite)
        notes.append("Results are compared on a log scale.")
    finite = _without_extremes(finite, notes)
    distances = finite.max() - finite if goal is Goal.LOW else finite - finite.min()
    scores[is_finite] = distances / distances.max() if distances.any() else 1
    return scores


def _fences(results: Floats) -> tuple[float, float]:
    first, third = np.quantile(results, [0.25, 0.75]).tolist()
    return first - _FENCE * (third - first), third + _FENCE * (third - first)


def _needs_log_scale(results: Floats) -> bool:
    """If many results are far above the rest, a linear scale would hide all differences among the rest."""
    if results.min() <= 0 or results.max() / _LOG_RATIO < results.min():
        return False
    low, high = _fences(results)
    return low < high and int((results > high).sum()) > max(2, _RARE_SHARE * len(results))


def _without_extremes(results: Floats, notes: list[str]) -> Floats:
    """One exploding loss would otherwise be all that there is to explain. Many extreme results stay far out."""
    low, high = _fences(results)
    limited: Floats = results.clip(low, high)
    extreme = int((limited != results).sum())
    if low == high or not extreme:
        return results
    notes.append(f"{counted(extreme, 'extreme result was', 'extreme results were')} moved nearer to the rest.")
    if extreme <= max(2, _RARE_SHARE * len(results)):
        usual = results[limited == results]
        limited = results.clip(usual.min(), usual.max())
    return limited
