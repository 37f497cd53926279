"""Importance on sweeps with a planted answer. `make test-all` tries many more seeds."""

import math
from itertools import product

import numpy as np
import pytest

import tbdesk
from tbdesk.features.sweeps.importance.effects import ValueRange, direction_of
from tbdesk.features.sweeps.importance.ranking import ranking_of
from tbdesk.model.metrics import Metric, Statistic
from tbdesk.runs.goals import Goal, goal_of
from tests.support import planted_sweeps as planted
from tests.support.planted_sweeps import PLANTED, random_search, sweep_from

SEEDS = [pytest.param(range(2), id="few"), pytest.param(range(100, 140), id="many", marks=pytest.mark.slow)]


def ranked(hparams, results, goal=Goal.HIGH, failed=()):
    return ranking_of(sweep_from(hparams, results, failed), goal)


def directions(ranking):
    return {effect.title: effect.direction for effect in ranking.effects}


@pytest.mark.parametrize("seeds", SEEDS)
@pytest.mark.parametrize("make", PLANTED)
def test_the_planted_key_comes_first_and_the_irrelevant_ones_get_little(make, seeds):
    rankings = [ranked(*make(seed)) for seed in seeds]
    assert np.mean([ranking.effects[0].title == PLANTED[make] for ranking in rankings]) >= 0.95
    assert np.mean([ranking.effects[0].importance for ranking in rankings]) > 0.25
    assert np.mean([ranking.effects[1].importance for ranking in rankings]) < 0.04


@pytest.mark.parametrize("seeds", SEEDS)
def test_noise_is_not_explained(seeds):
    for seed in seeds:
        ranking = ranked(*planted.pure_noise(seed))
        assert ranking.warnings == ("No hyperparameter clearly explains this result.",)


@pytest.mark.parametrize("seeds", SEEDS)
def test_an_optimum_between_logarithmic_rates_is_found(seeds):
    for seed in seeds:
        direction = directions(ranked(*planted.optimum(seed)))["lr"]
        assert abs(math.log10(float(direction.removeprefix("best near "))) + 3) < 1


@pytest.mark.parametrize(
    ("make", "goal", "direction"),
    [
        (planted.slope, Goal.HIGH, "lower is better"),
        (planted.slope, Goal.LOW, "higher is better"),
        (planted.category, Goal.HIGH, "best: lion, worst: sgd"),
        (planted.weak_switch, Goal.HIGH, "best: True"),
        (planted.missing, Goal.HIGH, "worst if not set"),
        (planted.missing, Goal.LOW, "best if not set"),
    ],
)
def test_the_direction(make, goal, direction):
    assert ranked(*make(0), goal).effects[0].direction == direction


def test_shares_are_near_the_true_shares_of_the_variance():
    random, hparams = random_search(0, 300)
    first, second = (hparams[key] / hparams[key].std() for key in ("dropout", "unused"))
    ranking = ranked(hparams, 6**0.5 * first + 3**0.5 * second + random.normal(size=300))
    assert [effect.importance for effect in ranking.effects[:3]] == pytest.approx([0.6, 0.3, 0], abs=0.07)


def test_losses_of_many_magnitudes_are_compared_on_a_log_scale():
    random, hparams = random_search(0, 100)
    exponents = (np.log10(hparams["lr"]) + 3.5) ** 2 + 3 * hparams["dropout"] + random.normal(0, 0.1, 100)
    ranking = ranked(hparams, 10**exponents, Goal.LOW)
    assert "Results are compared on a log scale." in ranking.notes
    assert [effect.title for effect in ranking.effects if effect.is_clear] == ["lr", "dropout"]
    assert 1e-4 < float(directions(ranking)["lr"].removeprefix("best near ")) < 1e-3


def test_an_uncertain_optimum_is_not_called_a_slope():
    ranges = [ValueRange(str(rate), 6, 0, rate) for rate in (0.001, 0.003, 0.01, 0.03, 0.1, 0.3)]
    effect = np.array([0, 2, 4, 6, 5, 4]) / 10
    assert direction_of(ranges, effect, noise=0.1) == "best near 0.03"
    assert direction_of(ranges, effect, noise=0.25) == "probably best near 0.03"


def test_keys_that_matter_only_together():
    first, second, other = np.array(list(product("ab", "ab", "abcdefghij"))).T
    ranking = ranked({"other": other, "first": first, "second": second}, (first == second).astype(float))
    assert {effect.title for effect in ranking.effects[:2]} == {"first", "second"}
    assert ranking.effects[0].direction == "depends on other hyperparameters"


def test_a_grid_with_rates_as_text_a_name_and_a_key_that_follows_another():
    cells = list(product(["1e-4", "1e-3", "1e-2"], ["a", "b"], range(4)))
    lr, net, seed = map(list, zip(*cells, strict=True))
    hparams = {
        "job": [f"j{number}" for number in range(len(cells))],
        "label": [f"{rate}-{name}" for rate, name, _ in cells],
        "lr": lr,
        "min_lr": [float(rate) / 10 for rate in lr],
        "net": net,
        "seed": seed,
    }
    ranking = ranked(hparams, [(rate == "1e-3") + number % 5 / 50 for number, rate in enumerate(lr)])
    assert directions(ranking) == {
        "lr + min_lr": "best near 0.001",
        "net": "no clear effect",
        "seed": "no clear effect",
        "job": "only identifies runs",
        "label": "only identifies runs",
    }
    assert ranking.warnings == ("lr and min_lr always change together, so any of them may be the cause.",)


def test_a_key_that_mostly_follows_the_first_is_named():
    assert ranked(*planted.correlated(0)).warnings == ("dropout and follower mostly change together.",)


def test_failed_runs_count_and_their_cause_is_named():
    hparams = {"amp": [True, False] * 12, "width": [1.0, 2.0, 3.0] * 8}
    results = [math.nan, 0.5, None, 0.5, math.inf, 0.5] * 4
    results[0], results[1] = 0.5, None
    ranking = ranked(hparams, results, failed=range(0, 24, 2))
    assert ranking.effects[0].direction == "best: False"
    assert ranking.warnings == (
        "11 failed runs count as the worst result. 12 of 12 runs with amp True failed.",
        "1 run failed but logged a result, which is used like any other.",
    )
    assert ranking.notes == ("1 run has no result and did not count.",)


@pytest.mark.parametrize(
    ("hparams", "results", "start"),
    [
        ({"a": range(7)}, range(7), "Too few runs to tell: 7 with this result"),
        ({"a": range(9)}, [1.0] * 9, "The runs do not differ in this result"),
        ({"a": range(9)}, [math.nan] * 9, "The runs do not differ in this result"),
        ({"a": [1] * 9}, range(9), "These runs do not differ in any"),
        ({"seed": range(9)}, range(9), "The runs differ only in seed"),
        (*planted.repeated(0, 15), "Too few configurations to tell: 5"),
    ],
)
def test_it_says_when_nothing_can_be_told(hparams, results, start):
    ranking = ranked(hparams, results)
    assert not ranking.effects and ranking.warnings[0].startswith(start)


def test_few_runs_get_a_warning_and_their_order_does_not_count():
    sweep = sweep_from(*planted.slope(0, 14))
    ranking = ranking_of(sweep, Goal.HIGH)
    assert ranking.warnings == ("Too few runs to be sure: 14, where about 25 are needed.",)
    for items in (sweep.trials, *(dimension.values for dimension in sweep.offered)):
        items.reverse()
    assert ranking_of(sweep, Goal.HIGH) == ranking


@pytest.mark.filterwarnings("error")
def test_odd_values_do_no_harm():
    odd = [1.7e308, -1.7e308, 5e-324, math.nan, math.inf, None, [1, 2], "", 10**400, True, 0.99999, 0]
    values = np.empty(24, object)
    values[:] = odd * 2
    ranking = ranked({"a": values, "b": range(24)}, [1.7e308, -1.7e308, 0, 5e-324] * 6)
    assert 0 <= ranking.explained <= 1 and len(ranking.effects) == 2


def test_the_goal_is_guessed_from_the_tag_unless_it_is_chosen():
    low = ["val/loss", "valLoss", "test_error", "eval/WER", "rewards/kl", "FID"]
    high = ["val/acc", "episode/return", "losses/accuracy", "score", "terrain"]
    assert [goal_of(Metric(tag), {}) for tag in low + high] == [Goal.LOW] * 6 + [Goal.HIGH] * 5
    assert goal_of(Metric("score", Statistic.MIN), {}) is goal_of(Metric("acc"), {"acc": Goal.LOW}) is Goal.LOW


def test_with_facets_a_run_is_compared_only_with_those_of_its_own_task():
    random = np.random.default_rng(0)
    algos, envs, seeds = zip(*product("abc", range(6), range(4)), strict=True)
    results = [10**env * ("abc".index(algo) + random.normal(5, 0.2)) for algo, env in zip(algos, envs, strict=True)]
    sweep = sweep_from({"algo": algos, "env": [f"task{env}" for env in envs], "seed": seeds}, results)
    assert ranking_of(sweep, Goal.HIGH).effects[0].title == "env"
    trials = [trial._replace(facet=f"task{env}") for trial, env in zip(sweep.trials, envs, strict=True)]
    ranking = ranking_of(sweep._replace(trials=trials), Goal.HIGH)
    assert directions(ranking) == {"algo": "best: c, worst: a", "seed": "no clear effect"}
    assert ranking.facets == 6 and ranking.effects[0].importance > 0.8


def test_python_ranks_within_facets(benchmark_logs):
    logs = tbdesk.load(benchmark_logs)
    with pytest.warns(UserWarning, match="Too few|failed run"):
        assert list(logs.importance("max(acc)", facet_by="env").hparam) == ["algo", "seed"]
    with pytest.raises(ValueError, match="these would work"):
        logs.importance("max(acc)", facet_by="evn")
