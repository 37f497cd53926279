import math

import numpy as np
import pytest
from tensorboardX import SummaryWriter

from tbdesk.charts import palette
from tbdesk.features.scalars.arrangement import PINNED, arrange, charted_tags, layout_of
from tbdesk.features.scalars.figures import scalar_figure
from tbdesk.features.scalars.options import ScalarsView
from tbdesk.features.sweeps.axis_mapping import AxisMapping
from tbdesk.features.sweeps.model import Dimension
from tbdesk.model.charts import ChartSpec, XAxis
from tbdesk.model.pausing import finish
from tbdesk.model.run import LoggedChart, tags_of
from tbdesk.runs.selection import ShownRun
from tbdesk.workspace.charts import ScalarOptions
from tests.support import wire
from tests.support.reading import snapshot_of
from tests.support.sweeps import selection_of


def figure_of(chart, shown, **options):
    return finish(scalar_figure(chart, shown, ScalarOptions(0, **options)))


def test_colour_is_the_run_and_dashes_are_the_tag(sweep):
    figure = figure_of(ChartSpec("both", ("train/loss", "val/loss")), selection_of(sweep).shown[:2])
    styles = [(palette.colour(layer.slot, False), bool(palette.dashes(layer.slot))) for layer in figure.layers]
    first, second = palette.colour(0, False), palette.colour(1, False)
    assert styles == [(first, False), (second, False), (first, True), (second, True)]
    assert [label for label, _ in figure.legend] == ["base_seed0", "base_seed1"]


def test_a_scalar_as_x_is_interpolated_and_never_extrapolated(sweep):
    figure = figure_of(ChartSpec.of("train/loss"), selection_of(sweep).shown[:1], x=XAxis.TAG, x_tag="tokens")
    (layer,) = figure.layers
    assert layer.nearest(3100, 0)[:4] == (3000, 10, None, 3)
    assert (layer.x_range, figure.x.label, figure.notes) == (
        (0, 8000),
        "tokens",
        ("2 points without tokens not shown",),
    )


def test_steps_since_the_start_ignore_a_single_score(tmp_path):
    wire.write(tmp_path, wire.scalar(0, tag="score") + wire.scalars(range(500, 511)) + wire.scalars([505, 510], "val"))
    shown = [ShownRun(snapshot_of(tmp_path).runs[0], 0)]
    assert [figure_of(ChartSpec.of(tag), shown, x=XAxis.SINCE_START).layers[0].x_range for tag in ("loss", "val")] == [
        (0, 10),
        (5, 10),
    ]


def test_a_logged_layout(tmp_path):
    with SummaryWriter(str(tmp_path)) as writer:
        writer.add_custom_scalars({"Old": {"gone": ["Multiline", ["a"]]}})
        writer.add_custom_scalars(
            {"Mine": {"mid": ["Multiline", ["lo", "h.$"]], "band": ["Margin", ["mid", "low", "hi"]]}}
        )
        for step in range(3):
            for tag, value in (("mid", 5), ("low", 1), ("hi", 7), ("slow", 0)):
                writer.add_scalar(tag, value + step, step)
    runs = snapshot_of(tmp_path).runs
    sections, specs = arrange(ScalarsView(), tags_of(runs), layout_of(runs), lambda _: True)
    assert sections == [("Mine /", ["mid (2)", "band"]), ("", ["hi", "low", "mid", "slow"])]
    assert specs["mid (2)"].tags == ("low", "hi")
    sample = figure_of(specs["band"], [ShownRun(runs[0], 0)]).layers[0].nearest(1, 0)
    assert (sample.value, sample.band) == (6, (2, 8))


def test_a_damaged_layout_does_not_lose_scalars(tmp_path):
    layout = wire.value("custom_scalars__config__", wire.tensor(7, wire.field(8, b"\xff\xff")), "custom_scalars")
    wire.write(tmp_path, wire.summary(0, layout) + wire.scalars(range(3)))
    snapshot = snapshot_of(tmp_path)
    assert snapshot.runs[0].points == 3 and "layout of charts at byte 0 was skipped" in snapshot.problems[0].message


def test_a_slow_logged_pattern_is_treated_as_a_plain_name():
    layout = (LoggedChart("", "x", ("(a+)+$", "(", "(a|aa)+$"), ()),)
    assert arrange(ScalarsView(), frozenset(["a" * 60 + "b", "("]), layout, lambda _: True)[1]["x"].tags == ("(",)


def test_pinning_and_moving():
    def arranged(view):
        return arrange(view, frozenset("abcd"), (), lambda _: True)[0]

    view = ScalarsView().moved("d", "b", "abcd").with_pin("c").with_chart(ChartSpec("mine", ("a", "b")))
    assert arranged(view) == [(PINNED, ["c", "mine"]), ("", ["a", "d", "b"])]
    assert arranged(view.moved("b", "mine", ()).without_pin("c")) == [(PINNED, ["b", "mine"]), ("", ["a", "d", "c"])]


@pytest.mark.parametrize(("value", "is_search", "is_shown"), [(-1, False, False), (-1, True, True), (0.9, False, True)])
def test_lightnings_placeholder(tmp_path, value, is_search, is_shown):
    wire.write(tmp_path, wire.scalar(0, value, "hp_metric") + wire.scalars(range(3)))
    assert ("hp_metric" in charted_tags(snapshot_of(tmp_path).runs, is_search)) == is_shown


@pytest.mark.parametrize(
    ("values", "shares"),
    [
        ([1e-4, 1e-3, 1e-2], [0, 0.5, 1]),
        ([1.0, 2.0, 5.0], [0, 0.25, 1]),
        (["b", "a", True], [0.5, 0, 1]),
        ([None, 0.0, 1.0], [0, 0.14, 1]),
        ([3.0, 3.0, 3.0], [0.5] * 3),
        ([math.nan, 2.0, math.nan], [0, 1, 0]),
        ([-1.7e308, 0.0, 1.7e308], [0, 0.5, 1]),
    ],
)
def test_values_of_any_type_have_a_position(values, shares):
    assert np.allclose(AxisMapping(Dimension("", "", values)).shares, shares)
