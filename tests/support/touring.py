"""Visits every panel and way to save in a window. This does not import pytest, so child processes can use it."""

import time
from contextlib import contextmanager
from unittest import mock

from PySide6.QtCore import QEvent, QObject, QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QAbstractItemView, QApplication, QFileDialog, QMessageBox, QWidget

from tbdesk.app.panels.registry import PANELS
from tbdesk.ui.charts.canvas import Canvas
from tbdesk.ui.charts.chart import Chart
from tbdesk.ui.panels.panel import PanelAction
from tbdesk.ui.worker_name import WORKER_NAME

TIMEOUT_SECONDS = 120
_MOVE, _NO_BUTTON, _PLAIN = QEvent.Type.MouseMove, Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier


def wait_for(condition):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    QApplication.processEvents()
    while not condition():
        assert time.monotonic() < deadline, "timed out waiting for the window"
        time.sleep(0.001)
        QApplication.processEvents()


def workers_of(window):
    workers = window.findChildren(QObject, WORKER_NAME)
    assert workers
    return workers


def settle(window):
    """Waits until everything is drawn and saved."""
    for _ in range(2):
        workers = workers_of(window)
        done = []
        window.workbench.tasks.run(bool, done.append, done.append)
        wait_for(lambda workers=workers, done=done: done and all(worker.idle for worker in workers))


def load(window, path):
    def is_ready():
        snapshot = window.workbench.snapshot
        window.docks.update()
        offered = {dock.kind for dock in window.docks.available}
        is_loaded = len(snapshot.sources) == len(window.workspaces.sources) and not snapshot.loading
        return is_loaded and offered == {kind for kind in PANELS if kind.has_data(snapshot)}

    window.open([str(path)])
    wait_for(is_ready)
    settle(window)


def each_panel(window):
    """Yields each panel's name and widget, once the panel is in front and drawn."""
    for dock in window.docks.available:
        window.docks.bring_forward(dock.kind.name)
        settle(window)
        yield dock.kind.name, dock.panel


def surface_of(widget):
    """Returns the widget that is painted and gets the mouse events. For a chart, that is its viewport."""
    return widget.viewport() if isinstance(widget, Canvas) else widget


def in_view(parent, kind):
    return [widget for widget in parent.findChildren(kind) if not surface_of(widget).visibleRegion().isEmpty()]


def cells(view, limit=40):
    """Returns the cells in the first `limit` rows and columns, and those of their children."""

    def below(parent):
        for row in range(min(model.rowCount(parent), limit)):
            first = model.index(row, 0, parent)
            yield first
            others = (model.index(row, column, parent) for column in range(1, limit))
            yield from (cell for cell in others if cell.isValid())
            if view.inherits("QTreeView"):
                yield from below(first)

    model = view.model()
    return below(view.rootIndex()) if model else iter(())


def point_at(window, panel):
    """Hovers over the panel's charts, reads the tooltips of its tables, and selects a row in each table."""
    for chart in in_view(panel, Chart)[:4]:
        for place in (QPointF(chart.rect().center()), QPointF(chart.width() * 0.3, chart.height() * 0.7)):
            QApplication.sendEvent(chart.viewport(), QMouseEvent(_MOVE, place, place, _NO_BUTTON, _NO_BUTTON, _PLAIN))
            QApplication.processEvents()
        QApplication.sendEvent(chart, QEvent(QEvent.Type.Leave))
    for view in in_view(panel, QAbstractItemView):
        for cell in cells(view, 12):
            cell.data(Qt.ItemDataRole.ToolTipRole)
        cell = view.indexAt(QPoint(30, 40))
        if not view.inherits("QHeaderView") and cell.isValid():
            view.setCurrentIndex(cell)
            settle(window)


@contextmanager
def answering(choose):
    """`choose` gets the path that a file dialog proposes, and returns the one to save to."""
    real = QFileDialog.selectedFiles
    with (
        mock.patch.object(QFileDialog, "exec", lambda dialog: 1),
        mock.patch.object(QFileDialog, "selectedFiles", lambda dialog: [str(choose(real(dialog)[0]))]),
    ):
        yield


def save(window, action, path):
    with answering(lambda proposed: path):
        action()
    settle(window)


def ways_to_save(panel):
    """Returns the panel's save actions, each with the suffixes that it accepts."""
    suffixes = {PanelAction.SAVE_ALL: (".svg", ".png", ".pdf"), PanelAction.SAVE_DATA: (".csv", ".json", ".parquet")}
    return [(action, suffixes[kind]) for kind, action in panel.panel_actions().items() if kind in suffixes]


def messages(window):
    """Closes the visible message boxes, and returns their texts."""
    boxes = [box for box in window.findChildren(QMessageBox) if box.isVisible()]
    texts = [box.text() for box in boxes]
    for box in boxes:
        box.close()
    return texts


@contextmanager
def answering_questions(answer):
    """Presses the button `answer`, such as "Discard", whenever a question offers it. Yields the questions' texts."""

    def press():
        box = QApplication.activeModalWidget()
        if isinstance(box, QMessageBox) and (button := box.button(QMessageBox.StandardButton[answer])):
            questions.append(box.text())
            button.click()

    questions = []
    timer = QTimer(interval=5)
    timer.timeout.connect(press)
    timer.start()
    try:
        yield questions
    finally:
        timer.stop()


def close(window):
    """Closes the window, and discards any unsaved changes without a question."""
    window.workspaces.file.ignore_all_changes()
    QWidget.close(window)  # The random user replaces the window's own method.
