import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from PIL import Image
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QNativeGestureEvent, QPointingDevice
from PySide6.QtWidgets import QApplication, QMessageBox

from tbdesk.charts import picture
from tbdesk.model.charts import XAxis
from tbdesk.ui.charts.chart import Chart
from tbdesk.ui.charts.dialogs import LimitsDialog
from tbdesk.ui.charts.picture_dialog import PictureDialog
from tests.support import wire

CTRL, SHIFT = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier


@pytest.fixture
def chart(app, logs):
    app.drop(logs)
    return app.grid.charts["a/x"]


def ranges(chart):
    return pytest.approx((*chart.frame.x[:2], *chart.frame.y[:2]), abs=2)


def chart_menu(app, chart, text):
    chart.menu_requested.emit(QPoint())
    app.choose(QApplication.activePopupWidget(), text)


def test_hover_shows_logged_values_and_highlights_everywhere(app, chart):
    other = app.grid.charts["b/z"]
    before = other.grab().toImage()
    app.hover(chart, app.at(chart, 40, 135))
    assert [(row[0], row[2]) for row in app.grid.readout.table] == [
        ("Step 40", "Value"),
        ("run2", "240"),
        ("run1", "140"),
        ("run0", "40"),
    ]
    assert (app.workbench.linked.highlighted.endswith("run1"), other.group.cursor(other.key)) == (True, 40)
    assert other.grab().toImage() != before
    QApplication.sendEvent(chart, QEvent(QEvent.Type.Leave))
    assert (app.grid.readout.isVisible(), app.workbench.linked.highlighted, other.grab().toImage()) == (
        False,
        None,
        before,
    )


def test_box_zoom_pan_and_fit(app, chart):
    whole = ranges(chart)
    app.drag(chart, app.at(chart, 20, 200), app.at(chart, 60, 100))
    assert ranges(chart) == (20, 60, 100, 200)
    assert ranges(app.grid.charts["a/y"]).expected == whole
    app.drag(chart, app.at(chart, 50, 150), app.at(chart, 40, 160), modifiers=SHIFT)
    assert ranges(chart) == (30, 70, 90, 190)
    app.drag(chart, app.at(chart, 40, 150), app.at(chart, 50, 150), Qt.MouseButton.MiddleButton)
    assert ranges(chart) == (20, 60, 90, 190)
    app.double_click(chart, chart.rect().center())
    assert ranges(chart).expected == whole


def test_only_ctrl_wheel_and_pinch_zoom_and_they_keep_the_pointer_in_place(app, chart):
    place = app.at(chart, 80, 100)
    assert not app.wheel(chart, place, 3)
    assert not chart.view.is_zoomed
    app.wheel(chart, place, 2, CTRL)
    assert chart.frame.x[:2] == pytest.approx((80 - 80 / 1.96, 80 + 20 / 1.96), abs=0.01)
    kind, device = Qt.NativeGestureType.ZoomNativeGesture, QPointingDevice.primaryPointingDevice()
    pinch = QNativeGestureEvent(kind, device, 2, place, place, chart.mapToGlobal(place), 1.0, QPointF())
    QApplication.sendEvent(chart.viewport(), pinch)
    app.settle()
    assert chart.frame.x.high - chart.frame.x.low == pytest.approx(100 / 1.96 / 2, abs=0.01)
    app.hover(chart, place)
    app.keys("F")
    assert not chart.view.is_zoomed


def test_charts_work_with_the_keyboard_alone(app, chart):
    size = chart.size()
    app.keys("Down", "Down", "Right", "Return")
    assert list(app.grid.charts) == ["a/y"]
    big = app.grid.charts["a/y"]
    assert big.width() > 1.5 * size.width()
    app.keys("+")
    assert big.frame.x[:2] == pytest.approx((25, 75))
    app.keys("Right")
    assert big.frame.x.low > 25
    app.keys("Esc", "Up", "Space")
    assert list(app.grid.charts) == ["b/z"]
    app.keys("Ctrl+F")
    app.qtbot.keyClicks(QApplication.focusWidget(), "f")
    assert app.panel("scalars").controls.filter.text() == "f"


def test_linked_zoom(app, chart):
    app.drag(chart, app.at(chart, 20, 200), app.at(chart, 60, 200))
    app.choose(app.panel("scalars").controls.menu, "Link Zoom")
    other = app.grid.charts["b/z"]
    assert other.frame.x[:2] == pytest.approx((20, 60))
    app.double_click(other, other.rect().center())
    assert chart.frame.x[:2] == (0, 100)


def test_new_data_never_moves_a_zoomed_view(app, chart, logs):
    app.wheel(chart, app.at(chart, 100, 100), 2, CTRL)
    before, other = chart.frame[:2], app.grid.charts["a/y"]
    new_points = wire.scalar(100, 9000, "a/x") + wire.scalar(500, 0, "a/x") + wire.scalar(500, 0, "a/y")
    wire.append(next(logs.glob("run0/*")), new_points)
    app.until(lambda: other.frame.x.high == 500)
    assert (chart.frame[:2], chart.figure.layers[0].size) == (before, 103)
    assert app.workbench.snapshot.live == {str(logs / "run0")}


def test_x_axis_smoothing_and_log_y_controls(app, chart):
    controls = app.panel("scalars").controls
    app.drag(chart, app.at(chart, 20, 200), app.at(chart, 60, 200))
    controls.x_axis.activated.emit(controls.x_axis.findText("Clock time"))
    controls.slider.setValue(0)
    app.click(controls.log_y)
    assert chart.frame.x[:2] == (wire.START, wire.START + 100)
    assert (chart.frame.y.log, chart.figure.notes, chart.figure.captions) == (True, ("1 value ≤ 0 not shown",), ())
    chart_menu(app, chart, "Log Y")
    assert (chart.frame.y.log, app.grid.charts["a/y"].frame.y.log) == (False, True)


def test_typed_limits(app, chart, monkeypatch):
    def type_limits(dialog):
        dialog.boxes["x"][1].setText("1k")
        for low, message in (("low", "not a valid limit"), ("900", "below"), ("-50", "below")):
            dialog.boxes["y"][0].setText(low)
            dialog.boxes["y"][1].setText("150")
            dialog.accept()
            assert message in dialog.error.text()
        return dialog.result()

    monkeypatch.setattr(LimitsDialog, "exec", type_limits)
    chart_menu(app, chart, "Axis Limits")
    assert ranges(chart) == (0, 1000, -50, 150)


def test_only_charts_in_view_are_built(app, tmp_path):
    wire.write(tmp_path, b"".join(wire.scalar(0, tag=f"g{n // 10}/t{n}") for n in range(3000)))
    app.drop(tmp_path)
    for key in ("End", "PgUp", "Home", "End"):
        app.keys(key)
    assert app.grid.charts["g299/t2999"].figure.title == "g299/t2999"
    assert len(app.grid.findChildren(Chart)) <= 15
    app.panel("scalars").controls.filter.setText("t123$")
    assert list(app.grid.charts) == ["g12/t123"]


def test_a_saved_chart_keeps_its_zoom_even_on_clock_time(app, chart, tmp_path):
    app.panel("scalars").controls.change(x=XAxis.WALL)
    app.settle()
    app.drag(chart, app.at(chart, wire.START + 40, 150), app.at(chart, wire.START + 45, 130))
    svg = tmp_path / "one.svg"
    proposed = app.answer_file_dialog(svg)
    app.keys("Ctrl+S")
    app.until(svg.exists)
    assert Path(proposed[0]).name == "a_x.png"
    root = ElementTree.parse(svg)
    assert "a/y" not in [text.text for text in root.findall(".//{*}text")]
    (line,) = [
        path
        for group in root.findall(".//{*}g[@stroke='#e69f00'][@stroke-opacity='1']")
        for path in group.findall("{*}path")
    ]
    xs = [float(x) for x in re.findall(r"[ML](-?[\d.e+]+),", line.get("d"))]
    assert 5 <= len(set(map(round, xs))) <= 7
    assert 0 < min(xs) < 100 < 600 < max(xs) < 640


def test_saving_the_sheet_of_what_matches_the_filter(app, chart, tmp_path):
    controls = app.panel("scalars").controls
    controls.filter.setText("a/")
    app.answer_file_dialog(tmp_path / "lr-0.1")
    app.click(controls.save)
    app.until(lambda: app.window.status.message.text() == f"Saved {tmp_path / 'lr-0.1.png'}")
    assert Image.open(tmp_path / "lr-0.1.png").width == 2 * 440 * 300 // 96


def test_saving_with_options(app, chart, tmp_path, monkeypatch):
    def choose(dialog):
        dialog.unit.activated.emit(1)
        dialog.dark.setChecked(True)
        return 1

    monkeypatch.setattr(PictureDialog, "exec", choose)
    png = tmp_path / "a.png"
    app.answer_file_dialog(png)
    app.keys("Ctrl+Shift+S")
    app.until(png.exists)
    assert (Image.open(png).size, max(Image.open(png).getpixel((0, 0))) < 60) == ((2000, 1300), True)


def test_the_preview_follows_the_options(app, chart):
    panel = app.panel("scalars")
    dialog = PictureDialog(panel, picture.PictureOptions(), ["a/x"], ["a/x"], panel.contents)
    dialog.preset.activated.emit(1)
    app.until(lambda: dialog.size_label.text() == "1,950 × 1,380 pixels, 3.25 × 2.30 inches")
    assert dialog.options == picture.PRESETS["column"]
    before = dialog.preview.pixmap().toImage()
    dialog.y_label.text.setText("Loss")
    app.until(lambda: dialog.preview.pixmap().toImage() != before)
    dialog.dpi.setValue(100)
    dialog.points.setValue(40)
    app.until(lambda: dialog.size_label.text().startswith("325 × 230 pixels, 3.25 × 2.30 inches; text shrinks"))
    assert dialog.preset.currentIndex() == -1
    reopened = PictureDialog(panel, picture.PRESETS["page"], ["a/x"], ["a/x"], panel.contents)
    assert reopened.preset.currentText() == "Paper, full width"


def test_copying_and_saving_data(app, chart, tmp_path):
    QApplication.clipboard().clear()
    app.hover(chart, chart.rect().center())
    app.keys("Ctrl+C")
    app.until(lambda: QApplication.clipboard().image().width() == 2000)
    QApplication.clipboard().clear()
    table = tmp_path / "a.csv"
    app.answer_file_dialog(table)
    chart_menu(app, chart, "Export Data")
    app.until(table.exists)
    assert [line.split(",")[1] for line in table.read_text().splitlines()[1:]] == ["a/x"] * 303


def test_a_failed_save_shows_a_message(app, chart, tmp_path):
    app.answer_file_dialog(tmp_path / "missing" / "a.png")
    app.keys("Ctrl+S")
    app.until(lambda: app.window.findChild(QMessageBox))
    assert "could not be saved: No such file" in app.window.findChild(QMessageBox).text()
