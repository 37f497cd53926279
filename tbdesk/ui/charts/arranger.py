"""Dragging a chart by its title, onto another or into its place, and by its corner."""

from enum import Enum

from PySide6.QtCore import QEvent, QObject, QPoint, QRect, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QFontMetricsF, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QApplication, QWidget

from tbdesk.ui.charts.grid import ChartGrid
from tbdesk.ui.charts.group import ChartGroup
from tbdesk.ui.charts.plot import fitted

_EDGE = 36  # Nearer to the top or bottom than this, the grid scrolls.


class DropZone(Enum):
    MOVE = "Move here"
    ADD = "Add to this chart"
    ADD_RIGHT = "Add on a second y axis"


class ChartDragOverlay(QWidget):
    """Lies over the grid during a drag. It watches the application, as the chart that was pressed may scroll away."""

    dropped = Signal(str, str, object)
    """With the keys of the dragged chart and of the one below, and the Zone."""
    resized = Signal(str, int, float)

    def __init__(self, grid: ChartGrid, group: ChartGroup) -> None:
        super().__init__(grid)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.hide()
        self._grid, self._context = grid, group.context
        self._key, self._start, self._place = "", QPoint(), QPoint()
        self._corner: QRect | None = None
        """Where the chart was, if it is held by its corner."""
        self._scrolling = QTimer(self, interval=16)
        self._scrolling.timeout.connect(self._scroll)
        group.is_arrangeable = True
        group.grabbed.connect(self._begin)

    def _begin(self, key: str, by_corner: bool, place: QPoint) -> None:
        self._key, self._start = key, self._grid.mapFromGlobal(place)
        self._corner = self._grid.charts[key].geometry() if by_corner else None
        if application := QApplication.instance():
            application.installEventFilter(self)

    def _end(self) -> None:
        self._scrolling.stop()
        self.hide()
        if application := QApplication.instance():
            application.removeEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape:
            self._end()
        if not isinstance(event, QMouseEvent):
            return False
        self._place, is_dragging = self._grid.mapFromGlobal(event.globalPosition().toPoint()), self.isVisible()
        if not event.buttons() & Qt.MouseButton.LeftButton:
            self._end()
            if is_dragging and self._corner:
                self.resized.emit(self._key, *self._size(self._corner))
            elif is_dragging and (hit := next((one for one in self._zones() if one[2].contains(self._place)), None)):
                self.dropped.emit(self._key, *hit[:2])
        elif is_dragging or (self._place - self._start).manhattanLength() > QApplication.startDragDistance():
            self.setGeometry(self._grid.rect())
            self.show()
            self.raise_()
            self.update()
            if not (self._corner or self._scrolling.isActive()):
                self._scrolling.start()
            return event.type() == QEvent.Type.MouseMove
        return False

    def _scroll(self) -> None:
        y, bar = self._place.y(), self._grid.verticalScrollBar()
        if beyond := min(0, y - _EDGE) + max(0, y - self.height() + _EDGE):
            bar.setValue(bar.value() + beyond // 2)
            self.update()

    def _size(self, before: QRect) -> tuple[int, float]:
        columns, pitch, height = self._grid.cell
        rect = before.adjusted(0, 0, (moved := self._place - self._start).x(), moved.y())
        share = rect.height() / height
        return min(max(1, round(rect.width() / pitch + 0.2)), columns), 1 if abs(share - 1) < 0.1 else share

    def _zones(self) -> list[tuple[str, DropZone, QRect]]:
        for key, chart in self._grid.charts.items():
            if key != self._key and (rect := chart.geometry()).contains(self._place):
                top, third = max(chart.title_height, rect.height() // 4), rect.width() // 3
                return [
                    (key, DropZone.MOVE, rect.adjusted(0, 0, 0, top - rect.height())),
                    (key, DropZone.ADD, rect.adjusted(0, top, -third, 0)),
                    (key, DropZone.ADD_RIGHT, rect.adjusted(rect.width() - third, top, 0, 0)),
                ]
        return []

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, centred = self._context.theme, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap

        def box(rect: QRect, text: str, is_hit: bool, opacity: float = 0.88) -> None:
            (fill := QColor(theme.selection if is_hit else theme.card)).setAlphaF(opacity)
            painter.setBrush(fill)
            painter.setPen(QColor(theme.accent if is_hit else theme.outline))
            painter.drawRoundedRect(rect.adjusted(3, 3, -3, -3), 6, 6)
            painter.setPen(QColor(theme.text))
            painter.drawText(rect.adjusted(8, 0, -8, 0), centred, text)

        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self._corner:
                (columns, share), (_, pitch, height) = self._size(self._corner), self._grid.cell
                size = round(columns * pitch) - 8, round(max(share, 0.5) * height)
                box(QRect(self._corner.left(), self._corner.top(), *size), "", True, 0.5)
                return
            for _, zone, rect in self._zones():
                box(rect, zone.value, rect.contains(self._place))
            name = fitted(self._key, QFontMetricsF(self.font()), 240)
            width = self.fontMetrics().horizontalAdvance(name) + 28
            box(QRect(self._place.x() + 8, self._place.y() + 26, width, 32), name, False, 1)
