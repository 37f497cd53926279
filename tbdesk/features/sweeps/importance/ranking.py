"""Ranks the hyperparameters of a sweep by how much of the result they explain. Any thread may call this."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.features.sweeps.goals import Goal
from tbdesk.features.sweeps.importance.effects import (
    ValueRange,
    bins_of,
    direction_of,
    failures_of,
    ranges_of,
    separate_effects,
)
from tbdesk.features.sweeps.importance.factors import (
    Factor,
    factor_of,
    independent_units,
    is_a_name,
    joined,
    similar_factors,
)
from tbdesk.features.sweeps.importance.forest import forest_scores
from tbdesk.features.sweeps.model import Sweep
from tbdesk.model.text import counted
from tbdesk.runs.table import HPARAM
from tbdesk.series.reduction import Floats, Indices

MIN_RUNS = 8
MAX_RUNS = 5000
_ENOUGH_RUNS = 20
_ENOUGH_RUNS_PER_FACTOR = 5
_FOREST_BINS = 24
_MIN_IMPORTANCE = 0.02
_MIN_EXPLAINED = 0.1
_MIN_CERTAINTY = 1.75  # In standard errors.
_MIN_CERTAINTY_OF_FAILURES = 3.5  # It is the largest of many comparisons.
_FENCE = 3  # In interquartile ranges: Tukey's limit for values that are far out.
_RARE_SHARE = 0.05
_LOG_RATIO = 100
NO_CLEAR_EFFECT = "no clear effect"


class Effect(NamedTuple):
    names: tuple[str, ...]
    """Several hyperparameters, if they always change together."""
    importance: float
    """The share of the result's variance, from 0 to 1."""
    is_clear: bool
    direction: str
    ranges: tuple[ValueRange, ...] = ()

    @property
    def title(self) -> str:
        return " + ".join(self.names)


class Ranking(NamedTuple):
    result: str
    goal: Goal
    runs: int
    effects: tuple[Effect, ...] = ()
    """The largest first. Empty if nothing can be said, and the first warning then says why."""
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    """How runs and hyperparameters were treated."""

    @property
    def explained(self) -> float:
        return sum(effect.importance for effect in self.effects)


def ranking_of(sweep: Sweep, goal: Goal) -> Ranking:
    """Uses the ticked trials. The sweep must have a result."""
    assert sweep.result
    values = sweep.result.values
    ticked = [row for row, trial in enumerate(sweep.trials) if trial.is_ticked]
    rows = [row for row in ticked if values[row] is not None or sweep.trials[row].has_failed]
    ranking = Ranking(sweep.result.title, goal, len(rows))
    notes = []
    if lacking := len(ticked) - len(rows):
        notes.append(f"{counted(lacking, 'run has', 'runs have')} no result and did not count.")
    if len(rows) > MAX_RUNS:
        notes.append(f"A random sample of {MAX_RUNS:,} runs was used.")
        rows = np.random.default_rng(0).choice(rows, MAX_RUNS, replace=False).tolist()
    # The order in which the run table lists the runs must not change the numbers.
    rows.sort(key=lambda row: sweep.trials[row].key)
    results = np.array([math.nan if values[row] is None else values[row] for row in rows], float)
    has_failed = np.array([sweep.trials[row].has_failed for row in rows], np.bool_) | ~np.isfinite(results)
    warnings = _failure_warnings(results, has_failed)

    def refusal(reason: str) -> Ranking:
        return ranking._replace(warnings=(reason, *warnings), notes=tuple(notes))

    if len(rows) < MIN_RUNS:
        return refusal(f"Too few runs to tell: {len(rows)} with this result, and at least {MIN_RUNS} are needed.")
    scores = _scores(results, goal, notes)
    if not np.ptp(scores):
        return refusal("The runs do not differ in this result.")
    hparams = [dimension for dimension in sweep.offered if dimension.id.startswith(HPARAM)]
    candidates = [factor_of(hparam.title, [hparam.values[row] for row in rows]) for hparam in hparams]
    if not (candidates := [factor for factor in candidates if factor.size > 1]):
        return refusal("These runs do not differ in any hyperparameter.")
    names = [factor.names for factor in candidates if is_a_name(factor, candidates)]
    if not (factors := joined([factor for factor in candidates if factor.names not in names])):
        return refusal(f"The runs differ only in {', '.join(name for (name,) in names)}, whose values rarely repeat.")
    units = independent_units(factors)
    count = int(units.max()) + 1
    noun = "runs" if count == len(rows) else "configurations"
    if count < MIN_RUNS:
        return refusal(f"Too few {noun} to tell: {count}, and at least {MIN_RUNS} are needed.")
    effects = _effects(factors, scores, has_failed, units)
    certainty, cause = max(failures_of(effect.title, effect.ranges) for effect in effects)
    if certainty > _MIN_CERTAINTY_OF_FAILURES:
        warnings[0] += f" {cause}"
    effects += [Effect(name, 0.0, False, "only identifies runs") for name in names]
    needed = max(_ENOUGH_RUNS, _ENOUGH_RUNS_PER_FACTOR * len(factors))
    if count < needed:
        warnings.insert(0, f"Too few {noun} to be sure: {count:,}, where about {needed:,} are needed.")
    elif not any(effect.is_clear for effect in effects):
        warnings.insert(0, "No hyperparameter clearly explains this result.")
    warnings += _confusions(factors, effects[0])
    if sweep.not_offered:
        warnings.append(f"This leaves out {counted(sweep.not_offered, 'more hyperparameter')}.")
    return ranking._replace(effects=tuple(effects), warnings=tuple(warnings), notes=tuple(notes))


def _confusions(factors: list[Factor], top: Effect) -> list[str]:
    """Says if the runs cannot tell the most important hyperparameter from another."""
    if not top.is_clear:
        return []
    if len(top.names) > 1:
        return [f"{' and '.join(top.names[:4])} always change together, so any of them may be the cause."]
    similar = similar_factors(next(factor for factor in factors if factor.names == top.names), factors)
    return [f"{top.names[0]} and {other.names[0]} mostly change together." for other in similar[:1]]


def _failure_warnings(results: Floats, has_failed: NDArray[np.bool_]) -> list[str]:
    warnings = []
    if without := int((~np.isfinite(results)).sum()):
        warnings.append(f"{counted(without, 'failed run counts', 'failed runs count')} as the worst result.")
    if others := int(has_failed.sum()) - without:
        warnings.append(f"{counted(others, 'failed run counts', 'failed runs count')} with the result that was logged.")
    return warnings


def _scores(results: Floats, goal: Goal, notes: list[str]) -> Floats:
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


def _effects(factors: list[Factor], scores: Floats, has_failed: NDArray[np.bool_], units: Indices) -> list[Effect]:
    """The share of the variance that the forest predicts is divided in proportion to what each factor adds."""
    codes = np.stack([factor.binned(_FOREST_BINS) for factor in factors], axis=1)
    forest = forest_scores(codes, np.array([factor.is_category for factor in factors]), scores, units)
    losses = forest.losses.clip(0)
    shares = losses / (losses.sum() or 1) * max(forest.explained, 0)
    is_clear = (shares >= _MIN_IMPORTANCE) & (losses > _MIN_CERTAINTY * forest.errors)
    is_clear &= forest.explained >= _MIN_EXPLAINED
    order = np.argsort(-forest.losses, kind="stable").tolist()
    all_bins = [bins_of(factor) for factor in factors]
    clear = [index for index in order if is_clear[index]]
    separate, noise = separate_effects([all_bins[index] for index in clear], scores)
    effects = []
    for index in order:
        ranges = ranges_of(factors[index], all_bins[index], has_failed)
        direction = direction_of(ranges, separate[clear.index(index)], noise) if index in clear else NO_CLEAR_EFFECT
        share = float(shares[index])
        effects.append(Effect(factors[index].names, share, index in clear, direction, (*ranges,)))
    return effects
