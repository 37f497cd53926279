import pytest
from PySide6.QtCore import QEvent, QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QFileDialog, QMenu

from tbdesk.app.application import prepare
from tbdesk.app.command_palette import CommandPalette
from tbdesk.app.window import MainWindow
from tests.support.touring import close, surface_of, workers_of

TIMEOUT_MILLISECONDS = 30_000
LEFT, NO_BUTTON, PLAIN = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier


def menu_of(action):
    """Returns an action's submenu, or None. With PySide6 6.8.0, `action.menu()` makes the menu unusable later."""
    menus = (widget for widget in QApplication.allWidgets() if isinstance(widget, QMenu))
    return next((menu for menu in menus if menu.menuAction() is action), None)


class Driver:
    """Operates the window with the events that a mouse and keyboard would send."""

    def __init__(self, qtbot, monkeypatch, size):
        self.qtbot, self.monkeypatch = qtbot, monkeypatch
        self.window = MainWindow()
        self.workbench = self.window.workbench
        if size:
            self.window.resize(*size)
        self.window.show()
        self.window.activateWindow()
        qtbot.waitActive(self.window)

    def panel(self, name):
        return self.window.docks.panel(name)

    @property
    def grid(self):
        return self.panel("scalars").grid

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=TIMEOUT_MILLISECONDS)
        self.settle()

    def settle(self):
        """Waits until nothing is left to compute or draw."""
        for _ in range(3):
            QApplication.processEvents()
            self.qtbot.wait(2)
            workers = workers_of(self.window)
            self.qtbot.waitUntil(
                lambda workers=workers: all(worker.idle for worker in workers), timeout=TIMEOUT_MILLISECONDS
            )

    def drop(self, *paths, on=None):
        data = QMimeData()
        count = len(self.workbench.snapshot.sources) + len(paths)
        data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        actions = Qt.DropAction.MoveAction | Qt.DropAction.CopyAction
        shift = Qt.KeyboardModifier.ShiftModifier
        widget = on or self.window
        target, place = widget.window().windowHandle(), widget.mapTo(widget.window(), widget.rect().center())
        for event in (
            QDragEnterEvent(place, actions, data, LEFT, shift),
            QDropEvent(place, actions, data, LEFT, shift),
        ):
            QApplication.sendEvent(target, event)
            assert (event.isAccepted(), event.dropAction()) == (True, Qt.DropAction.CopyAction)
        self.until(lambda: len(self.workbench.snapshot.sources) == count and not self.workbench.snapshot.loading)

    def mouse(self, widget, kind, place, button=NO_BUTTON, modifiers=PLAIN):
        place = QPointF(place)
        changed = NO_BUTTON if kind == QEvent.Type.MouseMove else button
        held = NO_BUTTON if kind == QEvent.Type.MouseButtonRelease else button
        event = QMouseEvent(kind, place, widget.mapToGlobal(place), changed, held, modifiers)
        QApplication.sendEvent(surface_of(widget), event)
        self.settle()

    def hover(self, widget, place):
        self.mouse(widget, QEvent.Type.MouseMove, place)

    def drag(self, widget, start, end, button=LEFT, modifiers=PLAIN):
        self.mouse(widget, QEvent.Type.MouseButtonPress, start, button, modifiers)
        self.mouse(widget, QEvent.Type.MouseMove, end, button, modifiers)
        self.mouse(widget, QEvent.Type.MouseButtonRelease, end, button, modifiers)

    def click(self, widget, place=None):
        self.qtbot.mouseClick(surface_of(widget), LEFT, pos=place or widget.rect().center())
        self.settle()

    def double_click(self, widget, place):
        self.mouse(widget, QEvent.Type.MouseButtonDblClick, place, LEFT)

    def wheel(self, widget, place, notches, modifiers=PLAIN):
        place, turn = QPointF(place), QPoint(0, 120 * notches)
        phase = Qt.ScrollPhase.NoScrollPhase
        event = QWheelEvent(place, widget.mapToGlobal(place), QPoint(), turn, NO_BUTTON, modifiers, phase, False)
        QApplication.sendEvent(surface_of(widget), event)
        self.settle()
        return event.isAccepted()

    def keys(self, *sequences):
        for sequence in sequences:
            self.qtbot.keySequence(QApplication.focusWidget() or self.window, sequence)
            self.settle()

    def choose(self, menu, text):
        menu.aboutToShow.emit()
        (action,) = [action for action in menu.actions() if action.text().replace("&", "").startswith(text)]
        menu.close()
        action.trigger()
        self.settle()

    def choose_below(self, menu, title, text):
        """Chooses an entry of a submenu."""
        menu.aboutToShow.emit()
        submenus = [one for one in menu.findChildren(QMenu) if one.menuAction() in menu.actions()]
        (submenu,) = [one for one in submenus if one.title().replace("&", "") == title]
        self.choose(submenu, text)

    def run_from_palette(self, text):
        self.keys("Ctrl+K")
        (palette,) = [dialog for dialog in self.window.findChildren(CommandPalette) if dialog.isVisible()]
        self.qtbot.keyClicks(palette.box, text)
        self.qtbot.keyClick(palette.box, Qt.Key.Key_Return)
        self.settle()

    def answer_file_dialog(self, path):
        """Makes file dialogs choose `path`. Returns a list that collects the names that they propose."""
        proposed, real = [], QFileDialog.selectedFiles

        def accept(dialog):
            proposed.extend(real(dialog))
            return 1

        self.monkeypatch.setattr(QFileDialog, "exec", accept)
        self.monkeypatch.setattr(QFileDialog, "selectedFiles", lambda dialog: [str(path)])
        return proposed

    @staticmethod
    def at(chart, x, y):
        return QPointF(chart.frame.x.pixel(x), chart.frame.y.pixel(y))


@pytest.fixture(scope="session")
def application(qapp):
    prepare(qapp)
    return qapp


@pytest.fixture
def start(application, qtbot, monkeypatch):
    drivers = []

    def start_window(size=(1400, 860)):
        drivers.append(Driver(qtbot, monkeypatch, size))
        return drivers[-1]

    yield start_window
    for driver in drivers:
        close(driver.window)
        driver.window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


@pytest.fixture
def app(start):
    return start()


@pytest.fixture
def logs(tmp_path):
    """Three runs of three tags. Run n's values are its steps plus 100 n."""
    from tests.support import wire

    for n in range(3):
        points = (wire.scalar(step, step + 100 * n, tag) for step in range(101) for tag in ("a/x", "a/y", "b/z"))
        wire.write(tmp_path / "logs" / f"run{n}", b"".join(points))
    return tmp_path / "logs"
