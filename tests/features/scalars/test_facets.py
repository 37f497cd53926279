"""Facets in the window and in a workspace."""

from dataclasses import replace

import pandas as pd
import pytest

from tbdesk import cli
from tbdesk.features.runs.ui.group_menu import group_by
from tbdesk.model.charts import Relation
from tbdesk.runs.line_styles import apply_line_choices, line_choices
from tbdesk.ui.facet_menu import ask_for_pattern, split_by
from tbdesk.ui.pattern_dialog import PatternDialog
from tbdesk.workspace.runs import Faceting
from tests.support.rl_sweep import write_run
from tests.support.window import menu_of

LEVELS = {"a/x": 1, "b/x": 3, "b/y": 100, "a/z": 20, "b/z": 50}


@pytest.fixture
def faceted(app, tmp_path):
    """Two seeds of each method lie one below and one above its level."""
    for name, level in LEVELS.items():
        for seed in (0, 1):
            points = {"r": [(step, level + 2 * seed - 1) for step in range(3)]}
            write_run(tmp_path / "logs" / name / f"seed{seed}", points, env=name[-1])
    app.drop(tmp_path / "logs")
    panel = app.panel("scalars")
    app.choose(panel.controls.menu, "Facets")
    facets = menu_of(next(action for action in panel.controls.menu.actions() if action.text() == "Facets"))
    app.choose(menu_of(next(action for action in facets.actions() if "Hyperparameter" in action.text())), "env")
    group_by(panel.context, all_but_seed=True)
    app.settle()
    return panel


def levels_of(panel):
    return {
        f"{layer.label[0]}/{chart.title}": layer.nearest(1, 0).value
        for chart in panel.grid.charts.values()
        for layer in chart.figure.layers
    }


def test_a_grid_with_one_legend_its_data_and_its_workspace(app, faceted, tmp_path):
    panel, charts = faceted, faceted.grid.charts
    assert levels_of(panel) == LEVELS
    legend = {(entry.label, entry.slot) for entry in panel.faceted.legend.entries}
    assert legend == {(layer.label, layer.slot) for chart in charts.values() for layer in chart.figure.layers}
    assert sorted(label for label, _ in legend) == ["a (2 runs)", "b (2 runs)"]

    panel.change(replace(panel.view, facet_columns=2, facets_share_y=True))
    app.settle()
    assert len({chart.x() for chart in charts.values()}) == 2
    assert len({chart.frame.y[:2] for chart in charts.values()}) == 1

    app.answer_file_dialog(tmp_path / "a.csv")
    panel.exports.save_data(["r · z"])
    app.until((tmp_path / "a.csv").exists)
    table = pd.read_csv(tmp_path / "a.csv").query("step == 0")
    assert table[["group", "facet", "mean"]].values.tolist() == [["a", "z", 20], ["b", "z", 50]]

    app.answer_file_dialog(tmp_path / "window.svg")
    panel.save_all()
    app.until((tmp_path / "window.svg").exists)
    app.answer_file_dialog(tmp_path / "a.tbdesk")
    app.keys("Ctrl+Alt+W")
    app.until((tmp_path / "a.tbdesk").exists)
    assert cli.run(["plot", str(tmp_path / "a.tbdesk"), "-o", str(tmp_path / "command.svg")]) == 0
    assert (tmp_path / "command.svg").read_text() == (tmp_path / "window.svg").read_text()


def test_baselines_mistakes_and_undo(app, faceted, tmp_path):
    panel, context = faceted, faceted.context
    context.select(lambda selection: selection.set_baseline([selection.runs[0].key]))
    panel.controls.change(vs_baseline=Relation.DIFFERENCE)
    app.settle()
    assert levels_of(panel) == {"a/x": 0, "b/x": 2, "a/z": 0, "b/z": 30}
    assert panel.grid.charts["r · y"].figure.notes == ("The baseline has no r",)
    app.answer_file_dialog(tmp_path / "gain.csv")
    panel.exports.save_data(panel.grid.keys)
    app.until((tmp_path / "gain.csv").exists)
    saved = pd.read_csv(tmp_path / "gain.csv").query("step == 1")
    assert dict(zip(saved.group + "/" + saved.facet, saved["mean"], strict=True)) == levels_of(panel)

    context.end_undo_step()
    split_by(context, Faceting(("evn",)))
    app.settle()
    assert not panel.grid.keys and "these would work: env" in panel.faceted.error
    app.keys("Ctrl+Z")
    assert panel.grid.keys == ["r · x", "r · y", "r · z"]

    ask_for_pattern(context, panel)
    dialog = panel.findChild(PatternDialog)
    dialog.pattern.setText("Pong")
    assert "captures nothing" in dialog.outcome.text() and not dialog.confirm.isEnabled()
    dialog.pattern.setText("/([xy])/")
    dialog.confirm.click()
    app.settle()
    assert panel.grid.keys[-1] == "r · (no match)" and "4 runs" in panel.faceted.remark.text()

    split_by(context, Faceting())
    app.settle()
    assert panel.grid.keys == ["r"] and not panel.faceted.bar.isVisible()


def test_a_group_and_its_runs_have_their_own_labels(app, faceted):
    def label_first_line(label):
        first = line_choices(faceted.context.selection)[0]._replace(label=label)
        faceted.context.select(lambda selection: apply_line_choices([first], False, selection))

    def legend(**rule):
        group_by(faceted.context, **rule)
        app.settle()
        return [entry.label for entry in faceted.faceted.legend.entries]

    label_first_line("A")
    assert legend() == ["a/seed0", "a/seed1", "b/seed0", "b/seed1"]
    label_first_line("lucky")
    assert legend() == ["a/seed1", "b/seed0", "b/seed1", "lucky"]
    assert legend(all_but_seed=True) == ["A (2 runs)", "b (2 runs)"]


def test_facets_by_task_are_offered_and_have_one_x_axis(app, tmp_path):
    for env, length in (("x", 85), ("y", 98)):
        write_run(tmp_path / "logs" / env, {"r": [(step, 1) for step in range(length)]}, env=env)
    app.drop(tmp_path / "logs")
    offer = app.panel("runs").suggestions.facets
    assert not offer.isVisible()
    group_by(app.panel("runs").context, keys=("env",))
    app.until(offer.isVisible)
    app.click(offer.button)
    assert not offer.isVisible()
    assert [chart.frame.x[:2] for chart in app.grid.charts.values()] == [(0, 100), (0, 100)]
