"""A chart of a scene that is panned, zoomed and turned: a mesh, a cloud of points, or a diagram."""

from dataclasses import replace
from typing import Any, Protocol, runtime_checkable

from pyqtgraph import ViewBox
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QKeyEvent, QPainter
from PySide6.QtWidgets import QWidget

from tbdesk.charts.camera import SceneBounds, SceneProjection, SceneSpace, aimed, projection_of, scale_limits, turned
from tbdesk.charts.clipping import Box
from tbdesk.charts.navigation import MIN_DRAG
from tbdesk.model.pausing import Pausable
from tbdesk.ui.charts.chart import ZOOM_PER_NOTCH, Chart
from tbdesk.ui.charts.group import ChartGroup
from tbdesk.ui.charts.pens import PaintStyle
from tbdesk.ui.charts.readout import Readout
from tbdesk.ui.keys import ARROWS
from tbdesk.workspace.charts import Camera, ChartView

_DEGREES_PER_PIXEL = 0.4
_DEGREES_PER_KEY = 15


@runtime_checkable
class CameraScene(Protocol):
    """What a Figure's `scene` must be for a CameraChart."""

    @property
    def bounds(self) -> SceneBounds: ...

    def paint(self, painter: QPainter, area: QRectF, view: ChartView, paint_style: PaintStyle) -> Pausable[None]:
        """Paints for the screen on the GUI thread, and for a saved picture on another. See `scene_projection`."""


def scene_projection(view: ChartView, bounds: SceneBounds, area: QRectF) -> SceneProjection:
    return projection_of(view.camera, bounds, Box(area.left(), area.top(), area.right(), area.bottom()))


class CameraChart(Chart):
    """Keeps its camera in the chart's view. A subclass may override `pick`, `click` and `take_drag`.

    A drag turns a solid scene, and zooms a flat one to a box. Ctrl with an arrow key turns a solid scene.
    """

    def __init__(self, group: ChartGroup, readout: Readout, parent: QWidget) -> None:
        self.view_box = _GestureViewBox(self)
        super().__init__(group, readout, parent)
        self.scene().addItem(self.view_box)
        self.view_box.hide()

    @property
    def bounds(self) -> SceneBounds | None:
        return self.figure.scene.bounds if self.figure and isinstance(self.figure.scene, CameraScene) else None

    @property
    def projection(self) -> SceneProjection | None:
        """The projection of the current view, which the picture may lag behind."""
        if not (self.bounds and self.frame):
            return None
        box = self.frame.box  # The frame of a scene is one pixel wider and higher than its area.
        return projection_of(self.view.camera, self.bounds, box._replace(right=box.right - 1, bottom=box.bottom - 1))

    def click(self, place: QPointF, is_double: bool) -> None:
        """Override this to handle the left button. A double click comes after a single one."""
        if is_double:
            self.fit()

    def take_drag(self, start: QPointF, place: QPointF, modifiers: Qt.KeyboardModifier, is_finished: bool) -> bool:
        """Override this, and return True, to use a drag of the left button for something else, such as a lasso."""
        return False

    def set_camera(self, camera: Camera | None) -> None:
        if self.key is not None and camera != self.view.camera:
            self.group.set_view(self.key, replace(self.view, camera=camera))

    def turn(self, right: float, down: float) -> None:
        self.set_camera(turned(self.view.camera, right, down))

    def pan(self, dx: float, dy: float) -> None:
        if projection := self._reset_view_box():
            self.view_box.translateBy(x=-dx, y=-dy)
            self._follow_view_box(projection)

    def zoom(self, factor: float, at: QPointF | None = None) -> None:
        if self.bounds and (projection := self._reset_view_box()):
            low, high = scale_limits(self.bounds, projection.box)
            shrinkage = projection.scale / min(max(projection.scale * factor, low), high)
            self.view_box.scaleBy((shrinkage, shrinkage), at or self.key_pointer.place)
            self._follow_view_box(projection)

    def zoom_to(self, box: QRectF) -> None:
        """Fills the chart with what is now in this box of pixels."""
        if projection := self._reset_view_box():
            self.view_box.setRange(box, padding=0)
            self._follow_view_box(projection)

    def take_key(self, event: QKeyEvent) -> bool:
        if not (self._is_solid and event.key() in ARROWS and event.modifiers() & Qt.KeyboardModifier.ControlModifier):
            return super().take_key(event)
        right, down = ARROWS[event.key()]
        self.turn(right * _DEGREES_PER_KEY, down * _DEGREES_PER_KEY)
        return True

    def drawn(self) -> None:
        super().drawn()
        self.view_box.setVisible(self._reset_view_box() is not None)

    def point_at(self, place: QPointF) -> None:
        self._pointer = place
        self._hover_timer.start()

    def click_by_keys(self, place: QPointF) -> None:
        self.click(place, is_double=False)

    def drag_by_keys(self, start: QPointF, before: QPointF | None, place: QPointF, is_finished: bool) -> None:
        moved = QPointF() if before is None else place - before
        self.drag(start, place, moved, self.key_drag_modifiers, is_left=True, is_finished=is_finished)

    def cancel_drag(self) -> None:
        super().cancel_drag()
        self.group.view_changed.emit(None)  # A scene may have drawn less while it was dragged.

    def drag(
        self,
        start: QPointF,
        place: QPointF,
        moved: QPointF,
        modifiers: Qt.KeyboardModifier,
        is_left: bool,
        is_finished: bool,
    ) -> None:
        self._pointer = place
        self._end_hover()
        if is_left and self.take_drag(start, place, modifiers, is_finished):
            return
        pans = not is_left or bool(modifiers & Qt.KeyboardModifier.ShiftModifier)
        self.box = None
        if pans or self._is_solid:
            self.group.is_panning = True
            if pans:
                self.pan(moved.x(), moved.y())
            else:
                self.turn(moved.x() * _DEGREES_PER_PIXEL, moved.y() * _DEGREES_PER_PIXEL)
        elif not is_finished:
            self.box = QRectF(start, place).normalized()
        elif min(abs(place.x() - start.x()), abs(place.y() - start.y())) >= MIN_DRAG:
            self.zoom_to(QRectF(start, place).normalized())
        if is_finished and self.group.is_panning:
            self.group.is_panning = False
            self.group.view_changed.emit(None)  # A scene may have drawn less while it was dragged.
        self.viewport().update()

    @property
    def _is_solid(self) -> bool:
        return self.bounds is not None and self.bounds.space is SceneSpace.SOLID

    def _reset_view_box(self) -> SceneProjection | None:
        """Makes the view box show the pixels of the current view, from which a gesture then moves it."""
        if projection := self.projection:
            box = projection.box
            area = QRectF(box.left, box.top, max(box.right - box.left, 1), max(box.bottom - box.top, 1))
            self.view_box.setGeometry(area)
            self.view_box.setRange(area, padding=0)
        return projection

    def _follow_view_box(self, before: SceneProjection) -> None:
        if self.bounds:
            shown: QRectF = self.view_box.viewRect()
            centre = before.to_scene(shown.center().x(), shown.center().y())
            scale = before.scale * self.view_box.width() / shown.width()
            self.set_camera(aimed(self.view.camera, self.bounds, before.box, centre, scale))


class _GestureViewBox(ViewBox):  # type: ignore[misc]
    """pyqtgraph's view box, with the gestures that all charts have in place of its own."""

    def __init__(self, chart: CameraChart) -> None:
        super().__init__(lockAspect=True, invertY=True, enableMenu=False, defaultPadding=0)
        self._chart = chart

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        event.accept()
        start, place = QPointF(event.buttonDownScenePos()), QPointF(event.scenePos())
        moved, is_left = place - QPointF(event.lastScenePos()), event.button() == Qt.MouseButton.LeftButton
        self._chart.drag(start, place, moved, event.modifiers(), is_left, event.isFinish())

    def mouseClickEvent(self, event: Any) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            event.accept()
            self._chart.click(QPointF(event.scenePos()), event.double())

    def hoverEvent(self, event: Any) -> None:
        if not event.isExit():
            self._chart.point_at(QPointF(event.scenePos()))

    def wheelEvent(self, event: Any, axis: int | None = None) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self._chart.zoom(ZOOM_PER_NOTCH ** (event.delta() / 120), event.scenePos())
        else:
            event.ignore()
