import math
import random

import pandas as pd
import pytest
from PySide6.QtCore import Qt

from tbdesk.charts.shapes import Markers, Symbol
from tbdesk.features.runs.ui.group_menu import PatternDialog, group_by
from tbdesk.model.charts import XAxis
from tbdesk.ui.charts.readout import Readout
from tbdesk.ui.panels.panel import PanelAction
from tests.support import wire


@pytest.fixture
def seeds(app, tmp_path):
    for name, steps, lift in (
        ("a/seed0", range(0, 101, 2), 0),
        ("a/seed1", range(0, 61, 3), 20),
        ("b/seed0", range(101), 200),
    ):
        wire.write(tmp_path / "logs" / name, b"".join(wire.scalar(step, step + lift) for step in steps))
    app.drop(tmp_path / "logs")
    app.until(lambda: app.panel("scalars") and app.grid.charts)
    app.panel("scalars").controls.change(smoothing=0)
    return app.panel("runs")


def test_seeds_are_suggested_drawn_and_exported_alike(app, seeds, tmp_path):
    assert seeds.suggestion.isVisible()
    app.click(seeds.suggestion)
    chart = app.grid.charts["loss"]
    first, second = chart.figure.layers
    assert (first.label, second.label, seeds.suggestion.isVisible()) == ("a (2 runs)", "b (1 run)", False)
    (mark,) = [one for one in first.marks(chart.frame) if isinstance(one, Markers) and one.symbol is Symbol.FEWER]
    assert chart.frame.x.value(mark.x.item()) == pytest.approx(60)
    app.hover(chart, app.at(chart, 30, 40))
    (readout,) = [one for one in app.window.findChildren(Readout) if one.isVisible()]
    assert readout.table[2] == ["a (2 runs)", "40", "25.86 to 54.14", "2 of 2"]

    app.answer_file_dialog(path := tmp_path / "groups.csv")
    app.panel("scalars").panel_actions()[PanelAction.SAVE_DATA]()
    app.until(path.exists)
    rows = pd.read_csv(path).query("group == 'a'")
    drawn = [first.nearest(step, 0) for step in rows["step"]]
    assert [(one.x, one.value, one.runs[0]) for one in drawn] == list(
        zip(rows["step"], rows["mean"], rows["count"], strict=True)
    )

    app.bench.select(lambda selection: selection.tick([selection.runs[1].key], False))
    app.settle()
    assert chart.figure.layers[0].label == "a (1 run)"
    app.choose(seeds.group_menu.menu(), "No Groups")
    assert [layer.label for layer in chart.figure.layers] == ["a/seed0", "b/seed0"]


def test_a_pattern_is_previewed(app, seeds):
    app.choose(seeds.group_menu.menu(), "By Name Pattern")
    dialog = seeds.findChild(PatternDialog)
    for text, outcome in (
        ("(", "no regular expression"),
        ("zzz", "No run"),
        ("(seed0)", "2 groups, with 1 run left alone"),
    ):
        dialog.pattern.setText(text)
        assert outcome in dialog.outcome.text() and dialog.confirm.isEnabled() == ("groups" in outcome)
    app.click(dialog.confirm)
    assert [layer.label for layer in app.grid.charts["loss"].figure.layers] == ["seed0 (2 runs)", "a/seed1 (1 run)"]


def test_awkward_values_on_every_axis(app, tmp_path):
    pick, values = random.Random(0), [0, -1, 1, 5, 3e38, -3e38, 1e-40, math.nan, math.inf]
    for run in range(12):
        steps = [pick.randrange(-3, 3000) for _ in range(pick.choice([1, 2, 50, 2000]))]
        wire.write(
            tmp_path / f"c{run // 3}_seed{run}", b"".join(wire.scalar(n, pick.choice(values)) for n in sorted(steps))
        )
    app.drop(tmp_path)
    app.until(lambda: app.panel("scalars") and app.grid.charts)
    group_by(app.bench, all_but_seed=True)
    chart = app.grid.charts["loss"]
    for x in XAxis:
        for log_x, log_y, smoothing in ((False, False, 0), (True, True, 0.9), (True, False, 0), (False, True, 0)):
            app.panel("scalars").controls.change(x=x, x_tag="loss", log_x=log_x, log_y=log_y, smoothing=smoothing)
            app.settle()
            for notches in (0, 30):
                app.wheel(chart, chart.rect().center(), notches, Qt.KeyboardModifier.ControlModifier)
                app.hover(chart, chart.rect().center())
            assert [layer.label for layer in chart.figure.layers] == [f"c{n} (3 runs)" for n in range(4)]
