"""Seeded random use while sources come and go. pytest-qt fails the test on any exception in a slot or a paint."""

import random

import pytest
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QSlider, QTableView, QWidget

from tbdesk.ui.charts.chart import Chart
from tbdesk.ui.panels.profile.pipeline import OpTree
from tests.support.places import DATA

SOURCES = [
    "resume",
    "dtypes",
    "degenerate",
    "tf2_summary",
    "torch_all",
    "hparams_sweep",
    "minddata/even",
    "minddata/slow-first-of-concat",
    "settings",
    "jobs",
    "jobs/unfinished",
    "jobs/sacct/parsable2.txt",
    "jobs/gpu",
    "tfdbg",
    "tfdbg/full_tensor",
]
KEYS = [
    "F",
    "Esc",
    "Up",
    "Down",
    "Left",
    "Right",
    "+",
    "-",
    "Shift+Left",
    "Tab",
    "End",
    "F5",
    "Ctrl+0",
    "F3",
    "Ctrl+G",
    "Ctrl+Z",
    "Ctrl+Shift+Z",
]
MODAL = ("More", "Save", "Open", "Try", "Copy", "Policies", "Answer", "Table", "Group", "Axes", "Listen")


@pytest.mark.parametrize("seed", [0, 3])
def test_random_use(app, monkeypatch, seed):
    rng, window = random.Random(seed), app.window
    monkeypatch.setattr(app, "settle", QApplication.processEvents)  # So that actions land on half-drawn charts.

    def some(*kinds):
        found = [
            one for one in window.findChildren(QWidget) if isinstance(one, kinds) and not one.visibleRegion().isEmpty()
        ]
        return rng.sample(found, min(1, len(found)))

    def place(widget):
        return QPoint(rng.randrange(widget.width() + 1), rng.randrange(widget.height() + 1))

    def use_controls():
        for control in some(QAbstractButton, QComboBox, QSlider):
            if isinstance(control, QComboBox) and control.count():
                control.setCurrentIndex(index := rng.randrange(control.count()))
                control.activated.emit(index)
            elif isinstance(control, QSlider):
                control.setValue(rng.randrange(31))
            elif isinstance(control, QAbstractButton) and control.text() and not control.text().startswith(MODAL):
                control.click()

    def use_pointer():
        for widget in some(Chart, OpTree, QTableView):
            widget = widget.viewport() if isinstance(widget, QTableView) else widget
            modifier = rng.choice([Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ShiftModifier])
            app.hover(widget, place(widget))
            app.wheel(widget, place(widget), rng.randint(-30, 30), Qt.KeyboardModifier.ControlModifier)
            app.drag(widget, place(widget), place(widget), modifiers=modifier)
            QApplication.sendEvent(widget, QEvent(QEvent.Type.Leave if rng.random() < 0.5 else QEvent.Type.None_))

    def use_options():
        if scalars := app.panel("scalars"):
            scalars.controls.change(**{rng.choice(["log_x", "clip_outliers", "show_superseded"]): rng.random() < 0.5})
            scalars.group.set_linked(rng.random() < 0.5)

    def use_docks():
        for dock in rng.sample(window.docks.available, min(1, len(window.docks.available))):
            forward = [lambda dock=dock: window.docks.bring_forward(dock.kind.name)] * 5
            rng.choice([*forward, dock.close, lambda dock=dock: dock.setFloating(not dock.isFloating())])()

    actions = [
        lambda: window.open([str(DATA / rng.choice(SOURCES))]),
        lambda: window.workspaces.close([str(DATA / rng.choice(SOURCES))]),
        lambda: window.resize(rng.randint(600, 1500), rng.randint(400, 900)),
        lambda: app.keys(rng.choice(KEYS)),
        *[use_controls, use_pointer] * 3,
        *[use_options, use_docks] * 2,
    ]
    drawn = 0
    for _ in range(500):
        rng.choice(actions)()
        app.qtbot.wait(rng.choice([0, 1, 5]))
        drawn += any(chart.figure for chart in some(Chart))
    assert drawn > 50
