"""Ranks the hyperparameters of a sweep by how much of the result they explain. Any thread may call this."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.features.sweeps.importance.effects import (
    NO_SINGLE_DIRECTION,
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
    is_fixed_by,
    joined,
    similar_factors,
)
from tbdesk.features.sweeps.importance.forest import forest_scores
from tbdesk.features.sweeps.importance.scores import scores_of, scores_within_facets
from tbdesk.features.sweeps.model import Sweep
from tbdesk.model.text import counted
from tbdesk.runs.goals import Goal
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
    facets: int = 1
    """If there are several, a run was compared only with those of its own facet."""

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
    facet = factor_of("", [sweep.trials[row].facet for row in rows])
    is_split = facet.size > 1
    ranking = ranking._replace(facets=facet.size or 1)

    def refusal(reason: str) -> Ranking:
        return ranking._replace(warnings=(reason, *warnings), notes=tuple(notes))

    if len(rows) < MIN_RUNS:
        return refusal(f"Too few runs to tell: {len(rows)} with this result, and at least {MIN_RUNS} are needed.")
    scores = scores_within_facets(results, facet.levels, goal) if is_split else scores_of(results, goal, notes)
    if not np.ptp(scores):
        return refusal(f"The runs{' of a facet' if is_split else ''} do not differ in this result.")
    hparams = [dimension for dimension in sweep.offered if dimension.id.startswith(HPARAM)]
    candidates = [factor_of(hparam.title, [hparam.values[row] for row in rows]) for hparam in hparams]
    if not (candidates := [factor for factor in candidates if not is_fixed_by(factor, facet)]):
        return refusal(f"{'The runs of a facet' if is_split else 'These runs'} do not differ in any hyperparameter.")
    context = [facet] if is_split else []
    names = [factor.names for factor in candidates if is_a_name(factor, [*candidates, *context])]
    if not (factors := joined([factor for factor in candidates if factor.names not in names])):
        return refusal(f"The runs differ only in {', '.join(name for (name,) in names)}, whose values rarely repeat.")
    units = independent_units(factors)
    count = int(units.max()) + 1
    noun = "runs" if count == len(rows) else "configurations"
    if count < MIN_RUNS:
        return refusal(f"Too few {noun} to tell: {count}, and at least {MIN_RUNS} are needed.")
    effects = _effects(factors, context, scores, has_failed, units)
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
        *others, last = top.names[:4]
        return [f"{', '.join(others)} and {last} always change together, so any of them may be the cause."]
    similar = similar_factors(next(factor for factor in factors if factor.names == top.names), factors)
    return [f"{top.names[0]} and {other.names[0]} mostly change together." for other in similar[:1]]


def _failure_warnings(results: Floats, has_failed: NDArray[np.bool_]) -> list[str]:
    warnings = []
    if without := int((~np.isfinite(results)).sum()):
        warnings.append(f"{counted(without, 'failed run counts', 'failed runs count')} as the worst result.")
    if others := int(has_failed.sum()) - without:
        warnings.append(f"{counted(others, 'run')} failed but logged a result, which is used like any other.")
    return warnings


def _effects(
    factors: list[Factor], context: list[Factor], scores: Floats, has_failed: NDArray[np.bool_], units: Indices
) -> list[Effect]:
    """The share of the variance that the forest predicts is divided in proportion to what each factor adds.

    The forest also knows the `context`, which gets no share. So an effect counts even if it differs between facets.
    """
    inputs = [*factors, *context]
    codes = np.stack([factor.binned(_FOREST_BINS) for factor in inputs], axis=1)
    forest = forest_scores(codes, np.array([factor.is_category for factor in inputs]), scores, units)
    forest = forest._replace(losses=forest.losses[: len(factors)], errors=forest.errors[: len(factors)])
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
        if context and direction == NO_SINGLE_DIRECTION:
            direction = "depends on the facet or on other hyperparameters"
        share = float(shares[index])
        effects.append(Effect(factors[index].names, share, index in clear, direction, (*ranges,)))
    return effects
