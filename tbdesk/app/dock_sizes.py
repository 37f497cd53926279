"""Shares the window between the docks at the side and the main ones."""

from collections.abc import Callable
from typing import cast

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QMainWindow

from tbdesk.app.dock import Dock

SIDE_AREA, MAIN_AREA = Qt.DockWidgetArea.LeftDockWidgetArea, Qt.DockWidgetArea.RightDockWidgetArea
_WIDE_SIDE_WIDTH = 400
_SIDE_WIDTH = 300
_SINGLE_DOCK_SIDE_WIDTH = 250


class DockSizes(QObject):
    def __init__(self, window: QMainWindow, update_soon: Callable[[], object]) -> None:
        super().__init__(window)
        self._window = window
        self._update_soon = update_soon
        self._available: list[Dock] = []
        self._is_separator_pressed = False
        self.side_width: int | None = None
        """None until the user moves a separator. After that, the heights are not adjusted either."""
        self._arrangement: list[object] = []
        """The state that the docks were last resized for."""
        window.installEventFilter(self)

    def set_side_width(self, width: int | None) -> None:
        """It takes effect at the next update."""
        self.side_width = min(max(width, 100), self._window.width() * 4 // 5) if width else None
        self._arrangement = []

    def toggle_wide_side(self) -> None:
        is_wide = (self.side_width or 0) > self._window.width() * 2 // 5
        self.set_side_width(None if is_wide else self._window.width() * 11 // 20)
        self.update(self._available)

    def update(self, available: list[Dock]) -> None:
        self._available = available
        docked = [dock for dock in self._available if not dock.isFloating() and not dock.isHidden()]
        arrangement = [
            self._window.size(),
            any(not dock.kind.at_side for dock in docked),
            *((dock, dock.panel.sizeHint(), dock.panel.needs_wide_side()) for dock in docked if dock.kind.at_side),
        ]
        if arrangement != self._arrangement:
            self._arrangement = arrangement
            self._resize_docks(docked)

    def _resize_docks(self, docked: list[Dock]) -> None:
        """Without a central widget, Qt would give every dock an equal share of any new space."""
        side = [dock for dock in docked if self._window.dockWidgetArea(dock) == SIDE_AREA]
        main = [dock for dock in docked if self._window.dockWidgetArea(dock) == MAIN_AREA]
        if not side or not all(dock.kind.at_side for dock in side):
            return
        default_width = _SIDE_WIDTH if len(side) > 1 else _SINGLE_DOCK_SIDE_WIDTH
        wanted = _WIDE_SIDE_WIDTH if any(dock.panel.needs_wide_side() for dock in side) else default_width
        width = self.side_width or min(wanted, self._window.width() * 3 // 10)
        width = min(width, self._window.width() * 4 // 5)  # The window may have shrunk since the user set it.
        widths = [width, self._window.width() - width - 1] if main else [width]
        self._window.resizeDocks([side[0], *main[:1]], widths, Qt.Orientation.Horizontal)
        if self.side_width:
            return
        height = self._window.height() - self._window.menuBar().height() - self._window.statusBar().height()
        compact_heights = {
            dock: min(dock.sizeHint().height(), height * 2 // 5) for dock in side if dock.kind.is_compact
        }
        other_height = (height - sum(compact_heights.values()) - len(side) + 1) // max(
            1, len(side) - len(compact_heights)
        )
        self._window.resizeDocks(
            [*side], [compact_heights.get(dock, other_height) for dock in side], Qt.Orientation.Vertical
        )

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._update_soon()
        elif event.type() == QEvent.Type.MouseButtonPress:
            self._is_separator_pressed = self._window.childAt(cast(QMouseEvent, event).position().toPoint()) is None
        elif event.type() == QEvent.Type.MouseButtonRelease and self._is_separator_pressed:
            side = (
                dock for dock in self._available if dock.kind.at_side and dock.isVisible() and not dock.isFloating()
            )
            self.side_width = next((dock.width() for dock in side), self.side_width)
        return False
