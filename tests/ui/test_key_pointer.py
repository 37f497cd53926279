"""The pointer that the keyboard moves does what the mouse does, in each kind of chart."""

import pytest
from PySide6.QtGui import QAccessible
from PySide6.QtWidgets import QApplication

from tbdesk.features.sweeps.figures import PARALLEL
from tests.support.embeddings import write_with_tensorboardx
from tests.support.places import DATA


def point_in(app, name, key=None):
    """Shows the pointer in a panel's chart, by default in its first. Returns the chart."""
    app.until(lambda: app.panel(name))
    app.window.docks.bring_forward(name)
    grid = app.panel(name).grid
    app.until(lambda: grid.charts and all(chart.figure for chart in grid.charts.values()))
    grid.setFocus()
    if key:
        grid.reveal(key)
    app.keys("P")
    (chart,) = [chart for chart in grid.charts.values() if chart.key_pointer.place is not None]
    return chart


def spoken_after(app, chart, *keys):
    app.keys(*keys)
    return QAccessible.queryAccessibleInterface(chart).text(QAccessible.Text.Description)


def test_lines_are_read_point_by_point_and_zoomed(app, logs, monkeypatch):
    announced = []
    monkeypatch.setattr(QAccessible, "updateAccessibility", lambda event: announced.append(event.message()))
    app.drop(logs)
    chart = point_in(app, "scalars")
    assert chart.key == "a/x" and announced[-1].startswith("Step 50. run1, ") and "Space drags" in announced[-1]
    text = spoken_after(app, chart, "Right", "Right", "Left", "Up")
    assert text == announced[-1] and text.startswith("Step 51. run2, ")
    assert all(f"Value {value}." in text for value in (251, 151, 51))
    assert app.grid.readout.isVisible() and app.workbench.linked.highlighted.endswith("run2")
    assert spoken_after(app, chart, "Up", "Down", "Down", "Down").startswith("Step 51. run0, ")
    assert spoken_after(app, chart, "Home", "Left").startswith("Step 0. ")

    app.keys("Space", "Ctrl+Right", "Esc")
    assert (chart.box, chart.view.is_zoomed) == (None, False) and chart.key_pointer.place is not None
    app.keys("Space", "Ctrl+Right", "Ctrl+Right", "Space")
    assert chart.frame.x[:2] == pytest.approx((10, 30), abs=1)

    app.keys("Esc")
    assert chart.key_pointer.place is None and not app.grid.readout.isVisible()
    app.keys("Right", "P")
    other = app.grid.charts["a/y"]
    assert other.key_pointer.place is not None
    app.keys("Tab")
    assert other.key_pointer.place is None


def test_the_menu_opens_at_the_pointer_and_the_mouse_takes_over(app, logs):
    app.drop(logs)
    chart = point_in(app, "scalars")
    app.keys("Right", "Shift+F10")
    assert chart.menu_point[1] == 51
    app.choose(QApplication.activePopupWidget(), "Point with the Keyboard")
    assert chart.key_pointer.place is not None
    app.hover(chart, app.at(chart, 10, 10))
    assert chart.key_pointer.place is None and app.grid.readout.table[0][0] == "Step 10"


def test_a_cell_of_layers_is_read_and_opened(app):
    app.drop(DATA / "layers")
    chart = point_in(app, "layers")
    names = [spoken_after(app, chart, key).split(". ")[0] for key in ("Down", "Down", "Up")]
    assert names[0] == names[2] != names[1]
    app.keys("Return")
    assert app.window.docks.front == "scalars"


def test_an_axis_of_hyperparameters_is_brushed(app):
    app.drop(DATA / "hparams_sweep")
    chart = point_in(app, "hyperparameters", PARALLEL)
    before = len(app.workbench.selection.shown)
    app.keys("Home", "Space", "Ctrl+Right", "Ctrl+Right", *["Ctrl+Down"] * 6, "Space")
    assert 0 < len(app.workbench.selection.shown) < before and not chart.view.is_zoomed


def test_points_of_an_embedding_are_lassoed_and_chosen(app, tmp_path):
    app.drop(write_with_tensorboardx(tmp_path / "run", 60))
    chart, panel = point_in(app, "embeddings"), app.panel("embeddings")
    places = chart.projection.to_pixels(panel.scene.cloud.source.projection.layout.coordinates)
    left_half = (places[0] < chart.key_pointer.place.x()).nonzero()[0].tolist()
    app.keys("Space", "Home", "Ctrl+Up", "Esc")
    assert panel.lassoed is None
    app.keys(*["Ctrl+Right"] * 5, *["Ctrl+Up"] * 4, "Space", "Home", *["Ctrl+Down"] * 10, *["Ctrl+Right"] * 5, "Space")
    app.until(lambda: panel.scene.cloud.marking)
    assert panel.lassoed.tolist() == left_half and 0 < len(left_half) < 60
    assert panel.points.heading.accessibleDescription() == f"{len(left_half)} points in the lasso"

    while "class" not in spoken_after(app, chart, "End", "Ctrl+Up", "Left"):
        assert chart.key_pointer.place.y() > chart.pointer_area.top()
    text = spoken_after(app, chart, "Return")
    app.until(lambda: panel.scene.cloud.focus is not None)
    assert text.endswith(f"Point {panel.scene.cloud.focus}.")


def test_histograms_and_pixels_are_read(app):
    app.drop(DATA / "torch_all")
    for name, fact in (("histograms", "Bucket"), ("images", "x "), ("pr-curves", "Precision")):
        chart = point_in(app, name)
        texts = {spoken_after(app, chart, key) for key in ("Down", "Up", "Up", "Right", "Right")}
        assert len([text for text in texts if fact in text]) > 1, texts
