"""Compares group statistics with pandas, which aligns and aggregates in a different way."""

import numpy as np
import pandas as pd
import pytest

from tbdesk.model.pausing import finish
from tbdesk.runs.spread import grid_of, line_of, spread_of

NAMES = ["mean", "std", "sem", "min", "max", "median", "q1", "q3"]


def lines_of(runs):
    return [line_of([(np.array(x), np.array(y, float))]) for x, y in runs]


def statistics_on(grid, lines, **limits):
    counts, columns = finish(spread_of(lines, grid.x, NAMES, **limits))
    return pd.DataFrame(columns | {"count": counts}, index=grid.x)


def aggregated(*runs, **limits):
    lines = lines_of(runs)
    grid = finish(grid_of(lines))
    return statistics_on(grid, lines, **limits), grid.left_out


@pytest.mark.parametrize("seed", range(12))
def test_unaligned_runs_agree_with_pandas(seed):
    random = np.random.default_rng(seed)
    steps = [np.unique(random.integers(-20, 200, random.integers(1, 40))) for _ in range(random.integers(1, 8))]
    runs = [(x, random.normal(1e6, 1, len(x))) for x in steps]
    table = pd.concat([pd.Series(y, x) for x, y in runs], axis=1).sort_index().interpolate("index", limit_area="inside")
    ours, left_out = aggregated(*runs, cells_at_once=50)
    assert ours.index.tolist() == table.index.tolist() and not left_out
    for name in [*NAMES, "count"]:
        theirs = table.quantile(int(name[1]) / 4, axis=1) if name[0] == "q" else getattr(table, name)(axis=1)
        np.testing.assert_allclose(ours[name], theirs, rtol=0, atol=1e-7)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_non_finite_value_excludes_only_its_run(bad):
    ours, _ = aggregated(([0, 2, 4], [1, bad, 1]), ([0, 1, 2, 4], [3, 3, 3, 3]), ([9], [bad]))
    assert ours["count"].tolist() == [2, 1, 1, 2, 0]
    np.testing.assert_array_equal(ours["mean"], [2, 3, 3, 2, np.nan])
    np.testing.assert_array_equal(ours["std"], [2**0.5, np.nan, np.nan, 2**0.5, np.nan])


def test_a_run_counts_once_at_a_repeated_step():
    ours, _ = aggregated(([1, 0, 0, 0], [5, 1, 3, np.nan]), ([0, 1], [4, 5]))
    assert (ours["mean"].tolist(), ours["count"].tolist()) == ([3, 5], [2, 2])


def test_huge_steps_stay_distinct():
    ours, _ = aggregated(([2**62, 2**62 + 2], [0, 2]), ([2**62 + 1], [3]))
    assert ours["mean"].tolist() == [0, 2, 2]


def test_the_grid_grows_no_faster_than_the_points():
    lines = lines_of((np.arange(20) * 50 + run, np.arange(20) * 50 + run) for run in range(50))
    grid = finish(grid_of(lines, max_cells=0))
    ours = statistics_on(grid, lines)
    assert len(ours) <= 300 and len(ours) + grid.left_out == 1000
    assert ours["count"].tolist()[:50] == list(range(1, 51))
    np.testing.assert_allclose(ours["mean"], ours.index)
