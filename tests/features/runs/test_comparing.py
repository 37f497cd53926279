"""The run table, the Hyperparameters panel, custom charts, undo and the command palette."""

import pandas as pd
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QColor, QDesktopServices
from PySide6.QtWidgets import QApplication, QColorDialog, QInputDialog, QMenu

from tbdesk.app.command_palette import CommandPalette
from tbdesk.charts import palette
from tbdesk.features.runs.ui.menus import MetricDialog
from tbdesk.features.scalars.ui.chart_dialog import ChartDialog
from tbdesk.features.sweeps.figures import PARALLEL
from tbdesk.model.charts import XAxis
from tbdesk.ui.panels.panel import PanelAction


@pytest.fixture
def runs(app, sweep):
    app.window.resize(1400, 1500)
    app.drop(sweep)
    app.until(lambda: app.panel("hyperparameters") and app.grid.charts)
    return app.panel("runs")


def shown(app):
    return [app.workbench.selection.label(entry.run) for entry in app.workbench.selection.shown]


def drag_title(app, source, target, x_fraction, y_fraction):
    source, target = app.grid.charts[source], app.grid.charts[target]
    end = target.mapToGlobal(QPoint(round(target.width() * x_fraction), round(target.height() * y_fraction)))
    app.drag(source, QPoint(60, 15), source.mapFromGlobal(end))


def test_a_column_sorts_and_the_best_are_kept(app, runs, tmp_path):
    app.choose(runs.table_menu.menu(), "Add a Scalar")
    dialog = runs.findChild(MetricDialog)
    dialog.tag.setCurrentText("score")
    dialog.accept()
    assert shown(app)[:2] == ["best_seed0", "best_seed1"] and runs.model.headings[1].endswith("↓")
    runs.menus.change(best=3)
    path = tmp_path / "table.csv"
    app.answer_file_dialog(path)
    app.choose(runs.table_menu.menu(), "Save as CSV")
    app.until(path.exists)
    assert list(pd.read_csv(path)["last(score)"]) == [9, 9, 8]
    assert len(app.grid.charts["train/loss"].figure.layers) == 3


def test_alias_colour_reveal_and_hide_with_undo(app, runs, sweep, monkeypatch):
    def choose(text):
        menu = QMenu()
        runs.menus.fill_for_rows(runs.model.rows[:1], menu)
        app.choose(menu, text)

    opened = []
    monkeypatch.setattr(QInputDialog, "getText", lambda *_, **__: ("<b>baseline", True))
    monkeypatch.setattr(QColorDialog, "getColor", lambda *_: QColor("#123456"))
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url.toLocalFile()))
    for text in ("Alias", "Colour", "Reveal", "Copy Rows"):
        choose(text)
    layer = app.grid.charts["train/loss"].figure.layers[0]
    assert (layer.label, palette.colour(layer.slot, False), opened) == (
        "<b>baseline",
        "#123456",
        [f"{sweep.as_posix()}/base_seed0/"],
    )
    assert QApplication.clipboard().text().splitlines()[1].startswith("<b>baseline\t0.1\tsgd")
    runs.table.setFocus()
    runs.table.selectRow(0)
    app.keys("Del")
    assert len(runs.model.rows) == 5
    app.keys("Ctrl+Z")
    assert shown(app)[0] == "<b>baseline"
    app.keys("Ctrl+Shift+Z")
    assert shown(app)[0] == "base_seed1"


def test_brushing_selects_runs(app, runs, tmp_path):
    app.window.docks.bring_forward("hyperparameters")
    panel = app.panel("hyperparameters")
    app.until(lambda: len(panel.grid.charts) == 3)
    chart = panel.grid.charts[PARALLEL]
    assert [label for _, label in chart.figure.x.ticks] == ["lr (log)", "optimizer", "seed", "last(val/loss)"]
    app.drag(chart, app.at(chart, 0, 0.5), app.at(chart, 0, -0.03))
    assert shown(app) == ["best_seed0", "best_seed1", "fast_seed0", "fast_seed1"]
    app.workbench.views.end_step()
    app.drag(chart, app.at(chart, 2, 0.8), app.at(chart, 2, 1.03))
    assert shown(app) == ["best_seed1", "fast_seed1"] and not chart.view.is_zoomed
    app.keys("Ctrl+Z")
    assert len(shown(app)) == 4 and panel.clear.isVisible()
    scatter = panel.grid.charts["last(val/loss) against lr"]
    app.hover(scatter, app.at(scatter, 1, 1))
    assert panel.grid.readout.table[:3] == [["base_seed0", ""], ["last(val/loss)", "4"], ["lr", "0.1"]]
    app.drag(scatter, app.at(scatter, 0.9, 0.9), app.at(scatter, 1.1, 1.03))
    assert shown(app) == ["base_seed0", "base_seed1"]
    app.click(panel.clear)
    assert len(shown(app)) == 6
    path = tmp_path / "trials.csv"
    app.answer_file_dialog(path)
    panel.panel_actions()[PanelAction.SAVE_DATA]()
    app.until(path.exists)
    assert list(pd.read_csv(path).iloc[0]) == ["base_seed0", 0.1, "sgd", 0, 4]


def test_the_keyboard_selects_a_range_of_the_nearest_axis(app, runs):
    app.window.docks.bring_forward("hyperparameters")
    panel = app.panel("hyperparameters")
    app.until(lambda: panel.ranking)
    panel.grid.reveal(PARALLEL)
    app.settle()
    app.keys("P", "Home", "Space", *["Ctrl+Down"] * 6, "Space")
    assert shown(app) == ["best_seed0", "best_seed1", "fast_seed0", "fast_seed1"]
    app.keys("F")
    assert len(shown(app)) == 6


def test_the_hyperparameters_panel_lists_no_axes_while_out_of_view(app, runs):
    app.window.docks.bring_forward("hyperparameters")
    panel = app.panel("hyperparameters")
    app.until(panel.x_axis.count)
    app.window.docks.bring_forward("scalars")
    app.settle()
    assert panel.x_axis.count() == len(panel.sweep.offered) == 0


def test_dragging_a_title_onto_a_chart_combines_their_tags(app, runs, tmp_path):
    app.panel("scalars").controls.change(smoothing=0)
    drag_title(app, "val/loss", "train/loss", 0.3, 0.6)
    drag_title(app, "train/lr", "train/loss, val/loss", 0.9, 0.6)
    name = "train/loss, val/loss, train/lr"
    assert app.grid.keys[0] == name and "train/loss, val/loss" not in app.grid.keys
    chart = app.grid.charts[name]
    assert chart.frame.y.high > 13 and 0.1 <= chart.frame.right.high < 0.2
    app.hover(chart, QPointF(chart.frame.x.pixel(8), chart.frame.right.pixel(0.1)))
    assert app.workbench.linked.highlighted == app.workbench.selection.runs[0].key
    middle = (chart.frame.y.start + chart.frame.y.end) / 2
    level = chart.frame.right.value(middle)
    app.drag(chart, QPointF(200, middle), QPointF(200, chart.frame.y.end))
    assert chart.frame.right.low == pytest.approx(level)
    path = tmp_path / "data.csv"
    app.answer_file_dialog(path)
    app.panel("scalars").exports.save_data([name])
    app.until(path.exists)
    assert pd.read_csv(path).groupby("tag").size().to_dict() == dict.fromkeys(
        ("train/loss", "train/lr", "val/loss"), 66
    )


def test_charts_are_moved_and_resized(app, runs):
    drag_title(app, "train/lr", "train/loss", 0.5, 0.05)
    assert app.grid.section_of("train/lr")[1] == ["train/lr", "train/loss"]
    chart = app.grid.charts["train/lr"]
    size, corner = chart.size(), chart.rect().bottomRight() - QPoint(4, 4)
    app.drag(chart, corner, corner + QPoint(size.width(), size.height() // 2))
    assert chart.width() > 2 * size.width() and chart.height() == pytest.approx(1.5 * size.height(), abs=4)


def test_the_dialog_makes_a_chart_with_its_own_x(app, runs):
    app.keys("Ctrl+N")
    dialog = app.window.findChild(ChartDialog)
    items = {item.text(0): item for item in dialog.items}
    items["val/loss"].setCheckState(0, Qt.CheckState.Checked)
    items["train/lr"].setCheckState(1, Qt.CheckState.Checked)
    dialog.name.setText("tokens")
    dialog.x_axis.show_choice((XAxis.TAG, "tokens"))
    dialog.accept()
    app.settle()
    chart = app.grid.charts["tokens (2)"]
    assert (chart.figure.y.label, chart.figure.right.label, chart.frame.x.high) == ("val/loss", "train/lr", 8000)


def test_zoom_is_undone(app, runs):
    chart = app.grid.charts["train/loss"]
    app.drag(chart, app.at(chart, 2, 8), app.at(chart, 6, 8))
    app.keys("Ctrl+Z")
    assert chart.frame.x[:2] == (0, 10)
    app.keys("Ctrl+Shift+Z")
    assert chart.frame.x[:2] == pytest.approx((2, 6))


def test_the_palette_finds_actions_tags_and_runs(app, runs):
    def run(text):
        app.window.activateWindow()
        app.qtbot.waitUntil(app.window.isActiveWindow)
        app.keys("Ctrl+K")
        (dialog,) = [child for child in app.window.findChildren(CommandPalette) if child.isVisible()]
        app.qtbot.keyClicks(dialog.box, text)
        app.qtbot.keyClick(dialog.box, Qt.Key.Key_Return)
        app.settle()

    run("clip outl")
    assert app.panel("scalars").controls.options.clip_outliers
    runs.menus.change(sort="hparam:seed", descending=True)
    run("keep best 3")
    assert [entry.slot for entry in app.workbench.selection.shown] == [0, 1, 2]
    run("keep best all")
    run("hide all")
    runs.filter.setText("base")
    run("FAST 1")
    assert shown(app) == ["fast_seed1"]
    app.panel("scalars").controls.filter.setText("tokens")
    run("val/")
    assert app.grid.current.key == "val/loss"
