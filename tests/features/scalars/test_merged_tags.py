"""One metric that different trainers log under different names."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu

import tbdesk
from tbdesk import cli
from tbdesk.features.scalars.ui.chart_dialog import ChartDialog
from tests.support.rl_sweep import write_run


def write_three_trainers(folder):
    for name, tag, level in (("a", "train/loss", 1), ("b", "lm loss", 2), ("c", "accuracy", 3)):
        write_run(folder / name, {tag: [(step, level) for step in range(3)]})
    return folder


def test_the_chart_dialog_merges_tags_and_undo_reverses_it(app, tmp_path):
    app.drop(write_three_trainers(tmp_path / "logs"))
    panel = app.panel("scalars")
    panel.controls.filter.setText("loss")
    panel.custom_charts.edit()
    dialog = panel.findChild(ChartDialog)
    for item in dialog.items:
        if not item.isHidden():
            item.setCheckState(0, Qt.CheckState.Checked)
    dialog.merges.setChecked(True)
    dialog.accept()
    app.settle()
    assert app.grid.keys[0] == "lm loss (merged)"
    figure = app.grid.charts["lm loss (merged)"].figure
    assert {layer.label: layer.nearest(1, 0).value for layer in figure.layers} == {"a": 1, "b": 2}
    assert figure.notes == ("No line for 1 run with none of lm loss, train/loss",)
    menu = QMenu(panel)
    panel.formulas.fill_chart_menu("lm loss (merged)", menu)
    assert menu.actions()[-1].text() == "Unmerge Tags"
    app.window.activateWindow()
    app.settle()
    app.keys("Ctrl+Z")
    assert not app.workbench.selection.formulas and not panel.view.pinned


def test_any_of_works_in_tables_filters_and_alerts(tmp_path, capsys):
    folder = write_three_trainers(tmp_path)
    logs, loss = tbdesk.load(folder), 'any_of(train/loss, "lm loss" * 10)'
    table = logs.scalars(formulas=[f"loss = {loss}"], tags="^loss$").query("step == 0")
    assert dict(zip(table.run, table.value, strict=True)) == {"a": 1, "b": 20}
    assert set(logs.scalars(where=f"{loss} > 5").run) == {"b"}
    assert cli.run(["watch", str(folder), "--once", "--alert", f"{loss} > 5"]) == 3
    assert "with a value of 20" in capsys.readouterr().out
