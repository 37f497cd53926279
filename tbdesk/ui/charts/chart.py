"""The chart widget: a canvas that handles the mouse, and the pointer that keys move."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, cast

from PySide6.QtCore import QEvent, QMarginsF, QPoint, QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QHelpEvent,
    QHideEvent,
    QKeyEvent,
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QPaintEvent,
    QSinglePointEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QToolTip, QWidget

from tbdesk.charts import navigation
from tbdesk.charts.clipping import Box
from tbdesk.charts.figure import Figure, Pick, Sample
from tbdesk.charts.hover import Hover, hover_at
from tbdesk.charts.limits import x_scale
from tbdesk.charts.scale import Frame
from tbdesk.formats.printed.extras import printed_files
from tbdesk.model.run import STEPPED_KINDS
from tbdesk.ui import widgets
from tbdesk.ui.charts.canvas import Canvas, FigureMaker
from tbdesk.ui.charts.group import ChartGroup
from tbdesk.ui.charts.key_pointer import KeyPointer
from tbdesk.ui.charts.readout import Readout
from tbdesk.ui.keys import is_key
from tbdesk.workspace.charts import ChartView

ZOOM_PER_NOTCH = 1.4
_CORNER_SIZE = 16
_HOVER_MARGINS = QMarginsF(6, 6, 6, 6)  # The first and last points lie on the frame's edge.

# The handlers that pass an event to the scene. Chart overrides them for the events that it handles itself.
_SCENE_HANDLERS: dict[QEvent.Type, Callable[[Canvas, Any], None]] = {
    QEvent.Type.MouseButtonPress: Canvas.mousePressEvent,
    QEvent.Type.MouseButtonDblClick: Canvas.mouseDoubleClickEvent,
    QEvent.Type.MouseMove: Canvas.mouseMoveEvent,
    QEvent.Type.MouseButtonRelease: Canvas.mouseReleaseEvent,
    QEvent.Type.Wheel: Canvas.wheelEvent,
}


class _ChartDrag(NamedTuple):
    """The pointer's position, the frame and the view when a drag began."""

    start: QPointF
    frame: Frame
    view: ChartView
    pans: bool


class Chart(Canvas):
    """Over a scene item that handles drags, such as a ViewBox, the mouse and the wheel go to the scene.

    The right button always opens the chart's menu.
    """

    pressed = Signal()
    menu_requested = Signal(QPoint)
    restore_requested = Signal()
    key_drag_modifiers = Qt.KeyboardModifier.NoModifier
    """A drag with the keyboard's pointer acts as if these keys were held."""

    def __init__(self, group: ChartGroup, readout: Readout, parent: QWidget) -> None:
        super().__init__(group, parent)
        self._readout = readout
        self._pointer: QPointF | None = None
        self.key_pointer = KeyPointer(self)
        self._scene_has_mouse = False
        self._step: int | None = None
        """The step of the point or bar under the pointer."""
        self._undo_click: Callable[[], None] | None = None
        """It is set if the last click has moved the step of all panels, which a double click must take back."""
        self.menu_point: tuple[str, int] | None = None
        """The key of the line and the step of the point on which the menu was opened."""
        self.buttons: list[QWidget] = []
        """Extra buttons for the title row."""
        self._drag: _ChartDrag | None = None
        self.fit_button = widgets.button("Fit", self.fit, "link", "Zoom out to show everything (F, or double-click)")
        self.back_button = widgets.button("Back", self.restore_requested.emit, "link", "Back to all charts (Esc)")
        self._menu_button = widgets.icon_button("more", "Chart menu", self._request_menu)
        for control in (self.fit_button, self.back_button, self._menu_button):
            control.setParent(self.viewport())
            control.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.back_button.hide()
        # Pointer events can come faster than a thousand runs are searched; only the latest matters.
        self._hover_timer = QTimer(self, singleShot=True, interval=0)
        self._hover_timer.timeout.connect(self._hover)

    @property
    def is_pointed_at(self) -> bool:
        return self._pointer is not None

    @property
    def pointer_area(self) -> QRectF:
        """Where the keyboard's pointer can go."""
        return _area(self.frame) if self.frame else QRectF()

    def bind(self, key: str | None, make: FigureMaker | None) -> None:
        if key != self.key:
            self.key_pointer.hide()
        super().bind(key, make)

    def fit(self) -> None:
        if self.key is not None:
            self.group.fit(self.key)

    def zoom(self, factor: float, at: QPointF | None = None) -> None:
        if self.figure and (frame := self._current_frame()):
            at = at or self.key_pointer.place or _area(frame).center()
            self._set_view(navigation.zoomed(self.view, self.figure, frame, at.x(), at.y(), factor))

    def pan(self, dx: float, dy: float) -> None:
        if frame := self._current_frame():
            self._set_view(navigation.panned(self.view, frame, dx, dy))

    def take_key(self, event: QKeyEvent) -> bool:
        """Returns whether the chart has used a key, which the grid then leaves alone."""
        if is_key(event, "P"):
            self.key_pointer.show()
            return True
        return False

    def pick(self, place: QPointF) -> Pick | None:
        """Returns the bar, cell or other separate item at this place. A chart of a scene overrides this."""
        figure, frame = self.figure, self.frame
        return figure.picker.pick(frame, place.x(), place.y()) if figure and figure.picker and frame else None

    def reading_at(self, place: QPointF) -> Pick | Hover | None:
        """Returns what the readout would show for this place."""
        figure, frame = self.figure, self.frame
        if not (figure and frame and _area(frame).marginsAdded(_HOVER_MARGINS).contains(place)):
            return None
        return self.pick(place) or hover_at(figure, frame, place.x(), place.y())

    def read_aloud(self, place: QPointF) -> str:
        """Shows the readout for this place, and returns its text for a screen reader, or "" if there is none."""
        self._pointer = place
        self._hover()
        return "" if self.pointed is None else self._readout.spoken_text

    def click_by_keys(self, place: QPointF) -> None:
        self.mousePressEvent(self._left_button_event(QEvent.Type.MouseButtonPress, place))
        self.mouseReleaseEvent(self._left_button_event(QEvent.Type.MouseButtonRelease, place))

    def drag_by_keys(self, start: QPointF, before: QPointF | None, place: QPointF, is_finished: bool) -> None:
        """`before` is the pointer's previous place, or None when the drag begins."""
        modifiers = self.key_drag_modifiers
        if before is None:
            self.mousePressEvent(self._left_button_event(QEvent.Type.MouseButtonPress, start, modifiers))
        self.mouseMoveEvent(self._left_button_event(QEvent.Type.MouseMove, place, modifiers))
        if is_finished:
            self.mouseReleaseEvent(self._left_button_event(QEvent.Type.MouseButtonRelease, place, modifiers))

    def cancel_drag(self) -> None:
        self._drag = self.box = None
        self.group.is_panning = False
        self.viewport().update()

    def _left_button_event(
        self, kind: QEvent.Type, place: QPointF, modifiers: Qt.KeyboardModifier = Qt.KeyboardModifier.NoModifier
    ) -> QMouseEvent:
        left, none = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton
        changed = none if kind == QEvent.Type.MouseMove else left
        held = none if kind == QEvent.Type.MouseButtonRelease else left
        return QMouseEvent(kind, place, self.mapToGlobal(place), changed, held, modifiers)

    def arrange(self) -> None:
        self.fit_button.setVisible(self.view.is_zoomed)
        for button in self.buttons:
            if button.parent() is self:  # Screen readers and the chart's mouse handlers see only the viewport.
                button.setParent(self.viewport())
                button.show()
        right = self.width() - 8
        for control in (self._menu_button, self.back_button, self.fit_button, *self.buttons):
            if control is self._menu_button or not control.isHidden():
                control.adjustSize()
                right -= control.width() + 2
                control.move(right, (self.title_height - control.height()) // 2 + 3)
        self.title_room = right - 20

    def drawn(self) -> None:
        self.arrange()
        if self._pointer:
            self._hover_timer.start()

    def forget_pointer(self) -> None:
        self._pointer = None
        self._end_hover()

    def resized(self) -> None:
        super().resized()
        self.arrange()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.key_pointer.place is not None:
            with QPainter(self.viewport()) as painter:
                self.key_pointer.paint(painter)

    def hideEvent(self, event: QHideEvent) -> None:
        self.key_pointer.hide()
        super().hideEvent(event)

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QMouseEvent):
            self.key_pointer.hide()
        if event.type() in _SCENE_HANDLERS and self._offer_to_scene(cast(QSinglePointEvent, event)):
            return True
        if isinstance(event, QNativeGestureEvent) and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
            self.zoom(max(0.1, 1 + event.value()), QPointF(self.mapFromGlobal(event.globalPosition())))
            return True
        if event.type() == QEvent.Type.ToolTip:
            request = cast(QHelpEvent, event)
            if request.y() < self.title_height:
                if self.title != self.key:  # A tooltip for a title that shows in full would only cover the legend.
                    QToolTip.showText(request.globalPos(), widgets.tooltip(self.key or ""), self)
                return True
        return super().viewportEvent(event)

    def _offer_to_scene(self, event: QSinglePointEvent) -> bool:
        """Returns whether the event went to the scene."""
        if event.button() == Qt.MouseButton.RightButton:
            return False
        # Decide only while no button was already held, so that a drag stays with the scene or chart it began on.
        if event.buttons() == event.button():
            had_mouse = self._scene_has_mouse
            items = self.items(event.position().toPoint())
            self._scene_has_mouse = any(hasattr(item, "mouseDragEvent") for item in items)
            if had_mouse and not self._scene_has_mouse:
                super().leaveEvent(event)
            elif self._scene_has_mouse and not had_mouse:
                self.forget_pointer()
                self.viewport().unsetCursor()
        if not self._scene_has_mouse:
            return False
        if event.type() == QEvent.Type.MouseButtonPress:
            self.pressed.emit()
        _SCENE_HANDLERS[event.type()](self, event)
        if event.type() != QEvent.Type.Wheel:
            event.accept()  # pyqtgraph leaves a press unaccepted, and the grid would take it as a click beside a chart.
        return True

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.zoom(ZOOM_PER_NOTCH ** (event.angleDelta().y() / 120), event.position())
        else:
            event.ignore()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.pressed.emit()
        self._undo_click = None
        is_left = event.button() == Qt.MouseButton.LeftButton
        shifted = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        if is_left and not shifted and (grip := self._grip_at(event.position())):
            self.group.grabbed.emit(self.key, grip == Qt.CursorShape.SizeFDiagCursor, event.globalPosition().toPoint())
        elif (is_left or event.button() == Qt.MouseButton.MiddleButton) and (frame := self._current_frame()):
            self._drag = _ChartDrag(event.position(), frame, self.view, pans=shifted or not is_left)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._pointer = event.position()
        if self._drag is None:
            self.viewport().setCursor(self._grip_at(event.position()) or Qt.CursorShape.ArrowCursor)
            self._hover_timer.start()
            return
        start, frame, view, pans = self._drag
        moved = event.position() - start
        self._end_hover()
        if pans:
            self.viewport().setCursor(Qt.CursorShape.ClosedHandCursor)
            self.group.is_panning = True
            # A sideways drag is never exactly horizontal. A small dy must not stop y from fitting the data.
            dy = moved.y() if view.y.is_set or abs(moved.y()) >= navigation.MIN_DRAG else 0
            self._set_view(navigation.panned(view, frame, moved.x(), dy))
        else:
            self.box = _dragged_box(start, event.position(), _area(frame), bool(self.figure and self.figure.is_brushed))
            self.viewport().update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        drag, box = self._drag, self.box
        self._drag = self.box = None
        self.viewport().unsetCursor()
        self.group.is_panning = False
        if drag and not drag.pans and not box and self.key is not None:
            self._pointer = event.position()
            self.group.clicked.emit(self.key, self._hover())
            if (
                self.figure
                and self.figure.sets_step
                and self._step is not None
                and any(run.kinds & STEPPED_KINDS or printed_files(run) for run in self.group.context.snapshot.runs)
            ):
                linked = self.group.context.linked
                self._undo_click = partial(linked.set_step, linked.step)
                linked.set_step(self._step)
        if drag and box and self.figure and self.figure.is_brushed:
            left, right = drag.frame.x.value(box.left()), drag.frame.x.value(box.right())
            top, bottom = drag.frame.y.value(box.top()), drag.frame.y.value(box.bottom())
            self.group.brushed.emit(self.key, Box(left, top, right, bottom))
        elif drag and box and self.figure:
            area = _area(drag.frame)
            x = (box.left(), box.right()) if box.width() < area.width() else (0.0, 0.0)
            y = (box.top(), box.bottom()) if box.height() < area.height() else (0.0, 0.0)
            self._set_view(navigation.boxed(drag.view, self.figure, drag.frame, x, y))
        self.viewport().update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            if self._undo_click:
                self._undo_click()
            self.fit()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self._pointer = QPointF(event.pos())
        key = self._hover()
        self.menu_point = None if key is None or self._step is None else (key, self._step)
        self.menu_requested.emit(event.globalPos())

    def enterEvent(self, event: QEvent) -> None:
        self.viewport().update()

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self.forget_pointer()
        self.viewport().update()

    def _grip_at(self, place: QPointF) -> Qt.CursorShape | None:
        """Returns the cursor for moving the chart by its title or resizing it by its corner, or None elsewhere."""
        if not self.group.is_arrangeable or not self.back_button.isHidden():
            return None
        if place.x() > self.width() - _CORNER_SIZE and place.y() > self.height() - _CORNER_SIZE:
            return Qt.CursorShape.SizeFDiagCursor
        return Qt.CursorShape.OpenHandCursor if place.y() < self.title_height - 4 else None

    def _request_menu(self) -> None:
        self.menu_point = None
        self.menu_requested.emit(self._menu_button.mapToGlobal(self._menu_button.rect().bottomLeft()))

    def _set_view(self, view: ChartView) -> None:
        if (
            self.key is not None
            and view != self.view
            and not (self.figure and (self.figure.is_brushed or self.figure.scene))
        ):
            self.group.set_view(self.key, view)

    def _current_frame(self) -> Frame | None:
        """Returns the frame of the current view. The picture may lag behind, and quick gestures must still add up."""
        if self.frame is None or self.figure is None:
            return None
        x = x_scale(self.figure, self.view)
        y, limits = self.frame.y, self.view.y
        if limits.low is not None and limits.high is not None and (limits.low > 0 or not y.log):
            y = y._replace(low=limits.low, high=limits.high)
        return self.frame._replace(x=self.frame.x._replace(low=x.low, high=x.high), y=y)

    def _hover(self) -> str | None:
        """Updates the readout and the highlight. Returns the key of the line or bar under the pointer."""
        context = self.group.context
        pointer, figure, frame = self._pointer, self.figure, self.frame
        is_dragging = self._drag or self.box or self.group.is_panning
        if not (pointer and figure and frame and not is_dragging and (reading := self.reading_at(pointer))):
            self._end_hover()
            return None
        place = self.mapTo(self._readout.parentWidget() or self, pointer.toPoint())
        if isinstance(reading, Pick):
            self.pointed = []
            key, x = reading.key, frame.x.value(pointer.x())
            self._step = reading.step
            self._readout.present_pick(reading, context.theme, place)
        else:
            self.pointed = reading.entries
            key, x = reading.nearest.layer.key, reading.nearest.sample.x
            self._step = _step_of(figure, reading.nearest.sample)
            self._readout.present(reading, figure, context.theme, place)
        if figure.scene:
            return None
        context.linked.highlight(key)
        self.group.move_cursor(self.key or "", x)
        self.viewport().update()
        return key

    def _end_hover(self) -> None:
        self._step = None
        if self.pointed is not None:
            self.pointed = None
            self._readout.hide()
            self.group.context.linked.highlight(None)
            self.group.move_cursor(self.key or "", None)


def _step_of(figure: Figure, sample: Sample) -> int | None:
    """A group's points have no step, so their x is used if the axis shows steps."""
    if sample.runs is None:
        return sample.step
    return round(sample.x) if figure.x.is_step else None


def _area(frame: Frame) -> QRectF:
    box = frame.box
    return QRectF(QPointF(box.left, box.top), QPointF(box.right, box.bottom))


def _dragged_box(start: QPointF, end: QPointF, area: QRectF, is_brush: bool) -> QRectF | None:
    """A horizontal drag selects a range of x, and a vertical drag selects a range of y."""
    box = QRectF(start, end).normalized()
    is_narrow, is_flat = box.width() < navigation.MIN_DRAG, box.height() < navigation.MIN_DRAG
    if is_narrow and is_flat:
        return None
    if is_brush:  # Widen a thin box, so that a drag along an axis covers that axis.
        dx = 12 if is_narrow else 0
        dy = 12 if is_flat else 0
        box = box.adjusted(-dx, -dy, dx, dy)
    elif is_narrow:
        box = QRectF(area.left(), box.top(), area.width(), box.height())
    elif is_flat:
        box = QRectF(box.left(), area.top(), box.width(), area.height())
    box = box.intersected(area)
    return None if box.isEmpty() else box
