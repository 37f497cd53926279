"""Runs the real app, on a slow disk, with a user who acts at random and quits in the middle of a load.

python -m tests.support.random_user SEED ACTIONS FOLDER
"""

import faulthandler
import json
import math
import random
import sys
import time
import traceback
from collections import Counter
from pathlib import Path
from unittest import mock

from PySide6.QtCore import QEvent, QPoint, QPointF, Qt, QTimer, qInstallMessageHandler
from PySide6.QtGui import QContextMenuEvent, QDesktopServices, QKeySequence, QMouseEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractScrollArea,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QDialog,
    QFileDialog,
    QLineEdit,
    QMenu,
    QPlainTextEdit,
    QSlider,
    QTextEdit,
)

from tbdesk import cli
from tbdesk.app.application import start
from tbdesk.app.panels.registry import PANELS
from tbdesk.app.window import MainWindow
from tbdesk.storage import volumes
from tbdesk.ui.charts.chart import Chart
from tbdesk.ui.charts.placeholder import Placeholder
from tests.support import touring, wire
from tests.support.names import HOSTILE
from tests.support.places import DATA
from tests.support.volumes import InterceptedDisk

SOURCES = """resume dtypes degenerate tf2_summary torch_all keras_fit mindspore hparams_sweep frameworks/ray
frameworks/trainer frameworks/lightning minddata/even minddata/slow-first-of-concat jobs jobs/unfinished jobs/gpu
jobs/sacct/parsable2.txt jobs/memory compressed tfdbg tfdbg/full_tensor traces/jax traces/recorded printed
layers before-after graphs embeddings/guide meshes/torch"""
ALL_KINDS = """tf2_summary torch_all hparams_sweep dtypes degenerate minddata/even jobs tfdbg/eager_nan traces/recorded
printed/crashed ranks/straggler layers"""
"""Together they give every panel data."""
POINTER_KEYS = "Left Right Up Down Ctrl+Left Ctrl+Right Ctrl+Up Ctrl+Down Home End Space Space Return + Esc"
MAX_EXTRA_ROUNDS = 8
LONG_RUN = 1000  # Only a run of this many actions goes on until it has used every panel, which may take minutes.
PATIENCE_SECONDS = 5
MAX_WAITS = 2  # For one panel in a short run. Random choices can leave a panel empty for good.
KEYS = """F Esc Up Down Left Right + - Shift+Left Tab Home End PgDown Return Space Del F2 F3 Shift+F3 F5 Ctrl+0 Ctrl+A
Ctrl+C Ctrl+E Ctrl+F Ctrl+G Ctrl+K Ctrl+N Ctrl+S Ctrl+Tab Ctrl+Z Ctrl+Shift+Z P Shift+F10"""
TEXTS = [*HOSTILE[:4], *[""] * 6, "a", "loss", "run-0", "(", "[a-", "lr < 0.1", "nan", "-1", "0", "3", "1e999", ".*"]
Button, Modifier = Qt.MouseButton, Qt.KeyboardModifier


def shows_data(panel):
    """A message, an empty table or a chart that is still loading does not count."""
    figures = [chart.figure for chart in touring.in_view(panel, Chart) if chart.figure]
    views = [view for view in touring.in_view(panel, QAbstractItemView) if view.model()]
    texts = [*touring.in_view(panel, QTextEdit), *touring.in_view(panel, QPlainTextEdit)]
    return (
        any(figure.layers or (figure.scene and not isinstance(figure.scene, Placeholder)) for figure in figures)
        or any(view.model().rowCount(view.rootIndex()) for view in views)
        or any(text.isReadOnly() and not text.document().isEmpty() for text in texts)
    )


def unused_panels(tally):
    """Returns the panels of the registry that got no input while they showed data."""
    return [kind.name for kind in PANELS if not tally.get(f"used {kind.name}")]


class User:
    def __init__(self, seed, count, folder):
        self.rng, self.left, self.folder, self.tally = random.Random(seed), count, folder, Counter()
        self.growing = wire.write(folder / "growing", wire.scalars(range(1000)))
        self.sources = [str(self.growing.parent), *(str(DATA / name) for name in SOURCES.split())]
        self.waits_until = None
        self.window, self.chosen_panel, self.turns, self.extra_rounds = None, None, Counter(), 0
        self.max_waits = math.inf if count >= LONG_RUN else MAX_WAITS
        self.max_extra_rounds = MAX_EXTRA_ROUNDS if count >= LONG_RUN else 0
        self.actions = [self.press, self.point, self.use_control] * 5 + [self.type, self.pick_row, self.turn] * 2
        self.actions += [self.use_menu, self.ask_for_menu, self.rearrange, self.open_or_close, self.write_on]
        self.actions += [self.point_by_keys] * 2

    def act(self):
        """From a timer that is set first, so that it goes on inside dialogs."""
        if self.window is None:
            (self.window,) = [one for one in QApplication.topLevelWidgets() if isinstance(one, MainWindow)]
        if self.left == 0 and not (QApplication.activePopupWidget() or QApplication.activeModalWidget()):
            self.window.open(self.sources)
            print(json.dumps(self.tally), flush=True)
            QTimer.singleShot(self.rng.randrange(200), lambda: touring.close(self.window))
            return
        QTimer.singleShot(self.rng.choice([0, 1, 5, 15]), self.act)
        if above := QApplication.activePopupWidget() or QApplication.activeModalWidget():
            self.answer(above)
            return
        if self.waits_until and self.left:
            self.use_panel_once_it_has_data()
            return
        if self.left == 1 and unused_panels(self.tally) and self.extra_rounds < self.max_extra_rounds:
            self.left = 150  # What is there depends on timing, so it goes on until it has been everywhere.
            self.extra_rounds += 1
        self.left -= 1
        self.tally["actions"] += 1
        self.tally["while loading"] += bool(self.window.workbench.snapshot.loading)
        self.tally["on drawn charts"] += any(chart.figure for chart in self.some(Chart))
        if self.left % 150 == 149:
            self.window.open([str(DATA / name) for name in ALL_KINDS.split()])
        if unused_panels(self.tally) and self.rng.random() < 0.2:
            self.turn()
        else:
            self.rng.choice(self.actions)()

    def use_panel_once_it_has_data(self):
        if shows_data(self.chosen_panel):
            self.waits_until = None
            for action in (self.point, self.pick_row, self.point_by_keys, self.use_control):
                action()
        elif time.monotonic() > self.waits_until:
            self.waits_until = None
        else:  # A source that has just loaded brings its own panel forward.
            self.window.docks.bring_forward(self.chosen_panel.parentWidget().kind.name)

    def answer(self, above):
        self.tally["in menus and dialogs"] += 1
        if isinstance(above, QMenu) and self.left:
            self.choose_from(above)
        elif isinstance(above, QDialog) and self.left and self.rng.random() < 0.8:
            self.rng.choice([self.use_control, self.use_control, self.type, self.pick_row])()
        else:
            above.close()

    def some(self, *kinds):
        panel = self.chosen_panel if self.rng.random() < 0.8 else None
        holder = QApplication.activeModalWidget() or panel or self.window
        found = [one for kind in kinds for one in touring.in_view(holder, kind) if one.isEnabled()]
        return [self.counted(one) for one in self.rng.sample(found, min(1, len(found)))]

    def counted(self, widget):
        """Notes that the widget is about to get some input."""
        for dock in self.window.docks.available:
            if dock.panel.isAncestorOf(widget) and shows_data(dock.panel):
                self.tally[f"used {dock.kind.name}"] += 1
        return widget

    def place(self, widget):
        return QPoint(self.rng.randrange(widget.width() + 1), self.rng.randrange(widget.height() + 1))

    def surface(self):
        for widget in self.some(Chart) if self.rng.random() < 0.6 else self.some(QAbstractScrollArea):
            return widget.viewport() if isinstance(widget, QAbstractScrollArea) else widget
        return self.window.childAt(self.place(self.window)) or self.window

    def press(self):
        QTest.keySequence(QApplication.focusWidget() or self.window, QKeySequence(self.rng.choice(KEYS.split())))

    def point_by_keys(self):
        for chart in self.some(Chart):
            chart.key_pointer.show()
            for keys in self.rng.choices(POINTER_KEYS.split(), k=self.rng.randrange(8)):
                QTest.keySequence(QApplication.focusWidget() or self.window, QKeySequence(keys))

    def point(self):
        def send(kind, place, button, held):
            QApplication.sendEvent(widget, QMouseEvent(kind, place, widget.mapToGlobal(place), button, held, modifier))

        widget, none, left = self.surface(), Button.NoButton, Button.LeftButton
        modifier = self.rng.choice([Modifier.NoModifier] * 2 + [Modifier.ShiftModifier, Modifier.ControlModifier])
        start, end = QPointF(self.place(widget)), QPointF(self.place(widget))
        send(QEvent.Type.MouseMove, start, none, none)
        if (way := self.rng.randrange(6)) == 0:
            turn, phase = QPoint(0, 120 * self.rng.randint(-30, 30)), Qt.ScrollPhase.NoScrollPhase
            QApplication.sendEvent(
                widget, QWheelEvent(start, start, QPoint(), turn, none, Modifier.ControlModifier, phase, False)
            )
        elif way < 4:
            send(QEvent.Type.MouseButtonDblClick if way == 1 else QEvent.Type.MouseButtonPress, start, left, left)
            send(QEvent.Type.MouseMove, end := end if way == 2 else start, none, left)
            send(QEvent.Type.MouseButtonRelease, end, left, none)
        elif way == 4:
            QApplication.sendEvent(widget, QEvent(QEvent.Type.Leave))
            if isinstance(chart := widget.parent(), Chart):  # The pointer leaves a viewport and its chart together.
                QApplication.sendEvent(chart, QEvent(QEvent.Type.Leave))

    def use_control(self):
        for control in self.some(QAbstractButton, QComboBox, QSlider, QAbstractSpinBox):
            if isinstance(control, QComboBox) and control.count():
                control.setCurrentIndex(index := self.rng.randrange(control.count()))
                control.activated.emit(index)
            elif isinstance(control, QSlider):
                control.setValue(self.rng.randint(control.minimum(), control.maximum()))
            elif isinstance(control, QAbstractSpinBox):
                control.stepBy(self.rng.randint(-20, 20))
            elif isinstance(control, QAbstractButton):
                control.click()

    def type(self):
        for box in self.some(QLineEdit):
            box.selectAll()
            box.insert(self.rng.choice(TEXTS))

    def pick_row(self):
        for view in self.some(QAbstractItemView):
            QTest.mouseClick(view.viewport(), Button.LeftButton, pos=self.place(view.viewport()))

    def choose_from(self, menu):
        menu.aboutToShow.emit()
        entries = [one for one in menu.actions() if one.isEnabled() and one.text()]
        menu.close()
        menu.aboutToHide.emit()
        for entry in self.rng.sample(entries, min(1, len(entries))):
            below = [one for one in menu.findChildren(QMenu) if one.menuAction() is entry]
            self.choose_from(below[0]) if below else entry.trigger()

    def use_menu(self):
        self.choose_from(
            self.rng.choice(
                self.window.menuBar().findChildren(QMenu, options=Qt.FindChildOption.FindDirectChildrenOnly)
            )
        )

    def ask_for_menu(self):
        place = self.place(widget := self.surface())
        QApplication.sendEvent(
            widget, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, place, widget.mapToGlobal(place))
        )

    def turn(self):
        """To the panel that has been used least. Filters that were typed at random would often leave it empty."""
        if names := [dock.kind.name for dock in self.window.docks.available]:
            name = min(names, key=lambda name: (self.tally[f"used {name}"], self.turns[name]))
            self.turns[name] += 1
            self.window.docks.bring_forward(name)
            self.chosen_panel = self.window.docks.panel(name)
            if not self.tally[f"used {name}"] and self.turns[name] <= self.max_waits:
                # A panel that was made to float before it was ever shown is too small to show a chart.
                self.chosen_panel.parentWidget().setFloating(False)
                self.waits_until = time.monotonic() + PATIENCE_SECONDS
            if self.waits_until or self.rng.random() < 0.3:
                self.show_everything()

    def show_everything(self):
        for box in self.window.findChildren(QLineEdit):
            if box.isClearButtonEnabled() and box.text():
                box.selectAll()
                box.del_()
        self.window.workbench.select(lambda selection: selection.tick([run.key for run in selection.listed], True))

    def rearrange(self):
        self.window.resize(self.rng.randint(600, 1500), self.rng.randint(400, 900))
        for dock in self.rng.sample(self.window.docks.available, min(1, len(self.window.docks.available))):
            self.rng.choice([dock.close, dock.show, lambda dock=dock: dock.setFloating(not dock.isFloating())])()

    def open_or_close(self):
        if self.rng.random() < 0.3 and self.window.workspaces.sources:
            self.window.workspaces.close([self.rng.choice(self.window.workspaces.sources)])
        self.window.open([self.rng.choice(self.sources)])

    def write_on(self):
        """Often as a restart, and now and then with a record that is half written."""
        data = wire.scalars(range(first := self.rng.randrange(2000), first + 50), since=time.time())
        wire.append(self.growing, data[: self.rng.choice([None, None, -5])])
        self.window.workbench.session.refresh()

    def saved_workspace(self, *_):
        return str(next(self.folder.glob("*.tbdesk"), "")), ""


def report_with_stack(kind, context, message):
    if not message.startswith("This plugin does not support"):  # As the offscreen one says.
        print(message, *traceback.format_stack(limit=8)[:-1], sep="\n", file=sys.stderr)


def main(seed, count, folder):
    def open_slowly(call, path):
        if call == "open_file":
            time.sleep(0.02)

    faulthandler.enable()
    start()
    qInstallMessageHandler(report_with_stack)
    user = User(int(seed), int(count), Path(folder))
    QTimer.singleShot(0, user.act)
    sys.argv[1:] = [str(DATA / name) for name in ALL_KINDS.split()]
    with (
        touring.answering(lambda proposed: user.folder / Path(proposed).name),
        volumes.mount(DATA, InterceptedDisk(open_slowly)),
        # It must reach no other machine, start no other program, and open only what it was given.
        mock.patch.multiple(MainWindow, choose_location=lambda _: None, open_demo=lambda _: None),
        mock.patch.object(MainWindow, "close", lambda _: None),  # It quits when it is done.
        mock.patch.object(QDesktopServices, "openUrl", lambda url: True),
        mock.patch.multiple(
            QFileDialog,
            getExistingDirectory=lambda *_: user.rng.choice(user.sources),
            getOpenFileNames=lambda *_: ([user.rng.choice(user.sources)], ""),
            getOpenFileName=user.saved_workspace,
        ),
    ):
        cli.main()


if __name__ == "__main__":
    main(*sys.argv[1:])
