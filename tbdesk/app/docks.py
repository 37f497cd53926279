"""The docks: making them when their data arrives, and placing them."""

from collections.abc import Callable
from functools import partial
from typing import cast

from PySide6.QtCore import QByteArray, QEvent, QObject, QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import (
    QApplication,
    QLineEdit,
    QMainWindow,
    QTabBar,
    QTabWidget,
    QWidget,
)

from tbdesk.app.dock import Dock
from tbdesk.app.panels.registry import PANELS, PanelKind
from tbdesk.app.workbench import Workbench
from tbdesk.ui.panels.panel import Panel
from tbdesk.workspace.settings import WindowLayout

_ROOMY_SIDE_WIDTH, _SIDE_WIDTH, _LONE_SIDE_WIDTH = 400, 300, 250
_TEAR = 24  # How far off its bar a tab must be pulled to float.
_SIDE, _MAIN = Qt.DockWidgetArea.LeftDockWidgetArea, Qt.DockWidgetArea.RightDockWidgetArea


class Docks(QObject):
    rearranged = Signal()

    def __init__(self, window: QMainWindow, bench: Workbench, adopt: Callable[[QWidget], None]) -> None:
        """`adopt` is given each dock, which may come to float as a window of its own."""
        super().__init__(window)
        self._window, self._bench = window, bench
        self._made = {kind.name: Dock(kind, window) for kind in PANELS}
        self._closed: set[str] = set()
        self._offered: set[str] = set()
        self._arriving = self._holds_tab = self._holds_separator = False
        self._wanted = ""
        self._side_width: int | None = None
        """Set once the user has moved a separator, after which heights are left alone too."""
        self._arrangement: list[object] = []
        self._tidying = QTimer(self, singleShot=True, interval=0)
        self._tidying.timeout.connect(self._tidy)
        window.installEventFilter(self)
        options = QMainWindow.DockOption
        # Not GroupedDragging: with it, Qt crashes when a dock is dropped on a floating one.
        window.setDockOptions(options.AllowNestedDocks | options.AllowTabbedDocks)
        window.setTabPosition(Qt.DockWidgetArea.AllDockWidgetAreas, QTabWidget.TabPosition.North)
        self._place_all()
        for name, dock in self._made.items():
            adopt(dock)
            dock.closed_by_user.connect(partial(self._note_closed, name))
            for signal in (dock.visibilityChanged, dock.topLevelChanged, dock.dockLocationChanged):
                signal.connect(lambda _: self._tidying.start())

        bench.widening_requested.connect(self._toggle_wide_side)
        bench.selection_changed.connect(self._tidying.start)

    def _toggle_wide_side(self) -> None:
        is_wide = (self._side_width or 0) > self._window.width() * 2 // 5
        self._side_width, self._arrangement = None if is_wide else self._window.width() * 11 // 20, []
        self._tidy()

    def _note_closed(self, name: str) -> None:
        self._closed.add(name)

    @property
    def available(self) -> list[Dock]:
        """The docks that have something to show, closed ones too."""
        return [self._made[kind.name] for kind in PANELS if kind.name in self._offered]

    @property
    def fill_the_window(self) -> bool:
        return any(not dock.kind.at_side and not dock.isHidden() and not dock.isFloating() for dock in self.available)

    def active_panel(self, focus: QWidget | None) -> Panel | None:
        """The main panel that has the focus, or else the one in front."""
        main = [dock for dock in self.available if not dock.kind.at_side and not dock.visibleRegion().isEmpty()]
        return next(
            (dock.panel for dock in main if focus and dock.isAncestorOf(focus)), main[0].panel if main else None
        )

    def is_behind(self, widget: QWidget) -> bool:
        return any(dock.isAncestorOf(widget) and not dock.panel.is_in_view for dock in self.available)

    def panel(self, name: str) -> Panel | None:
        return self._made[name].panel if name in self._offered else None

    @property
    def front(self) -> str:
        """The active panel's name, or that of the one that is waited for."""
        active = self.active_panel(QApplication.focusWidget())
        return self._wanted or next((dock.kind.name for dock in self.available if dock.panel is active), "")

    def expect_arrival(self, wanted: str = "") -> None:
        """Something was just opened, so the `wanted` panel, or else the one that fits it, may come to the front."""
        self._arriving, self._wanted = True, wanted

    def update(self) -> None:
        snapshot, has_arrived = self._bench.snapshot, False
        for kind in PANELS:
            if (has_data := kind.has_data(snapshot)) == (kind.name in self._offered):
                continue
            if has_data:
                if has_arrived and not self._made[kind.name].is_filled:
                    self._bench.gui_steps.take(self.update)
                    return
                if not (dock := self._made[kind.name]).is_filled:
                    dock.fill(kind.make(self._bench))
                    dock.panel.keep_view(kind.name)
                    self._bench.gui_steps.take(self.update)  # Building and showing each take a while; let events in.
                    return
                self._arrive(kind)
                has_arrived = True
            else:
                self._offered.discard(kind.name)
                self._made[kind.name].hide()
        if self._wanted in self._offered:
            self.bring_forward(self._wanted)
            self._arriving, self._wanted = False, ""
        elif snapshot.sources and not snapshot.loading:
            self._wanted = ""
        if self._arriving and snapshot.sources:
            newest = snapshot._replace(sources=snapshot.sources[-1:], problems=())
            fitting = next((kind for kind in PANELS if not kind.at_side and (kind.fits or kind.has_data)(newest)), None)
            if fitting:
                self.bring_forward(fitting.name)
            self._arriving = not fitting and snapshot.loading
        self._tidy()

    def bring_forward(self, name: str) -> None:
        if name in self._offered:
            self._closed.discard(name)
            self._made[name].show()
            self._made[name].raise_()
            if not isinstance(QApplication.focusWidget(), QLineEdit):  # Never from under someone who is typing.
                self._made[name].panel.main_widget.setFocus()

    def turn(self, steps: int) -> None:
        """To the next or the previous of the main panels that are open."""
        main = [dock for dock in self.available if not dock.kind.at_side and not dock.isHidden()]
        active = self.active_panel(QApplication.focusWidget())
        if main:
            here = next((index for index, dock in enumerate(main) if dock.panel is active), -steps)
            (dock := main[(here + steps) % len(main)]).activateWindow()
            self.bring_forward(dock.kind.name)

    def reset(self) -> None:
        self._side_width, self._arrangement = None, []
        self._closed.clear()
        self._place_all()
        for dock in self.available:
            dock.show()
        if front := next((dock for dock in self.available if not dock.kind.at_side), None):
            self.bring_forward(front.kind.name)
        self._tidy()

    def layout(self) -> WindowLayout:
        records = self._window.saveGeometry(), self._window.saveState()
        geometry, docks = (bytes(record.toBase64().data()).decode() for record in records)
        closed = (name for name in self._closed if self._made[name].isHidden())
        return WindowLayout(geometry, docks, self._side_width, tuple(sorted(closed)))

    def restore(self, layout: WindowLayout) -> None:
        """Qt refuses a record that is damaged, and moves a window whose screen has gone."""
        geometry, docks = (
            QByteArray.fromBase64(text.encode("ascii", "ignore")) for text in (layout.geometry, layout.docks)
        )
        self._window.restoreGeometry(geometry)
        if self._window.restoreState(docks):
            width = layout.side_width and min(max(layout.side_width, 100), self._window.width() * 4 // 5)
            self._side_width, self._closed, self._arrangement = width, set(layout.closed) & self._made.keys(), []
            for name, dock in self._made.items():
                dock.setVisible(name in self._offered - self._closed)

    def _arrive(self, kind: PanelKind) -> None:
        front, dock = self.active_panel(None), self._made[kind.name]
        self._offered.add(kind.name)
        dock.setVisible(kind.name not in self._closed and (kind.opens_by_itself or self.fill_the_window))
        self.rearranged.emit()  # At once, or the window would grow to hold the start page as well.
        if front and (front_dock := front.parentWidget()):
            front_dock.raise_()

    def _place_all(self) -> None:
        for dock in self._made.values():
            dock.setFloating(False)
            self._window.removeDockWidget(dock)
        main = [dock for dock in self._made.values() if not dock.kind.at_side]
        for dock in self._made.values():
            self._window.addDockWidget(_SIDE if dock.kind.at_side else _MAIN, dock)
            if dock in main[1:]:
                self._window.tabifyDockWidget(main[0], dock)
            dock.hide()

    def _tidy(self) -> None:
        for dock in self.available:
            companions = [other for other in self._window.tabifiedDockWidgets(dock) if not other.isHidden()]
            dock.set_tabbed(bool(companions) and not dock.isFloating())
        for bar in self._window.findChildren(QTabBar, options=Qt.FindChildOption.FindDirectChildrenOnly):
            if bar.contextMenuPolicy() != Qt.ContextMenuPolicy.CustomContextMenu:
                bar.setAccessibleName("Panels")
                bar.setElideMode(Qt.TextElideMode.ElideNone)  # It scrolls instead.
                bar.installEventFilter(self)
                bar.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
                bar.customContextMenuRequested.connect(
                    lambda place, bar=bar: self._dock_at(bar, place).show_menu(bar.mapToGlobal(place))
                )
        self.rearranged.emit()
        docked = [dock for dock in self.available if not dock.isFloating() and not dock.isHidden()]
        arrangement = [
            self._window.size(),
            self.fill_the_window,
            *((dock, dock.panel.sizeHint(), dock.panel.wants_room()) for dock in docked if dock.kind.at_side),
        ]
        if arrangement != self._arrangement:
            self._arrangement = arrangement
            self._share_room(docked)

    def _share_room(self, docked: list[Dock]) -> None:
        """With no central widget, Qt would hand every dock an equal part of any new room."""
        side = [dock for dock in docked if self._window.dockWidgetArea(dock) == _SIDE]
        main = [dock for dock in docked if self._window.dockWidgetArea(dock) == _MAIN]
        if not side or not all(dock.kind.at_side for dock in side):
            return
        usual = _SIDE_WIDTH if len(side) > 1 else _LONE_SIDE_WIDTH
        wanted = _ROOMY_SIDE_WIDTH if any(dock.panel.wants_room() for dock in side) else usual
        width = self._side_width or min(wanted, self._window.width() * 3 // 10)
        width = min(width, self._window.width() * 4 // 5)  # The window may have shrunk since it was chosen.
        widths = [width, self._window.width() - width - 1][: 1 + bool(main)]
        self._window.resizeDocks([side[0], *main[:1]], widths, Qt.Orientation.Horizontal)
        if self._side_width:
            return
        room = self._window.height() - self._window.menuBar().height() - self._window.statusBar().height()
        short = {dock: min(dock.sizeHint().height(), room * 2 // 5) for dock in side if dock.kind.is_short}
        rest = (room - sum(short.values()) - len(side) + 1) // max(1, len(side) - len(short))
        self._window.resizeDocks([*side], [short.get(dock, rest) for dock in side], Qt.Orientation.Vertical)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(watched, QTabBar):
            self._holds_tab |= event.type() == QEvent.Type.MouseButtonPress
            return (
                event.type() == QEvent.Type.MouseMove
                and self._holds_tab
                and self._drag_out(watched, cast(QMouseEvent, event))
            )
        if event.type() == QEvent.Type.Resize:
            self._tidying.start()
        elif event.type() == QEvent.Type.MouseButtonPress:
            self._holds_separator = self._window.childAt(cast(QMouseEvent, event).position().toPoint()) is None
        elif event.type() == QEvent.Type.MouseButtonRelease and self._holds_separator:
            side = (dock for dock in self.available if dock.kind.at_side and dock.isVisible() and not dock.isFloating())
            self._side_width = next((dock.width() for dock in side), self._side_width)
        return False

    def _drag_out(self, bar: QTabBar, event: QMouseEvent) -> bool:
        if not event.buttons() & Qt.MouseButton.LeftButton or -_TEAR <= event.position().y() <= bar.height() + _TEAR:
            return False
        dock, place = self._dock_at(bar, QPoint(-1, -1)), event.globalPosition()
        left, none = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton
        QApplication.sendEvent(
            bar, QMouseEvent(QEvent.Type.MouseButtonRelease, event.position(), place, left, none, event.modifiers())
        )
        self._holds_tab = False
        dock.setFloating(True)
        dock.move(place.toPoint() - QPoint(40, 16))
        if handle := dock.windowHandle():
            handle.startSystemMove()
        return True

    def _dock_at(self, bar: QTabBar, place: QPoint) -> Dock:
        """Or else the one in front."""
        title = bar.tabText(bar.tabAt(place) if bar.tabAt(place) >= 0 else bar.currentIndex())
        return next(dock for dock in self._made.values() if dock.kind.title == title)
