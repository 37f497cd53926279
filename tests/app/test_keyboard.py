"""Every panel works without a mouse, and tells a screen reader what its controls are."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QHeaderView,
    QLabel,
    QLineEdit,
    QMenu,
    QScrollBar,
    QTabBar,
    QTableView,
    QWidget,
)

from tbdesk.app.panels.registry import PANELS
from tbdesk.ui.charts.canvas import Canvas
from tbdesk.ui.charts.grid import ChartGrid
from tests.support import touring
from tests.support.places import DATA

SOURCES = (
    "torch_all",
    "printed/crashed",
    "layers",
    "hparams_sweep",
    "minddata/even",
    "jobs/unfinished",
    "jobs/memory",
    "tfdbg/full_tensor",
    "ranks/straggler",
    "before-after",
)
"""Together they open every panel. A new panel needs a source here."""
CONTROLS = (QAbstractButton, QAbstractItemView, QAbstractSlider, QAbstractSpinBox, QComboBox, QLineEdit, QTabBar)
COMPOUND_CONTROLS = (QAbstractItemView, QAbstractSpinBox, QComboBox, QLineEdit, QTabBar)
IN_THE_CHART_MENU = {"Chart menu", "Fit", "Back", "Listen", "Fold All", "Unfold All", "Select Range"}
"""The buttons on charts. They take no focus, and the chart's menu has their actions."""


def spoken_name(widget):
    return QAccessible.queryAccessibleInterface(widget).text(QAccessible.Text.Name)


def has_own_name(widget):
    """On Linux, Qt gives a combo box's current entry as its name, which does not say what is chosen."""
    name = widget.accessibleName() if isinstance(widget, QComboBox) else spoken_name(widget)
    return any(letter.isalpha() for letter in name)


def is_inside(widget, kinds):
    parent = widget.parentWidget()
    return parent is not None and (isinstance(parent, kinds) or is_inside(parent, kinds))


def controls_of(panel):
    def is_control(widget):
        if (
            isinstance(widget, (QScrollBar, QHeaderView, QLabel))
            or is_inside(widget, COMPOUND_CONTROLS)
            or widget.focusProxy()
        ):
            return False
        if is_inside(widget, Canvas):
            return isinstance(widget, CONTROLS) and spoken_name(widget) not in IN_THE_CHART_MENU
        return isinstance(widget, CONTROLS) or widget.focusPolicy() != Qt.FocusPolicy.NoFocus

    return [one for one in panel.findChildren(QWidget) if one.isVisible() and one.isEnabled() and is_control(one)]


def reached_with(app, key):
    """Presses the key until the focus has gone round."""
    reached = []
    while (focus := QApplication.focusWidget()) not in reached:
        assert focus, "nothing has the focus"
        reached.append(focus)
        app.qtbot.keySequence(focus, key)
    return reached


def shows_focus(app, control):
    app.window.setFocus()
    before = control.grab().toImage()
    control.setFocus(Qt.FocusReason.TabFocusReason)
    return control.grab().toImage() != before


def context_menu(app, widget):
    widget.setFocus(Qt.FocusReason.TabFocusReason)
    app.qtbot.keySequence(widget, "Shift+F10")
    return QApplication.activePopupWidget()


def entries_of(app, menu):
    if menu is None:
        return []
    texts = [action.text() for one in (menu, *menu.findChildren(QMenu)) for action in one.actions()]
    menu.close()
    QApplication.processEvents()
    app.window.activateWindow()  # Without a window manager, nothing gives the focus back.
    QApplication.processEvents()
    return texts


def faults_of(app, panel):
    if not panel.isAncestorOf(QApplication.focusWidget()):
        yield "it does not get the focus when it comes to the front"
    if not has_own_name(panel):
        yield "it has no name"
    forwards, backwards = reached_with(app, "Tab"), reached_with(app, "Shift+Tab")
    if all(map(panel.isAncestorOf, forwards)) or all(map(panel.isAncestorOf, backwards)):
        yield "Tab does not leave it"
    for control in controls_of(panel):
        label = f"{type(control).__name__} {spoken_name(control)!r}"
        if not has_own_name(control):
            yield f"{label} has no name"
        if control not in forwards or control not in backwards:
            yield f"Tab does not reach {label}"
        if isinstance(control, ChartGrid):
            yield from faults_of_grid(app, control)
        elif not shows_focus(app, control):
            yield f"{label} does not show that it has the focus"
        header = control.horizontalHeader() if isinstance(control, QTableView) else None
        is_sortable = header and header.sectionsClickable() and header.count()
        if is_sortable and not any(text.startswith("Sort by") for text in entries_of(app, context_menu(app, control))):
            yield f"{label} is sorted only with the mouse"


def faults_of_grid(app, grid):
    grid.setFocus()
    for _ in range(2):  # The first item may be a heading.
        if grid.target is None:
            app.qtbot.keyClick(grid, Qt.Key.Key_Down)
    if grid.target is None or grid.target not in grid.accessibleDescription():
        yield "the arrows do not go to a chart and name it"
    if not any("Save Picture" in text for text in entries_of(app, context_menu(app, grid))):
        yield "the keyboard does not open a chart's menu"


def test_every_panel_works_by_keyboard_and_has_names(start):
    app = start(size=(1100, 700))
    visited, faults = set(), []
    for source in SOURCES:
        touring.load(app.window, DATA / source)
        for dock in app.window.docks.available:
            if dock.kind in visited:
                continue
            visited.add(dock.kind)
            app.window.setFocus()
            app.window.docks.bring_forward(dock.kind.name)
            app.until(lambda dock=dock: all(grid.keys for grid in touring.in_view(dock.panel, ChartGrid)))
            faults += [f"{dock.kind.title}: {fault}" for fault in faults_of(app, dock.panel)]
            for bar in touring.in_view(dock.panel, QTabBar):
                for _ in range(1, bar.count()):
                    bar.setFocus()
                    app.keys("Right")
                    faults += [f"{dock.kind.title}: {fault}" for fault in faults_of(app, dock.panel)]
        app.window.close_sources()
        touring.wait_for(lambda: not app.workbench.snapshot.sources)
    assert not faults, "\n".join(faults)
    assert [kind.title for kind in PANELS if kind not in visited] == []


def test_the_next_panel_takes_the_focus_from_a_filter(app):
    app.drop(DATA / "layers")
    app.until(lambda: app.panel("layers"))
    app.window.docks.bring_forward("scalars")
    app.keys("Ctrl+F", "Ctrl+Tab")
    assert app.window.active_panel() is not app.panel("scalars")
    assert app.window.active_panel().isAncestorOf(QApplication.focusWidget())


def test_a_table_is_sorted_from_its_menu(app):
    app.drop(DATA / "ranks/straggler")
    app.until(lambda: app.panel("ranks") and app.panel("ranks").table.model().rowCount())
    table = app.panel("ranks").table
    heading = table.model().headerData(2, Qt.Orientation.Horizontal)
    app.choose(context_menu(app, table), f"Sort by {heading}")
    assert table.model().headerData(2, Qt.Orientation.Horizontal) == f"{heading} ↓"
