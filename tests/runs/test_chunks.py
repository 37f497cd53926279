"""Results that are computed chunk by chunk must equal those of plain NumPy on the whole arrays."""

import numpy as np
import pytest

from tbdesk.formats.growing import GrowingSegment
from tbdesk.model.charts import XAxis
from tbdesk.model.chunks import points_of, steps_of
from tbdesk.model.metrics import Metric, Statistic
from tbdesk.model.pausing import finish
from tbdesk.model.run import Run
from tbdesk.runs.curves import curves
from tbdesk.runs.group_windows import group_windows
from tbdesk.runs.metrics import metric_value
from tbdesk.runs.positions import Positions, by_step, columns_of
from tbdesk.runs.scalar_table import ScalarTable
from tbdesk.runs.spread import grid_of, spread_of
from tbdesk.series.smoothing import NO_AVERAGE, smoothed
from tests.support.seeds import seeds
from tests.support.series import block_with, reads_of, run_with, segment_with

WHOLE = 10**9


def any_values(rng, size):
    values = rng.normal(size=size)
    values[rng.random(size) < 0.03] = rng.choice([np.nan, np.inf, -np.inf])
    return values


def any_run(seed, chunk_size):
    """Launches that resume, start over, overlap as ranks, or only evaluate."""
    rng = np.random.default_rng(seed)
    segments, time = [], 100.0
    for number in range(rng.integers(1, 5)):
        size = rng.choice([1, 30, 120])
        steps = rng.integers(0, 100) * (number > 0) + np.arange(size) % rng.choice([50, 1000])
        times = time + np.arange(size) // rng.choice([1, 1, 4])
        blocks = {
            "loss": block_with(any_values(rng, size), steps, times, chunk_size),
            "acc": block_with(any_values(rng, size)[::3], rng.permutation(steps)[::3], times[::3] + 0.5, chunk_size),
        }
        purge_step = int(steps[0]) if rng.random() < 0.3 else None
        segments.append(segment_with(blocks, str(number), purge_step, time))
        time += rng.choice([3, 200, 200])
    return Run("run", "run", "run", segments)


def as_text(chunks):
    return repr([column.tolist() for column in points_of(chunks)])


@pytest.mark.parametrize("seed", seeds(150, default=39))
def test_restarts_and_tables_do_not_depend_on_the_chunks(seed):
    def everything(run, points_at_once):
        results = []
        for tag in ("loss", "acc"):
            for curve in curves(run, tag):
                branches = [(index, as_text(branch)) for index, branch in curve.abandoned]
                results.append((curve.name, as_text(curve.line), as_text(curve.out_of_order), branches, curve.restarts))
            for statistic in Statistic:
                results += [metric_value(run, Metric(tag, statistic, number)) for number in (1, 17, 64, 1000)]
        for all_points in (False, True):
            table = ScalarTable([run], all_points=all_points)
            results += [(rows.tag, *row) for rows in table.blocks() for row in zip(*rows[2:], strict=True)]
            results.append(table.left_out)
            for rows in table.wide_blocks(points_at_once):
                cells = {tag: dict(zip(*pairs, strict=True)) for tag, pairs in rows.cells.items()}
                for row, place in enumerate(zip(rows.steps, rows.superseded, strict=True)):
                    results.append((place, [cells.get(tag, {}).get(row) for tag in table.tags]))
        return repr(results)

    assert everything(any_run(seed, 1 + seed % 13), 70) == everything(any_run(seed, WHOLE), WHOLE)


@pytest.mark.parametrize("seed", range(6))
def test_metrics_of_a_long_series(seed):
    rng = np.random.default_rng(seed)
    values, steps = rng.normal(size=300_000), 5 + 2 * np.arange(300_000)
    values[rng.integers(1000)] = np.nan
    run = run_with(values, steps, chunk_size=int(rng.integers(1000, 50_000)))

    def value(statistic, number=0):
        return metric_value(run, Metric("loss", statistic, number))

    assert (value(Statistic.MIN), value(Statistic.MAX)) == (np.nanmin(values), np.nanmax(values))
    assert value(Statistic.LAST) == values[-1] and not any(reads_of(run))
    assert value(Statistic.AT, 400_000) == pytest.approx(np.interp(400_000, steps, values)) and sum(reads_of(run)) <= 2
    assert (value(Statistic.AT, 4), value(Statistic.AT, 5), value(Statistic.AT, 10**7)) == (None, values[0], None)
    assert value(Statistic.MEAN, 5000) == values[-5000:].mean()
    assert value(Statistic.MEAN, 250_000) == pytest.approx(values[-250_000:].mean(), rel=1e-10)
    assert np.isnan(value(Statistic.MEAN, 10**6))


def test_a_restart_reads_only_the_chunk_that_it_divides():
    steps = np.arange(1000)
    blocks = block_with(steps, chunk_size=100), block_with(steps, steps + 450, 1.8e9 + steps, chunk_size=100)
    run = Run("a", "a", "a", [segment_with({"loss": block}, str(n)) for n, block in enumerate(blocks)])
    (curve,) = curves(run, "loss")
    assert np.flatnonzero(reads_of(run)).tolist() == [4] and steps_of(curve.line).tolist() == list(range(1450))


@pytest.mark.parametrize("seed", range(40))
def test_a_group_in_windows_equals_the_whole(seed):
    rng = np.random.default_rng(seed)
    runs = [any_run(100 * seed + number, int(rng.integers(5, 40))) for number in range(rng.integers(1, 5))]
    if seed % 4 == 0:  # So many distinct steps that they are sampled.
        steps = [2**60 * (seed % 8 == 0) + 30 * np.arange(rng.integers(50, 90)) + number for number in range(25)]
        runs = [run_with(any_values(rng, len(own)), own, chunk_size=20) for own in steps]
    whole = [Positions(run, XAxis.STEP, "").line(columns_of(run, "loss")) for run in runs]
    grid, names = finish(grid_of(whole, max_cells=100)), ["min", "max", "median"]
    expected = finish(spread_of([line._replace(y=smoothed(line.y, 0.7)) for line in whole], grid.x, names))

    windows, is_sampled = finish(group_windows([by_step(run, "loss") for run in runs], width=9, max_cells=100))
    averages, parts = [NO_AVERAGE] * len(runs), []
    for window in windows:
        lines, x = window.read()
        lines, averages = zip(*(window.smoothed(*pair, 0.7) for pair in zip(lines, averages, strict=True)), strict=True)
        parts.append((x, finish(spread_of(lines, x, names))))
    assert is_sampled == bool(grid.left_out) == (seed % 4 == 0)
    np.testing.assert_array_equal(np.concatenate([x for x, _ in parts]), grid.x)
    np.testing.assert_array_equal(np.concatenate([part.runs for _, part in parts]), expected.runs)
    for name in names:
        np.testing.assert_array_equal(np.concatenate([part.columns[name] for _, part in parts]), expected.columns[name])


@pytest.mark.parametrize("seed", range(10))
def test_growing_blocks_keep_every_bit(seed):
    rng = np.random.default_rng(seed)
    segment, expected = GrowingSegment("log"), np.empty((3, 0))
    for _ in range(12):
        size = rng.choice([1, 50, 5000, 70_000])
        values = any_values(rng, size).astype(rng.choice(["f4", "f8"])).astype("f8")
        steps, times = rng.integers(0, rng.choice([1, 99]), size), rng.choice([np.nan, 5.0], rng.choice([1, size]))
        segment.append("loss", steps, times, values)
        expected = np.hstack([expected, [steps, np.broadcast_to(times, size), values]])
        values[:] = steps[:] = times[:] = -1  # The caller may use its arrays again.
        if rng.random() < 0.3:
            expected = expected[:, : rng.integers(1, expected.shape[1] + 1)]
            segment.blocks["loss"].truncate(expected.shape[1])
    block = segment.segment().scalars["loss"]
    np.testing.assert_array_equal(points_of(block.chunks), expected)
    assert (block.size, block.non_finite) == (expected.shape[1], (~np.isfinite(expected[2])).sum())


def test_the_tags_of_a_table_share_their_steps_and_times():
    segment = GrowingSegment("log")
    for tag in ("loss", "acc"):
        segment.append(tag, np.arange(5000), np.arange(5000.0), np.ones(5000))
    loss, accuracy = segment.segment().scalars.values()
    assert np.shares_memory(loss.steps, accuracy.steps) and np.shares_memory(loss.wall_times, accuracy.wall_times)
