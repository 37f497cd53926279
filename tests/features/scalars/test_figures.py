"""Checks that charts show the data faithfully, using the shapes that a painter is given."""

import math
import struct
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tbdesk.charts import navigation
from tbdesk.charts.hover import hover_at
from tbdesk.charts.sections import sections
from tbdesk.charts.shapes import Markers, Symbol
from tbdesk.charts.ticks import ticks
from tbdesk.features.scalars.figures import scalar_figure
from tbdesk.model.charts import ChartSpec, XAxis
from tbdesk.model.pausing import finish
from tbdesk.runs.selection import ShownRun
from tbdesk.workspace.charts import ChartView, Limits, ScalarOptions
from tests.support.places import DATA
from tests.support.reading import only_run
from tests.support.series import Drawing, run_with

NAN, INF = math.nan, math.inf


@pytest.mark.parametrize("spike_at", [0, 123_457, 499_999])
@pytest.mark.parametrize("beside_nan", [False, True])
@pytest.mark.parametrize("smoothing", [0, 0.99])
def test_a_one_step_spike_shows_at_every_zoom(spike_at, beside_nan, smoothing):
    values = np.random.default_rng(0).uniform(0, 1, 500_000)
    values[spike_at] = 50
    if beside_nan:
        values[abs(spike_at - 1)] = NAN
    for half in (None, 1e5, 3e3, 300, 20, 2):
        view = ChartView(Limits(spike_at - half, spike_at + half) if half else Limits())
        drawing = Drawing(run_with(values), view=view, smoothing=smoothing)
        drawn = [shape for shape in drawing.shapes if len(shape.y) and getattr(shape, "symbol", 0) is not Symbol.NAN]
        top = min(drawn, key=lambda shape: shape.y.min())
        assert drawing.frame.y.value(top.y.min()) == pytest.approx(50)
        assert top.x[top.y.argmin()] == pytest.approx(drawing.frame.x.pixel(spike_at), abs=1)
        assert sum(len(shape.x) for shape in drawing.shapes) < 4000


def test_zooming_ends_at_the_raw_points():
    values = np.random.default_rng(0).uniform(0, 1, 100_000)
    run, view = run_with(values), ChartView()
    for _ in range(60):
        drawing = Drawing(run, view=view)
        view = navigation.zoomed(view, drawing.figure, drawing.frame, 200, 100, 1.4)
    (points,) = [shape for shape in drawing.shapes if isinstance(shape, Markers)]
    assert view.x == (49_999, 50_001) or view.x == (49_998, 50_000)
    assert drawing.frame.y.values(points.y) == pytest.approx(values[drawing.marked(Symbol.POINT)])
    for _ in range(60):
        drawing = Drawing(run, view=view)
        view = navigation.zoomed(view, drawing.figure, drawing.frame, 10, 100, 1 / 1.4)
    assert not view.is_zoomed


def test_non_finite_values_are_gaps_with_marks_and_lone_values_are_dots():
    drawing = Drawing(run_with([1, 2, NAN, 3, INF, 4, 5, -INF]))
    assert drawing.segments() == [(0, 1), (5, 6)]
    symbols = (Symbol.NAN, Symbol.DOT, Symbol.PLUS_INFINITY, Symbol.MINUS_INFINITY)
    assert [drawing.marked(symbol) for symbol in symbols] == [[2], [3], [4], [7]]
    assert Drawing(run_with([5])).marked(Symbol.DOT) == [0]
    assert Drawing(run_with([NAN])).figure.notes == ("All values are NaN or infinite",)


def test_one_nan_among_many_points_is_marked_and_a_long_gap_stays_open():
    values = np.ones(100_000)
    values[10_000], values[50_000:70_000] = NAN, NAN
    drawing = Drawing(run_with(values))
    assert drawing.marked(Symbol.NAN)[:2] == [10_000, 50_000]
    assert not [pair for pair in drawing.segments() if pair[0] < 60_000 < pair[1]]


ANY_STEP = st.integers(-(2**63), 2**63 - 1) | st.integers(0, 9)
ANY_TIME = st.floats() | st.floats(1.7e9, 1.8e9)


@given(
    st.lists(st.tuples(st.floats() | st.floats(0, 2), ANY_STEP, ANY_TIME), min_size=1, max_size=90),
    st.sampled_from(XAxis),
    st.tuples(st.booleans(), st.booleans(), st.booleans()),
    st.sampled_from([0, 0.6]),
)
def test_whatever_is_logged_stays_in_the_frame_and_never_runs_backwards(points, x, switches, smoothing):
    options = dict(zip(("log_x", "log_y", "clip_outliers"), switches, strict=True))
    drawing = Drawing(run_with(*zip(*points, strict=True)), smoothing=smoothing, x=x, **options)
    for shape in drawing.shapes:
        assert ((shape.x >= -0.1) & (shape.x <= 400.1) & (shape.y >= -0.1) & (shape.y <= 200.1)).all()
    for line in drawing.lines:
        assert (np.diff(line.x)[line.joined[:-1]] >= -1e-6).all()
    for scale, axis in ((drawing.frame.x, drawing.figure.x), (drawing.frame.y, drawing.figure.y)):
        labels = [tick.label for tick in ticks(scale, axis.unit, 50, len)]
        assert len(labels) < 20
    hover_at(drawing.figure, drawing.frame, 100, 100)


def test_steps_that_go_back_break_the_line_and_suggest_another_axis():
    drawing = Drawing(run_with(range(9), [0, 1, 2] * 3))
    assert drawing.segments() == [(0, 1), (1, 2)] * 3
    assert "try time or index" in drawing.figure.advice
    assert "try time or index" in Drawing(run_with(range(50), [0] * 50)).figure.advice
    by_index = Drawing(run_with(range(9), [0, 1, 2] * 3), x=XAxis.INDEX)
    assert (len(by_index.segments()), by_index.figure.advice) == (8, "")
    assert Drawing(run_with(range(9))).figure.advice == ""


def test_log_axes_count_what_they_cannot_show():
    drawing = Drawing(run_with([1, 10, 100, 0, -1, 5, 6]), log_x=True, log_y=True)
    assert drawing.figure.notes == ("2 values ≤ 0 and 1 point at x ≤ 0 not shown",)
    assert drawing.segments() == [(1, 2), (5, 6)]


def test_relative_time_counts_from_each_runs_start():
    runs = [run_with([1, 2], times=[start, start + 60], name=str(start)) for start in (1e9, 2e9)]
    assert Drawing(*runs, x=XAxis.RELATIVE).segments() == [(0, 60), (0, 60)]


def test_clipped_outliers_are_marked_at_the_edge():
    values = np.linspace(1, 2, 100)
    values[[30, 60]] = 1e9, -1e9
    drawing = Drawing(run_with(values), clip_outliers=True)
    assert 0.5 < drawing.frame.y.low < 1 < 2 < drawing.frame.y.high < 2.5
    assert (drawing.marked(Symbol.ABOVE), drawing.marked(Symbol.BELOW)) == ([30], [60])


@pytest.mark.parametrize(
    ("limits", "expected"), [(Limits(0, None), (0, 20)), (Limits(12, 13), (12, 13)), (Limits(100, None), (100, 110))]
)
def test_typed_limits(limits, expected):
    assert Drawing(run_with([10, 20]), view=ChartView(y=limits)).frame.y[:2] == expected


def test_hover_gives_logged_values_highest_first_and_finds_a_spike():
    spiky = np.zeros(100_000)
    spiky[50_123] = 9
    drawing = Drawing(run_with(spiky, name="spiky"), run_with(np.ones(100_000), name="flat"), smoothing=0.9)
    hover = hover_at(drawing.figure, drawing.frame, 100, drawing.frame.y.pixel(0.9))
    assert [(entry.layer.key, entry.sample.value) for entry in hover.entries] == [("flat", 1), ("spiky", 0)]
    assert hover.nearest.layer.key == "flat"
    sample = hover_at(drawing.figure, drawing.frame, 202, drawing.frame.y.pixel(8)).nearest.sample
    assert (sample.step, sample.value, sample.smoothed) == (50_123, 9, pytest.approx(0.9))


def test_pointing_at_a_cross_finds_the_run_that_failed():
    drawing = Drawing(run_with([5, 5, 5], name="healthy"), run_with([1, np.nan, 1], name="failed"))
    frame = drawing.frame
    hovers = [hover_at(drawing.figure, frame, frame.x.pixel(1), y) for y in (frame.box.top + 1, frame.y.pixel(4))]
    assert [hover.nearest.layer.key for hover in hovers] == ["failed", "healthy"]


def test_the_cross_of_a_run_that_ended_earlier_is_not_taken_for_the_one_under_the_pointer():
    early, late = (run_with([*np.ones(size), np.nan], name=str(size)) for size in (1500, 1600))
    drawing = Drawing(early, late, run_with(np.linspace(9, 0, 2000), name="healthy"))
    frame = drawing.frame
    assert hover_at(drawing.figure, frame, frame.x.pixel(1600) - 4, frame.box.top).nearest.layer.key == "1600"


def test_validation_follows_training_and_single_points_come_last():
    tags = ["hparam/acc", "val/loss", "system/gpu", "train/loss", "lr"]
    assert [name for name, _ in sections(tags)] == ["train", "val", "", "system", "hparam"]


def test_a_restart_is_marked_and_its_branch_can_be_shown():
    run = only_run(DATA / "resume" / "no_purge")
    plain, with_branch = Drawing(run), Drawing(run, show_superseded=True)
    assert (plain.marked(Symbol.RESTART), [line.faint for line in plain.lines]) == ([20], [False])
    remarks = [hover_at(plain.figure, plain.frame, plain.frame.x.pixel(step), 50).remark for step in (10, 20)]
    assert remarks == ["", "◇ Restarted here"]
    (branch,) = [line for line in with_branch.lines if line.faint]
    assert with_branch.frame.x.values(branch.x) == pytest.approx(range(20, 30))
    assert with_branch.frame.y.value(branch.y[0]) == pytest.approx(struct.unpack("f", struct.pack("f", 1 / 21))[0])


def test_only_changed_runs_are_recomputed():
    cache, options = {}, ScalarOptions()
    same, grown = ShownRun(run_with([1, 2], name="same"), 0), ShownRun(run_with([1], name="grown"), 1)
    before = finish(scalar_figure(ChartSpec.of("loss"), [same, grown], options, cache))
    after = finish(
        scalar_figure(ChartSpec.of("loss"), [same, ShownRun(run_with([1, 3], name="grown"), 1)], options, cache)
    )
    assert [old is new for old, new in zip(before.layers, after.layers, strict=True)] == [True, False]
    assert (
        finish(scalar_figure(ChartSpec.of("loss"), [same], replace(options, smoothing=0), cache)).layers[0]
        is not after.layers[0]
    )
    assert list(cache) == [("same", "loss")]


def test_sections():
    assert sections(["b/x10", "train/z", "lr", "b/x2", "a/y"]) == [
        ("train", ["train/z"]),
        ("", ["lr"]),
        ("a", ["a/y"]),
        ("b", ["b/x2", "b/x10"]),
    ]
