"""Lines that are drawn from an overview must show what plain NumPy finds in the whole arrays."""

import numpy as np
import pandas as pd
import pytest

from tbdesk.charts.hover import hover_at
from tbdesk.charts.long_lines import LongLineLayer
from tbdesk.charts.shapes import Area, Symbol
from tbdesk.model.charts import ChartSpec, Margin, XAxis
from tbdesk.model.groups import Band, Centre, Group, GroupMember
from tbdesk.model.run import Run
from tbdesk.runs.facets import NO_FACET
from tbdesk.runs.group_table import GroupTable
from tbdesk.runs.selection import ShownGroup
from tbdesk.series.smoothing import smoothed
from tbdesk.series.thinning import thinned
from tbdesk.workspace.charts import ChartView, Limits
from tbdesk.workspace.runs import Grouping
from tests.support.seeds import seeds
from tests.support.series import Drawing, block_with, reads_of, run_with, segment_with


def noisy(rng, size):
    values = rng.normal(size=size).cumsum() / 100 + rng.normal(size=size)
    values[rng.integers(size, size=5)] = rng.uniform(-90, 90, 5)
    return values


def with_holes(rng, values):
    values[rng.integers(len(values), size=9)] = [np.nan, np.inf, -np.inf] * 3
    start = rng.integers(len(values))
    values[start : start + 3000] = np.nan
    return values


def any_steps(rng, size):
    rising = rng.integers(1, 9, size).cumsum()
    return [np.arange(size), rising, rising // 20, np.arange(size) % 20_000, np.arange(size) % 900][rng.integers(5)]


def any_view(rng, x):
    centre, half = rng.uniform(x.min(), x.max()), (x.max() - x.min()) * 10 ** rng.uniform(-2.5, -0.3)
    return ChartView(Limits(centre - half, centre + half))


def check_extremes(drawing, x, y, faint):
    """Each pixel column's lowest and highest point is drawn within a pixel of it, and nothing beyond them is."""
    frame = drawing.frame
    inside = np.isfinite(y) & (x >= frame.x.low) & (x <= frame.x.high) & ((y > 0) | (not frame.y.log))
    wanted = (
        pd.Series(frame.y.pixels(y[inside]).clip(0, 200)).groupby(frame.x.pixels(x[inside]) // 1).agg(["min", "max"])
    )
    kinds = (None, Symbol.DOT, Symbol.POINT)
    shapes = [one for one in drawing.shapes if getattr(one, "symbol", None) in kinds and not isinstance(one, Area)]
    drawn_x, drawn_y = np.hstack([[shape.x, shape.y] for shape in shapes if shape.faint == faint])
    for column, (top, bottom) in zip(wanted.index, wanted.to_numpy(), strict=True):
        near = drawn_y[abs(drawn_x - column - 0.5) <= 2]
        assert near.min() <= top + 1e-6 and near.max() >= bottom - 1e-6
    within = drawn_y[(drawn_x > 1) & (drawn_x < 399)]
    assert wanted["min"].min() - 1e-6 <= within.min() and within.max() <= wanted["max"].max() + 0.02


@pytest.mark.parametrize("seed", seeds(24, default=12))
def test_every_extreme_shows_at_any_zoom(seed):
    rng = np.random.default_rng(seed)
    size = int(rng.integers(40_000, 200_000))
    steps, values = any_steps(rng, size), with_holes(rng, noisy(rng, size))
    run = run_with(values, steps, chunk_size=int(rng.integers(2000, 90_000)))
    options = {"smoothing": rng.choice([0, 0.6, 0.999]), "log_y": seed % 4 == 1, "log_x": seed % 6 == 2}
    shown = steps > 0 if options["log_x"] else steps >= 0
    for view in (ChartView(), any_view(rng, steps)):
        drawing = Drawing(run, view=view, **options)
        check_extremes(drawing, steps[shown], values[shown], faint=bool(options["smoothing"]))
        if options["smoothing"]:
            check_extremes(drawing, steps[shown], smoothed(values, options["smoothing"])[shown], faint=False)
    (layer,) = drawing.figure.layers
    assert isinstance(layer, LongLineLayer) and {Symbol.NAN, Symbol.PLUS_INFINITY} <= layer.symbols
    assert (layer.size, layer.hidden_by_x) == (size, (~shown).sum())
    assert layer.backward_steps == (np.diff(steps[shown]) < 0).sum()
    assert layer.x_range == (steps[shown].min(), steps.max())
    not_positive = (np.isfinite(values) & (values <= 0) & shown).sum()
    assert layer.hidden_by_y == (not_positive if options["log_y"] else 0)


@pytest.mark.parametrize("axis", [XAxis.RELATIVE, XAxis.INDEX, XAxis.TAG, XAxis.SINCE_START])
def test_other_x_axes(axis):
    rng = np.random.default_rng(1)
    steps, times, values = 500 + 3 * np.arange(90_000), 1e9 + rng.uniform(0, 2, 90_000).cumsum(), noisy(rng, 90_000)
    tokens = block_with(np.sqrt(steps[:-9000:7]), steps[:-9000:7], times[:-9000:7], chunk_size=900)
    run = Run("a", "a", "a", [segment_with({"loss": block_with(values, steps, times), "tokens": tokens})])
    x = {
        XAxis.RELATIVE: times - times[0],
        XAxis.INDEX: np.arange(90_000),
        XAxis.TAG: np.interp(steps, tokens.steps, tokens.values, np.nan, np.nan),
        XAxis.SINCE_START: steps - 500,
    }[axis]
    for view in (ChartView(), any_view(rng, x[np.isfinite(x)])):
        drawing = Drawing(run, view=view, x=axis, x_tag="tokens")
        check_extremes(drawing, x, values, faint=False)
        assert drawing.figure.layers[0].hidden_by_x == np.isnan(x).sum()


@pytest.mark.parametrize("seed", range(4))
def test_a_group_of_long_lines(seed):
    rng = np.random.default_rng(seed)
    weight = [0, 0.9][seed % 2]
    lines = [(np.arange(size) * stride, noisy(rng, size)) for size, stride in ((150_000, 2), (70_000, 3), (900, 400))]
    runs = [run_with(y, x, name=str(len(x)), chunk_size=17_000) for x, y in lines]
    group = ShownGroup(Group("all", tuple(map(GroupMember, runs))), 0, Grouping(band=Band.RANGE))
    grid = np.unique(np.concatenate([x for x, _ in lines]))
    cells = np.array([np.interp(grid, x, smoothed(y, weight), np.nan, np.nan) for x, y in lines])
    for view in (any_view(rng, grid[grid < 200_000]), ChartView()):
        drawing = Drawing(group, view=view, smoothing=weight)
        check_extremes(drawing, grid, np.nanmean(cells, axis=0), faint=False)
    (layer,) = drawing.figure.layers
    assert layer.y_range(None)[1] >= np.nanmax(cells) and layer.y_range(None)[0] <= np.nanmin(cells)
    assert drawing.marked(Symbol.FEWER) == pytest.approx([210_000, 300_000], abs=1000)
    sample = hover_at(drawing.figure, drawing.frame, 100, 100).nearest.sample
    column = cells[:, grid.searchsorted(sample.x)]
    assert (sample.drawn, sample.band, sample.runs) == (column.mean(), (column.min(), column.max()), (3, 3))


@pytest.mark.parametrize(("size", "centre"), [(300, Centre.MEAN), (100_000, Centre.IQM)])
def test_a_chart_and_a_table_have_the_same_interval_and_the_same_end(size, centre):
    rng = np.random.default_rng(0)
    runs = [
        run_with(rng.normal(size=size * length // 4), name=str(length), chunk_size=17_000) for length in (3, 4, 5, 8)
    ]
    group = Group("all", tuple(map(GroupMember, runs)))
    grouping = Grouping(centre=centre, band=Band.CI95, ends_at_shortest=True)
    table = GroupTable({NO_FACET: [group]}, None, grouping)
    rows = pd.DataFrame(np.hstack([columns for _, columns in table.blocks()]).T, columns=table.columns[2:])
    drawing = Drawing(ShownGroup(group, 0, grouping), view=ChartView(Limits(100, 200)), smoothing=0)
    (layer,) = drawing.figure.layers
    assert layer.x_range[1] == rows.step.max() == size * 3 // 4 - 1 and set(rows["count"]) == {4}
    sample = layer.nearest(150, 0)
    assert [sample.value, *sample.band] == rows.loc[150, [centre.value, "ci_low", "ci_high"]].tolist()


@pytest.mark.parametrize("size", [300, 70_000])
def test_the_wide_interval_of_the_last_two_runs_does_not_flatten_the_chart(size):
    gap = size // 30
    runs = [run_with(np.full(size + gap * level, level / 10), name=str(level)) for level in (0, 1, 2, 3, 9)]
    group = ShownGroup(Group("all", tuple(map(GroupMember, runs))), 0, Grouping(band=Band.CI95))
    (layer,) = Drawing(group, smoothing=0).figure.layers
    assert layer.y_range(None)[1] < 1
    (layer,) = Drawing(group, view=ChartView(Limits(size, size + 5 * gap)), smoothing=0).figure.layers
    assert layer.nearest(size + 2.5 * gap, 0).band[1] > 4


@pytest.mark.parametrize("weight", [0, 0.8])
def test_a_long_margin(weight):
    rng = np.random.default_rng(0)
    values, steps = noisy(rng, 150_000), np.arange(150_000)
    blocks = {"loss": block_with(values), "upper": block_with(values[::5] + 9, steps[::5], chunk_size=999)}
    chart = ChartSpec("band", ("loss",), margins=(Margin("loss", "absent", "upper"),))
    drawing = Drawing(Run("a", "a", "a", [segment_with(blocks)]), chart=chart, smoothing=weight)
    check_extremes(drawing, steps, smoothed(values, weight), faint=False)
    sample = hover_at(drawing.figure, drawing.frame, 333, 100).nearest.sample
    upper = smoothed(np.interp(steps, steps[::5], values[::5] + 9), weight)
    assert sample.band == (smoothed(values, weight)[sample.step], upper[sample.step])


def test_a_restart_is_marked_and_its_branch_is_kept():
    values = noisy(np.random.default_rng(0), 100_000)
    steps = np.arange(100_000)
    first, second = block_with(values), block_with(values + 5, steps + 70_001, 1.8e9 + steps)
    run = Run("a", "a", "a", [segment_with({"loss": first}, "a"), segment_with({"loss": second}, "b")])
    plain, with_branch = Drawing(run), Drawing(run, show_superseded=True)
    assert plain.marked(Symbol.RESTART) == [70_001]
    check_extremes(plain, np.arange(170_001), np.r_[values[:70_001], values + 5], faint=False)
    check_extremes(with_branch, steps[70_001:], values[70_001:], faint=True)


def test_hovering_gives_every_line_its_value_at_the_same_step():
    rng = np.random.default_rng(0)
    values = [noisy(rng, 200_000), noisy(rng, 200_000)]
    drawing = Drawing(*(run_with(one, name=str(n)) for n, one in enumerate(values)), smoothing=0.5)
    for _ in range(50):  # The points are read for only a moment, which a busy machine may miss.
        entries = hover_at(drawing.figure, drawing.frame, 123.4, 100).entries
        if len({sample.step for _, sample in entries}) == 1:
            break
    assert entries[0].sample.step == entries[1].sample.step
    for layer, sample in entries:
        own = values[int(layer.key)]
        assert (sample.value, sample.smoothed) == (own[sample.step], smoothed(own, 0.5)[sample.step])


def test_a_chart_reads_only_new_chunks_and_those_that_a_zoom_exposes():
    values = noisy(np.random.default_rng(77), 1_000_000)
    earlier = Drawing(run_with(values[:900_000], chunk_size=100_000), smoothing=0.6)
    grown = run_with(values, chunk_size=100_000)
    whole = Drawing(grown, smoothing=0.6)
    assert reads_of(grown) == [0] * 9 + [1]
    check_extremes(whole, np.arange(len(values)), smoothed(values, 0.6), faint=False)
    Drawing(grown, view=ChartView(Limits(410_000, 420_000)), smoothing=0.6)
    assert reads_of(grown) == [0, 0, 0, 0, 1, 0, 0, 0, 0, 1] and earlier.lines


def test_outliers_of_a_long_line_are_clipped_at_its_percentiles():
    values = np.random.default_rng(0).normal(size=400_000)
    for view in (ChartView(), ChartView(Limits(1000, 9000))):
        y = Drawing(run_with(values), view=view, clip_outliers=True).frame.y
        assert (y.low, y.high) == pytest.approx((-2.3, 2.3), abs=0.35)


@pytest.mark.parametrize("seed", range(40))
def test_thinning_keeps_what_each_block_needs(seed, default_kernel):
    rng = np.random.default_rng(seed)
    y = rng.choice([-2.0, 0.0, 1.0, 3.0, 7.0, np.nan, np.inf, -np.inf][: rng.integers(3, 9)], 200)
    starts = np.arange(0, 200, rng.integers(1, 50)) if seed % 2 else np.unique([0, *rng.integers(200, size=12)])
    kept = thinned([y], starts)
    for start, stop in zip(starts, [*starts[1:], 200], strict=True):
        own = kept[(kept >= start) & (kept < stop)]
        assert (own[0], own[-1]) == (start, stop - 1) and len(own) <= 8

        def needs(part):
            finite = part[np.isfinite(part)]
            ends = finite.min(initial=9), finite.max(initial=-9), finite[finite > 0].min(initial=9)
            return ends, set(map(str, part[~np.isfinite(part)]))

        assert needs(y[own]) == needs(y[start:stop])
