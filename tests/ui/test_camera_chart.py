"""The gestures of a chart that has a camera."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from tbdesk.charts.camera import SceneBounds, SceneSpace
from tbdesk.charts.figure import Pick
from tbdesk.ui.charts.camera_chart import CameraChart
from tbdesk.ui.charts.placeholder import scene_figure
from tests.support.mouse import Mouse
from tests.support.window import LEFT, PLAIN

CORNERS = np.array([[-1.0, -2, 0], [3, 2, 0]])
MIDDLE = QPoint(150, 130)


class EmptyScene:
    def __init__(self, space):
        self.bounds = SceneBounds.around(CORNERS, space)

    def paint(self, painter, area, view, paint_style):
        yield


def pixels(chart):
    return chart.projection.to_pixels(CORNERS)[:2].T


def test_the_gestures_of_flat_and_solid_scenes(app, logs):
    app.drop(logs)
    grid, scene = app.grid, EmptyScene(SceneSpace.PLANE)

    def make(view):
        yield
        return scene_figure("a/x", scene)

    grid.chart_class = CameraChart
    grid.charts["a/x"].hide()
    old, chart = grid.charts["a/x"], grid._new_chart()
    grid.charts["a/x"] = chart
    chart.bind("a/x", make)
    chart.setGeometry(old.geometry())
    chart.show()
    app.settle()
    mouse, fitted = Mouse(app, chart), pixels(chart)
    assert fitted[1, 0] > fitted[0, 0] and fitted[1, 1] < fitted[0, 1]

    chart.pick = lambda place: Pick("", "Here", [])
    mouse.move(MIDDLE)
    assert grid.readout.isVisible() and grid.target == "a/x"
    chart.pan(30, -10)
    assert pixels(chart) == pytest.approx(fitted + np.array([30, -10]))
    QTest.mouseDClick(mouse.handle, LEFT, PLAIN, mouse.in_window(MIDDLE))
    assert pixels(chart) == pytest.approx(fitted)
    mouse.wheel(MIDDLE, 1, Qt.KeyboardModifier.ControlModifier)
    assert pixels(chart) == pytest.approx((fitted - MIDDLE.toTuple()) * 1.4 + MIDDLE.toTuple())
    app.keys("F")
    chosen = chart.projection.to_scene(175, 155)
    mouse.drag(MIDDLE, MIDDLE + QPoint(50, 50))
    assert chart.view.camera.centre == pytest.approx(chosen)

    scene = EmptyScene(SceneSpace.SOLID)
    app.keys("F")
    mouse.drag(MIDDLE, MIDDLE + QPoint(50, 25))
    assert (chart.view.camera.azimuth, chart.view.camera.elevation, chart.view.is_zoomed) == (10, 30, False)
    app.keys("Ctrl+Left")
    assert chart.view.camera.azimuth == 25
    app.keys("F")
    assert chart.view.camera is None
