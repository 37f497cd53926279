"""The tab bars that Qt makes for tabbed docks: their menus, their topics, and dragging a tab out."""

from collections.abc import Callable, Collection
from typing import cast

from PySide6.QtCore import QEvent, QObject, QPoint, Qt, QTimer
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QTabBar

from tbdesk.app.dock import Dock, is_on_wayland
from tbdesk.app.topic_switch import TopicSwitch

_DRAG_OUT_DISTANCE = 24  # A dock floats when its tab is dragged this many pixels off the tab bar.


class DockTabs(QObject):
    def __init__(self, window: QMainWindow, docks: Collection[Dock], bring_forward: Callable[[str], None]) -> None:
        """`docks` grows when the panels of plugins are added."""
        super().__init__(window)
        self._window = window
        self._docks = docks
        self._bring_forward = bring_forward
        self._is_tab_pressed = False
        self._timer = QTimer(self, singleShot=True, interval=0)
        self._timer.timeout.connect(self.update)

    def update(self) -> None:
        """Call when docks have come, gone or moved. Qt makes a tab bar when it needs one, and may use it again."""
        for bar in self._window.findChildren(QTabBar, options=Qt.FindChildOption.FindDirectChildrenOnly):
            switch = bar.findChild(TopicSwitch) or self._prepare(bar)
            if bar.count():
                switch.fit([self._dock_of(bar, index).kind for index in range(bar.count())])

    def _prepare(self, bar: QTabBar) -> TopicSwitch:
        bar.setAccessibleName("Panels")
        bar.setElideMode(Qt.TextElideMode.ElideNone)
        bar.installEventFilter(self)
        bar.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        bar.customContextMenuRequested.connect(
            lambda position: self._dock_of(bar, bar.tabAt(position)).show_menu(bar.mapToGlobal(position))
        )
        return TopicSwitch(bar, self._bring_forward)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.Show):
            self._timer.start()
        elif event.type() == QEvent.Type.MouseButtonPress:
            self._is_tab_pressed = True
        elif event.type() == QEvent.Type.MouseMove and self._is_tab_pressed:
            return self._drag_out(cast(QTabBar, watched), cast(QMouseEvent, event))
        return False

    def _drag_out(self, bar: QTabBar, event: QMouseEvent) -> bool:
        """Floats the dock in front once its tab has been dragged off the bar. Returns whether it did."""
        if (
            not event.buttons() & Qt.MouseButton.LeftButton
            or -_DRAG_OUT_DISTANCE <= event.position().y() <= bar.height() + _DRAG_OUT_DISTANCE
        ):
            return False
        dock = self._dock_of(bar, bar.currentIndex())
        position = event.globalPosition()
        left, none = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton
        QApplication.sendEvent(
            bar, QMouseEvent(QEvent.Type.MouseButtonRelease, event.position(), position, left, none, event.modifiers())
        )
        self._is_tab_pressed = False
        dock.setFloating(True)
        dock.move(position.toPoint() - QPoint(40, 16))
        # On Wayland, it is a fatal error to move a window that the compositor has not shown yet.
        if (handle := dock.windowHandle()) and not is_on_wayland():
            handle.startSystemMove()
        return True

    def _dock_of(self, bar: QTabBar, index: int) -> Dock:
        """Returns the dock of a tab. For the index -1, it returns the dock in front."""
        title = bar.tabText(index if index >= 0 else bar.currentIndex())
        return next(dock for dock in self._docks if dock.windowTitle() == title)
