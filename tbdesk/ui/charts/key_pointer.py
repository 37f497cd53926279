"""A pointer that the keyboard moves over a chart, to read values, click and drag without a mouse."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QLineF, QObject, QPointF, Qt
from PySide6.QtGui import QColor, QContextMenuEvent, QFocusEvent, QKeyEvent, QPainter, QPen
from PySide6.QtWidgets import QWidget

from tbdesk.charts.clipping import Box
from tbdesk.charts.figure import Axis, Unit
from tbdesk.charts.hover import Hover
from tbdesk.charts.numbers import position_text, value_text
from tbdesk.charts.pointer_steps import Direction, next_item, next_point, pixel_of
from tbdesk.ui.keys import ARROWS, ENTER_KEYS, is_key, with_key_names
from tbdesk.ui.screen_reader import announce

if TYPE_CHECKING:
    from tbdesk.ui.charts.chart import Chart

_SMALL_STEP = 10
_LARGE_STEPS_ACROSS = 10
_ARM_LENGTH = 11
_ARM_GAP = 4
_HELP = "Arrows move the pointer, and Ctrl+arrows move it further. Enter clicks, Space drags, and Esc hides it."
_DRAG_HELP = "Dragging. Arrows move the pointer, Space ends the drag, and Esc cancels it."


class KeyPointer(QObject):
    """While it is shown, it takes its keys from the widget that has the focus, which may be the grid of charts."""

    def __init__(self, chart: Chart) -> None:
        super().__init__(chart)
        self._chart = chart
        self.place: QPointF | None = None
        """None while the pointer is hidden."""
        self._drag_start: QPointF | None = None
        self._focus_widget: QWidget | None = None

    def show(self) -> None:
        chart = self._chart
        self.hide()
        chart.pressed.emit()  # As after a click, the chart becomes the current one, and gets the keys.
        self._focus_widget = chart.window().focusWidget()
        if not (self._focus_widget and chart.figure and chart.frame):
            return
        self._focus_widget.installEventFilter(self)
        chart.group.context.notify(with_key_names(_HELP))
        place = chart.pointer_area.center()
        if isinstance(hover := chart.reading_at(place), Hover):
            place = QPointF(*pixel_of(chart.figure, chart.frame, hover.nearest))
        self._move_to(place, remark=with_key_names(_HELP))

    def hide(self) -> None:
        if self.place is None:
            return
        self._cancel_drag()
        self.place = None
        if self._focus_widget:
            self._focus_widget.removeEventFilter(self)
        self._chart.forget_pointer()
        self._chart.viewport().update()

    def paint(self, painter: QPainter) -> None:
        if (place := self.place) is None:
            return
        theme = self._chart.group.context.theme
        directions = [QPointF(*direction) for direction in ARROWS.values()]
        arms = [QLineF(place + one * _ARM_GAP, place + one * _ARM_LENGTH) for one in directions]
        for colour, width in ((theme.card, 4), (theme.text, 2)):  # The outline shows the cross on any colour.
            painter.setPen(QPen(QColor(colour), width))
            painter.drawLines(arms)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if (place := self.place) is None:
            return False
        if isinstance(event, QFocusEvent) and event.lostFocus() and event.reason() != Qt.FocusReason.PopupFocusReason:
            self.hide()
        elif isinstance(event, QContextMenuEvent) and event.reason() == QContextMenuEvent.Reason.Keyboard:
            self._cancel_drag()
            point, as_by_mouse = place.toPoint(), QContextMenuEvent.Reason.Mouse
            self._chart.contextMenuEvent(QContextMenuEvent(as_by_mouse, point, self._chart.mapToGlobal(point)))
            return True
        elif isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            return self._take_key(event, place)
        elif isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride and is_key(event, "Esc"):
            event.accept()  # Otherwise the window's shortcut would take the key.
            return True
        return False

    def _take_key(self, event: QKeyEvent, place: QPointF) -> bool:
        key, area = event.key(), self._chart.pointer_area
        if key in ARROWS and not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            right, down = ARROWS[key]
            if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
                self._move_to(place + QPointF(right * area.width(), down * area.height()) / _LARGE_STEPS_ACROSS)
            else:
                self._move_to(self._next_place(place, (right, down)))
        elif key in (Qt.Key.Key_Home, Qt.Key.Key_End):
            self._move_to(QPointF(area.left() if key == Qt.Key.Key_Home else area.right(), place.y()))
        elif self._drag_start is not None and (key == Qt.Key.Key_Space or key in ENTER_KEYS):
            start, self._drag_start = self._drag_start, None
            self._chart.drag_by_keys(start, place, place, is_finished=True)
            self._move_to(place, remark="The drag has ended.")
        elif key == Qt.Key.Key_Space:
            self._drag_start = place
            self._chart.drag_by_keys(place, None, place, is_finished=False)
            self._chart.group.context.notify(_DRAG_HELP)
            announce(self._chart, _DRAG_HELP)
        elif key in ENTER_KEYS:
            self._chart.click_by_keys(place)
        elif key == Qt.Key.Key_Escape and self._drag_start is not None:
            self._cancel_drag()
            self._move_to(place, remark="The drag was cancelled.")
        elif key == Qt.Key.Key_Escape or is_key(event, "P"):
            self.hide()
        else:
            return False
        return True

    def _next_place(self, place: QPointF, direction: Direction) -> QPointF:
        """Returns the place of the next value. During a drag, or if there is none, the pointer takes a small step."""
        chart, start = self._chart, (place.x(), place.y())
        if self._drag_start is None and chart.figure and chart.frame:
            if isinstance(hover := chart.reading_at(place), Hover):
                return QPointF(*(next_point(chart.figure, chart.frame, hover, start, direction) or start))
            area = chart.pointer_area
            box = Box(area.left(), area.top(), area.right(), area.bottom())
            if found := next_item(lambda pixel: chart.pick(QPointF(*pixel)), box, start, direction):
                return QPointF(*found)
        return place + QPointF(*direction) * _SMALL_STEP

    def _move_to(self, wanted: QPointF, remark: str = "") -> None:
        chart, area, before = self._chart, self._chart.pointer_area, self.place
        x, y = min(max(wanted.x(), area.left()), area.right()), min(max(wanted.y(), area.top()), area.bottom())
        self.place = place = QPointF(x, y)
        values = ""
        if self._drag_start is None:
            values = chart.read_aloud(place)
        else:
            chart.drag_by_keys(self._drag_start, before, place, is_finished=False)
        announce(chart, f"{values or self._position_text(place)}. {remark}".strip())
        chart.viewport().update()

    def _position_text(self, place: QPointF) -> str:
        figure, frame, area = self._chart.figure, self._chart.frame, self._chart.pointer_area
        x = f"{(place.x() - area.left()) / max(area.width(), 1):.0%} from the left"
        y = f"{(place.y() - area.top()) / max(area.height(), 1):.0%} from the top"
        if figure and frame and not figure.scene:
            x = _axis_text(figure.x, frame.x.value(place.x())) or x
            y = _axis_text(figure.y, frame.y.value(place.y())) or y
        return f"{x}, {y}"

    def _cancel_drag(self) -> None:
        if self._drag_start is not None:
            self._drag_start = None
            self._chart.cancel_drag()


def _axis_text(axis: Axis, value: float) -> str:
    """Returns "" for an axis of names."""
    if not axis.has_numbers:
        return ""
    text = value_text(value, 4) if axis.unit is Unit.NUMBER else position_text(value, axis.unit)
    return f"{axis.label} {text}".strip()
