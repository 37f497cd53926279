"""Confidence intervals and the interquartile mean, against SciPy."""

import numpy as np
import pytest
from scipy import stats

from tbdesk.model.groups import Band, Centre
from tbdesk.model.pausing import finish
from tbdesk.runs.spread import RunLine, spread_of, statistics_for, statistics_of
from tbdesk.series.intervals import MAX_RESAMPLED_RUNS, RESAMPLES, t_quantile

SCIPY_CENTRES = {"iqm": lambda values, axis: stats.trim_mean(values, 0.25, axis), "median": np.median}


def with_interval(cells, centre):
    return statistics_of(cells, statistics_for(Centre(centre), Band.CI95)).columns


def test_the_quantiles_of_t():
    degrees = [*range(1, 40), 99, 300, 301, 1000, 10**6]
    np.testing.assert_allclose(list(map(t_quantile, degrees)), stats.t.ppf(0.975, degrees), rtol=1e-10)


def test_the_interval_of_the_mean_counts_only_the_runs_with_a_value():
    cells = np.random.default_rng(0).normal(3, 2, (9, 9))
    cells[np.tril_indices(9)] = np.nan  # Column n has n values.
    columns = with_interval(cells, "mean")
    assert np.isnan(columns["ci_low"][:2]).all() and np.isnan(columns["ci_high"][:2]).all()
    for count in range(2, 9):
        expected = stats.ttest_1samp(cells[:count, count], 0).confidence_interval(0.95)
        assert (columns["ci_low"][count], columns["ci_high"][count]) == pytest.approx(expected)


def test_the_interquartile_mean():
    cells = np.random.default_rng(0).standard_cauchy((14, 14))
    cells[np.tril_indices(14)] = np.inf
    expected = [np.nan, *(stats.trim_mean(cells[:count, count], 0.25) for count in range(1, 14))]
    np.testing.assert_allclose(with_interval(cells, "iqm")["iqm"], expected)


@pytest.mark.parametrize("centre", ["iqm", "median"])
@pytest.mark.parametrize("count", [2, 3, 5, 6, 10, 33, MAX_RESAMPLED_RUNS])
def test_the_bootstrap_is_that_of_scipy_with_the_same_seed(centre, count):
    cells = np.random.default_rng(count).lognormal(size=(count, 3))
    options = {"n_resamples": RESAMPLES, "random_state": np.random.RandomState(0), "method": "percentile"}
    resampled = stats.bootstrap([np.sort(cells, axis=0)], SCIPY_CENTRES[centre], **options).bootstrap_distribution
    columns = with_interval(cells, centre)
    np.testing.assert_allclose(columns["ci_low"], np.quantile(resampled, 0.025, axis=1, method="higher"))
    np.testing.assert_allclose(columns["ci_high"], np.quantile(resampled, 0.975, axis=1, method="lower"))


@pytest.mark.parametrize("centre", ["iqm", "median"])
def test_the_formula_for_many_runs_is_close_to_the_bootstrap(centre):
    values = np.random.default_rng(0).normal(size=MAX_RESAMPLED_RUNS + 50)
    low, high = stats.bootstrap(
        [values], SCIPY_CENTRES[centre], n_resamples=4000, random_state=1, method="percentile"
    ).confidence_interval
    columns = with_interval(values[:, None], centre)
    assert [*columns["ci_low"], *columns["ci_high"]] == pytest.approx([low, high], abs=0.1 * (high - low))


@pytest.mark.parametrize("centre", Centre)
@pytest.mark.parametrize("count", [5, 12, MAX_RESAMPLED_RUNS + 2])
def test_no_bit_depends_on_how_the_steps_are_cut(centre, count):
    rng = np.random.default_rng(count)
    x, names = np.arange(24), statistics_for(centre, Band.CI95)
    lines = [RunLine(x[: 24 - number % 3], rng.normal(size=24 - number % 3)) for number in range(count)]
    whole = finish(spread_of(lines, x, names)).columns
    parts = [finish(spread_of(lines, part, names, 40 * count)).columns for part in np.split(x, [1, 9, 22])]
    for name in names:
        np.testing.assert_array_equal(np.concatenate([part[name] for part in parts]), whole[name])


def test_a_single_run_has_a_band_without_width():
    statistics = statistics_of(np.array([[2.0], [np.nan]]), statistics_for(Centre.IQM, Band.CI95))
    assert [edge.tolist() for edge in statistics.edges(Centre.IQM, Band.CI95)] == [[2], [2]]
