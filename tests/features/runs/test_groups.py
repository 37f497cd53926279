import math
import random

import pandas as pd
import pytest
from PySide6.QtCore import Qt

from tbdesk.charts.shapes import Markers, Symbol
from tbdesk.features.runs.ui.group_menu import group_by
from tbdesk.model.charts import XAxis
from tbdesk.ui.charts.readout import Readout
from tbdesk.ui.panels.panel import PanelAction
from tbdesk.ui.pattern_dialog import PatternDialog
from tests.support import wire


@pytest.fixture
def seeds(app, tmp_path):
    for name, steps, offset in (
        ("a/seed0", range(0, 101, 2), 0),
        ("a/seed1", range(0, 61, 3), 20),
        ("b/seed0", range(101), 200),
    ):
        wire.write(tmp_path / "logs" / name, b"".join(wire.scalar(step, step + offset) for step in steps))
    app.drop(tmp_path / "logs")
    app.until(lambda: app.panel("scalars") and app.grid.charts)
    app.panel("scalars").controls.change(smoothing=0)
    return app.panel("runs")


def test_seed_groups_are_suggested_and_the_export_matches_the_chart(app, seeds, tmp_path):
    assert seeds.suggestions.seeds.isVisible()
    app.click(seeds.suggestions.seeds)
    chart = app.grid.charts["loss"]
    first, second = chart.figure.layers
    assert (first.label, second.label, seeds.suggestions.seeds.isVisible()) == ("a (2 runs)", "b (1 run)", False)
    (mark,) = [
        shape for shape in first.marks(chart.frame) if isinstance(shape, Markers) and shape.symbol is Symbol.FEWER
    ]
    assert chart.frame.x.value(mark.x.item()) == pytest.approx(60)
    app.hover(chart, app.at(chart, 30, 40))
    (readout,) = [child for child in app.window.findChildren(Readout) if child.isVisible()]
    assert readout.table[2] == ["a (2 runs)", "40", "25.86 to 54.14", "2 of 2"]

    path = tmp_path / "groups.csv"
    app.answer_file_dialog(path)
    app.panel("scalars").panel_actions()[PanelAction.SAVE_DATA]()
    app.until(path.exists)
    rows = pd.read_csv(path).query("group == 'a'")
    drawn = [first.nearest(step, 0) for step in rows["step"]]
    assert [(sample.x, sample.value, sample.runs[0]) for sample in drawn] == list(
        zip(rows["step"], rows["mean"], rows["count"], strict=True)
    )

    app.workbench.select(lambda selection: selection.tick([selection.runs[1].key], False))
    app.settle()
    assert chart.figure.layers[0].label == "a (1 run)"
    app.choose(seeds.group_menu.menu(), "No Groups")
    assert [layer.label for layer in chart.figure.layers] == ["a/seed0", "b/seed0"]


def test_a_pattern_is_previewed(app, seeds):
    app.choose(seeds.group_menu.menu(), "By Name Pattern")
    dialog = seeds.findChild(PatternDialog)
    for text, outcome in (
        ("(", "not a valid regular expression"),
        ("zzz", "No run"),
        ("(seed0)", "2 groups; 1 run does not match"),
    ):
        dialog.pattern.setText(text)
        assert outcome in dialog.outcome.text() and dialog.confirm.isEnabled() == ("groups" in outcome)
    app.click(dialog.confirm)
    assert [layer.label for layer in app.grid.charts["loss"].figure.layers] == ["seed0 (2 runs)", "a/seed1 (1 run)"]


def test_groups_with_extreme_values_are_drawn_on_every_axis(app, tmp_path):
    rng = random.Random(0)
    values = [0, -1, 1, 5, 3e38, -3e38, 1e-40, math.nan, math.inf]
    for run in range(12):
        steps = [rng.randrange(-3, 3000) for _ in range(rng.choice([1, 2, 50, 2000]))]
        wire.write(
            tmp_path / f"c{run // 3}_seed{run}", b"".join(wire.scalar(n, rng.choice(values)) for n in sorted(steps))
        )
    app.drop(tmp_path)
    app.until(lambda: app.panel("scalars") and app.grid.charts)
    group_by(app.workbench, all_but_seed=True)
    chart = app.grid.charts["loss"]
    for x in XAxis:
        for log_x, log_y, smoothing in ((False, False, 0), (True, True, 0.9), (True, False, 0), (False, True, 0)):
            app.panel("scalars").controls.change(x=x, x_tag="loss", log_x=log_x, log_y=log_y, smoothing=smoothing)
            app.settle()
            for notches in (0, 30):
                app.wheel(chart, chart.rect().center(), notches, Qt.KeyboardModifier.ControlModifier)
                app.hover(chart, chart.rect().center())
            assert [layer.label for layer in chart.figure.layers] == [f"c{n} (3 runs)" for n in range(4)]
