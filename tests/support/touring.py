"""Goes through all that a window offers for its logs. It needs no pytest, so that a child process can use it."""

import time
from contextlib import contextmanager
from unittest import mock

from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QAbstractItemView, QApplication, QFileDialog, QMessageBox

from tbdesk.app.panels.registry import PANELS
from tbdesk.features.media.ui.content.fetcher import MediaFetcher
from tbdesk.ui.charts.canvas import Canvas
from tbdesk.ui.charts.chart import Chart
from tbdesk.ui.charts.scheduler import PaintScheduler
from tbdesk.ui.gui_steps import GuiStepQueue
from tbdesk.ui.latest_task import LatestTaskRunner
from tbdesk.ui.panels.panel import PanelAction

PATIENCE = 120
_MOVE, _NO_BUTTON, _PLAIN = QEvent.Type.MouseMove, Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    QApplication.processEvents()
    while not condition():
        assert time.monotonic() < deadline, "the window never got there"
        time.sleep(0.001)
        QApplication.processEvents()


def settle(window):
    """Until all is drawn and saved."""
    for _ in range(2):
        workers, done = (
            [
                one
                for kind in (GuiStepQueue, PaintScheduler, LatestTaskRunner, MediaFetcher)
                for one in window.findChildren(kind)
            ],
            [],
        )
        window.bench.tasks.run(bool, done.append, done.append)
        wait_for(lambda workers=workers, done=done: done and all(one.idle for one in workers))


def load(window, path):
    def is_there():
        snapshot = window.bench.snapshot
        window.docks.update()
        offered = {dock.kind for dock in window.docks.available}
        is_loaded = len(snapshot.sources) == len(window.workspaces.sources) and not snapshot.loading
        return is_loaded and offered == {kind for kind in PANELS if kind.has_data(snapshot)}

    window.open([str(path)])
    wait_for(is_there)
    settle(window)


def each_panel(window):
    """Yields its name and itself, once it is in front and drawn."""
    for dock in window.docks.available:
        window.docks.bring_forward(dock.kind.name)
        settle(window)
        yield dock.kind.name, dock.panel


def surface_of(widget):
    """Returns the widget that is painted and gets the mouse events. For a chart, that is its viewport."""
    return widget.viewport() if isinstance(widget, Canvas) else widget


def in_view(holder, kind):
    return [one for one in holder.findChildren(kind) if not surface_of(one).visibleRegion().isEmpty()]


def cells(view, most=40):
    """The first of them, with their children."""

    def below(parent):
        for row in range(min(model.rowCount(parent), most)):
            yield (first := model.index(row, 0, parent))
            yield from (one for column in range(1, most) if (one := model.index(row, column, parent)).isValid())
            yield from below(first) if view.inherits("QTreeView") else ()

    return below(view.rootIndex()) if (model := view.model()) else iter(())


def point_at(window, panel):
    """At the charts, and at the rows of its tables, which are selected too."""
    for chart in in_view(panel, Chart)[:4]:
        for place in (QPointF(chart.rect().center()), QPointF(chart.width() * 0.3, chart.height() * 0.7)):
            QApplication.sendEvent(chart.viewport(), QMouseEvent(_MOVE, place, place, _NO_BUTTON, _NO_BUTTON, _PLAIN))
            QApplication.processEvents()
        QApplication.sendEvent(chart, QEvent(QEvent.Type.Leave))
    for view in in_view(panel, QAbstractItemView):
        for cell in cells(view, 12):
            cell.data(Qt.ItemDataRole.ToolTipRole)
        if not view.inherits("QHeaderView") and (cell := view.indexAt(QPoint(30, 40))).isValid():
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
    """Each with the suffixes that it takes."""
    ways = {PanelAction.SAVE_ALL: (".svg", ".png", ".pdf"), PanelAction.SAVE_DATA: (".csv", ".json", ".parquet")}
    return [(action, ways[verb]) for verb, action in panel.panel_actions().items() if verb in ways]


def messages(window):
    """Those on show, which are closed."""
    boxes = [box for box in window.findChildren(QMessageBox) if box.isVisible()]
    texts = [box.text() for box in boxes]
    for box in boxes:
        box.close()
    return texts
