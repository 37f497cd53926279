"""A chart as a pyqtgraph view. Events are sent to the window, so Qt decides which widget gets them."""

import weakref

import pyqtgraph
import pytest
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QAccessible, QColor, QContextMenuEvent, QHelpEvent
from PySide6.QtWidgets import QApplication, QGraphicsRectItem, QPushButton, QToolTip

from tbdesk.ui.charts.canvas import Canvas
from tests.support import wire
from tests.support.mouse import Mouse

CTRL = Qt.KeyboardModifier.ControlModifier
INSIDE, OUTSIDE = QPoint(150, 130), QPoint(240, 130)  # Points on the plot, inside and outside the ViewBox.


@pytest.fixture
def chart(app, tmp_path):
    """The first chart of a page that is long enough to scroll. Its title is too long to show whole."""
    tags = ["a/" + "long" * 30, *(f"a/tag{n}" for n in range(40))]
    wire.write(tmp_path / "run", b"".join(wire.scalar(step, step, tag) for step in range(101) for tag in tags))
    app.drop(tmp_path / "run")
    return app.grid.charts[tags[0]]


@pytest.fixture
def mouse(app, chart):
    return Mouse(app, chart)


def add_view_box(canvas):
    """One unit of its range is one pixel."""
    box = pyqtgraph.ViewBox(enableMenu=False)
    canvas.scene().addItem(box)
    box.setGeometry(100, 80, 100, 100)
    box.setRange(xRange=(0, 100), yRange=(0, 100), padding=0)
    return box


def square(x, y, side, colour):
    item = QGraphicsRectItem(x, y, side, side)
    item.setBrush(QColor(colour))
    item.setPen(Qt.PenStyle.NoPen)
    return item


def on_screen(app, widget):
    """Unlike `widget.grab()`, this does not repaint, so it shows a missing update."""
    app.settle()
    corner = widget.mapTo(app.window, QPoint())
    return app.window.screen().grabWindow(app.window.winId()).toImage().copy(widget.rect().translated(corner))


def test_items_are_painted_above_the_picture_in_pixel_coordinates(app, chart):
    before = on_screen(app, chart)
    chart.scene().addItem(item := square(100, 80, 50, "red"))
    expected = before.copy()
    for x in range(100, 150):
        for y in range(80, 130):
            expected.setPixelColor(x, y, QColor("red"))
    assert on_screen(app, chart) == expected != before
    chart.scene().removeItem(item)
    assert on_screen(app, chart) == before


def test_a_view_box_is_painted_and_gets_drags_and_the_wheel(app, chart, mouse):
    box = add_view_box(chart)
    box.addItem(square(45, 45, 10, "red"))
    assert on_screen(app, chart).pixelColor(INSIDE) == QColor("red")
    mouse.drag(INSIDE, INSIDE + QPoint(30, 0))
    assert box.viewRange()[0] == pytest.approx([-30, 70], abs=1)
    assert on_screen(app, chart).pixelColor(INSIDE + QPoint(30, 0)) == QColor("red")
    assert on_screen(app, chart).pixelColor(INSIDE) != QColor("red")
    mouse.wheel(INSIDE, -1)
    assert box.viewRect().width() > 110
    assert (chart.view.is_zoomed, app.grid.verticalScrollBar().value()) == (False, 0)
    assert (app.grid.current.key, QApplication.focusWidget()) == (chart.key, app.grid)


def test_a_view_box_can_fill_a_plain_canvas(app, chart):
    canvas, box = Canvas(chart.group, app.grid), pyqtgraph.ViewBox(enableMenu=False)
    canvas.setCentralItem(box)
    canvas.setGeometry(0, 0, 400, 200)
    canvas.show()
    box.setRange(xRange=(0, 400), yRange=(0, 200), padding=0)
    mouse = Mouse(app, canvas)
    mouse.drag(INSIDE, OUTSIDE)
    assert box.viewRange()[0] == pytest.approx([-90, 310], abs=1)
    mouse.wheel(INSIDE, 1)
    assert box.viewRect().width() < 360


def test_a_drag_stays_with_the_view_box_or_the_chart_that_it_began_on(app, chart, mouse):
    box = add_view_box(chart)
    mouse.move(OUTSIDE)
    assert app.grid.readout.isVisible()
    mouse.move(INSIDE)
    assert not app.grid.readout.isVisible()
    mouse.drag(INSIDE, OUTSIDE)
    assert (box.viewRange()[0], chart.view.is_zoomed) == (pytest.approx([-90, 10], abs=1), False)
    mouse.drag(OUTSIDE, INSIDE)
    assert (box.viewRange()[0], chart.view.is_zoomed) == (pytest.approx([-90, 10], abs=1), True)


def test_an_item_that_handles_no_drags_leaves_the_mouse_to_the_chart(chart, mouse):
    chart.scene().addItem(square(100, 80, 100, "red"))
    mouse.drag(INSIDE, OUTSIDE)
    assert chart.view.is_zoomed


def test_the_wheel_scrolls_the_page_and_zooms_only_with_ctrl(app, chart, mouse):
    add_view_box(chart)
    mouse.wheel(OUTSIDE, 1, CTRL)
    assert (chart.view.is_zoomed, app.grid.verticalScrollBar().value()) == (True, 0)
    mouse.wheel(OUTSIDE, -1)
    assert app.grid.verticalScrollBar().value() > 0


def test_hovering_and_leaving_update_the_screen(app, chart, mouse):
    other = app.grid.charts["a/tag0"]
    mouse.move(QPoint(50, -10))
    before = on_screen(app, chart), on_screen(app, other)
    mouse.move(QPoint(50, 10))
    assert chart.viewport().cursor().shape() == Qt.CursorShape.OpenHandCursor
    mouse.move(INSIDE)
    assert chart.viewport().cursor().shape() == Qt.CursorShape.ArrowCursor
    assert on_screen(app, chart) != before[0] and on_screen(app, other) != before[1]
    mouse.move(QPoint(50, -10))
    assert (on_screen(app, chart), on_screen(app, other)) == before


def test_the_grid_keeps_the_focus_and_gets_the_keys(app, chart, mouse):
    mouse.drag(INSIDE, INSIDE)
    assert QApplication.focusWidget() is app.grid
    app.keys("Right")
    assert app.grid.current.key == "a/tag0"
    app.keys("Tab")
    assert not app.grid.isAncestorOf(QApplication.focusWidget())


def test_a_chart_is_resized_by_its_corner(app, chart, mouse):
    key, size, corner = chart.key, chart.size(), chart.rect().bottomRight() - QPoint(5, 5)
    mouse.drag(corner, corner + QPoint(size.width(), 0))
    assert app.grid.charts[key].width() > 2 * size.width()


def test_a_folder_dropped_on_a_chart_opens(app, chart, logs):
    add_view_box(chart)
    app.drop(logs, on=chart)
    assert len(app.workbench.snapshot.sources) == 2


def test_the_tooltip_and_the_menu(app, chart):
    add_view_box(chart)
    QApplication.sendEvent(chart.viewport(), QHelpEvent(QEvent.Type.ToolTip, QPoint(40, 10), QPoint()))
    assert "longlong" in QToolTip.text()
    QToolTip.hideText()
    for place in (INSIDE, OUTSIDE):
        event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, place, chart.mapToGlobal(place))
        QApplication.sendEvent(chart.viewport(), event)
        app.choose(QApplication.activePopupWidget(), "Fit Everything")


def test_screen_readers_find_the_chart_and_its_buttons(chart):
    def names(element):
        yield element.text(QAccessible.Text.Name)
        for index in range(element.childCount()):
            yield from names(element.child(index))

    chart.buttons = [QPushButton("Listen", chart)]
    chart.arrange()
    assert {f"Chart of {chart.key}", "Chart menu", "Listen"} <= set(names(QAccessible.queryAccessibleInterface(chart)))


def test_a_deleted_canvas_is_freed(app, chart):
    canvas = Canvas(chart.group, app.grid)
    add_view_box(canvas)
    canvas.show()
    app.settle()
    reference = weakref.ref(canvas)
    canvas.deleteLater()
    del canvas
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert reference() is None
