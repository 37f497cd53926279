"""Moving or combining charts by dragging their titles, and resizing them by dragging their corners."""

from enum import Enum

from PySide6.QtCore import QEvent, QObject, QPoint, QRect, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QFontMetricsF, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QApplication, QWidget

from tbdesk.ui.charts.grid import ChartGrid
from tbdesk.ui.charts.group import ChartGroup
from tbdesk.ui.charts.text import fitted

_SCROLL_MARGIN = 36  # The grid scrolls while the pointer is this near to its top or bottom.


class DropZone(Enum):
    MOVE = "Move here"
    ADD = "Add to this chart"
    ADD_RIGHT = "Add on a second y axis"


class ChartDragOverlay(QWidget):
    """Covers the grid during a drag. It filters the application's events, as the pressed chart may scroll away."""

    dropped = Signal(str, str, object)
    """Carries the keys of the dragged chart and of the chart under it, and the DropZone."""
    resized = Signal(str, int, float)

    def __init__(self, grid: ChartGrid, group: ChartGroup) -> None:
        super().__init__(grid)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.hide()
        self._grid, self._context = grid, group.context
        self._key = ""
        self._start, self._pointer = QPoint(), QPoint()
        self._resized_from: QRect | None = None
        """The chart's geometry when the drag began. None unless its corner is being dragged."""
        self._scroll_timer = QTimer(self, interval=16)
        self._scroll_timer.timeout.connect(self._scroll)
        group.is_arrangeable = True
        group.grabbed.connect(self._begin)

    def _begin(self, key: str, by_corner: bool, place: QPoint) -> None:
        self._key, self._start = key, self._grid.mapFromGlobal(place)
        self._resized_from = self._grid.charts[key].geometry() if by_corner else None
        if application := QApplication.instance():
            application.installEventFilter(self)

    def _end(self) -> None:
        self._scroll_timer.stop()
        self.hide()
        if application := QApplication.instance():
            application.removeEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape:
            self._end()
        if not isinstance(event, QMouseEvent):
            return False
        self._pointer = self._grid.mapFromGlobal(event.globalPosition().toPoint())
        is_dragging = self.isVisible()
        if not event.buttons() & Qt.MouseButton.LeftButton:
            self._end()
            if is_dragging and self._resized_from:
                self.resized.emit(self._key, *self._size(self._resized_from))
            elif is_dragging:
                for key, zone, rect in self._zones():
                    if rect.contains(self._pointer):
                        self.dropped.emit(self._key, key, zone)
                        break
        elif is_dragging or (self._pointer - self._start).manhattanLength() > QApplication.startDragDistance():
            self.setGeometry(self._grid.rect())
            self.show()
            self.raise_()
            self.update()
            if not (self._resized_from or self._scroll_timer.isActive()):
                self._scroll_timer.start()
            return event.type() == QEvent.Type.MouseMove
        return False

    def _scroll(self) -> None:
        y, bar = self._pointer.y(), self._grid.verticalScrollBar()
        if overshoot := min(0, y - _SCROLL_MARGIN) + max(0, y - self.height() + _SCROLL_MARGIN):
            bar.setValue(bar.value() + overshoot // 2)
            self.update()

    def _size(self, before: QRect) -> tuple[int, float]:
        """Returns the new width in columns, and the new height as a multiple of the default height."""
        columns, pitch, height = self._grid.cell
        moved = self._pointer - self._start
        rect = before.adjusted(0, 0, moved.x(), moved.y())
        span = min(max(1, round(rect.width() / pitch + 0.2)), columns)
        height_factor = rect.height() / height
        return span, 1 if abs(height_factor - 1) < 0.1 else height_factor

    def _zones(self) -> list[tuple[str, DropZone, QRect]]:
        for key, chart in self._grid.charts.items():
            rect = chart.geometry()
            if key != self._key and rect.contains(self._pointer):
                top, third = max(chart.title_height, rect.height() // 4), rect.width() // 3
                return [
                    (key, DropZone.MOVE, rect.adjusted(0, 0, 0, top - rect.height())),
                    (key, DropZone.ADD, rect.adjusted(0, top, -third, 0)),
                    (key, DropZone.ADD_RIGHT, rect.adjusted(rect.width() - third, top, 0, 0)),
                ]
        return []

    def paintEvent(self, event: QPaintEvent) -> None:
        theme = self._context.theme
        centred = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap

        def paint_box(rect: QRect, text: str, is_hit: bool, opacity: float = 0.88) -> None:
            fill = QColor(theme.selection if is_hit else theme.card)
            fill.setAlphaF(opacity)
            painter.setBrush(fill)
            painter.setPen(QColor(theme.accent if is_hit else theme.outline))
            painter.drawRoundedRect(rect.adjusted(3, 3, -3, -3), 6, 6)
            painter.setPen(QColor(theme.text))
            painter.drawText(rect.adjusted(8, 0, -8, 0), centred, text)

        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self._resized_from:
                columns, height_factor = self._size(self._resized_from)
                _, pitch, height = self._grid.cell
                size = round(columns * pitch) - 8, round(max(height_factor, 0.5) * height)
                paint_box(QRect(self._resized_from.left(), self._resized_from.top(), *size), "", True, 0.5)
                return
            for _, zone, rect in self._zones():
                paint_box(rect, zone.value, rect.contains(self._pointer))
            name = fitted(self._key, QFontMetricsF(self.font()), 240)
            width = self.fontMetrics().horizontalAdvance(name) + 28
            paint_box(QRect(self._pointer.x() + 8, self._pointer.y() + 26, width, 32), name, False, 1)
