"""A chart of a scene that is panned, zoomed and turned: a mesh, a cloud of points, or a diagram."""

from dataclasses import replace
from typing import Any, Protocol, runtime_checkable

from pyqtgraph import ViewBox
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QKeyEvent, QPainter
from PySide6.QtWidgets import QWidget

from tbdesk.charts.camera import SceneBounds, SceneProjection, SceneSpace, aimed, projection_of, scale_limits, turned
from tbdesk.charts.clipping import Box
from tbdesk.charts.figure import Pick
from tbdesk.charts.navigation import MIN_DRAG
from tbdesk.model.pausing import Pausable
from tbdesk.ui.charts.chart import ARROWS, ZOOM_PER_NOTCH, Chart
from tbdesk.ui.charts.group import ChartGroup
from tbdesk.ui.charts.pens import PaintStyle
from tbdesk.ui.charts.readout import Readout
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
    """Keeps its camera in the chart's view. A subclass overrides the three methods that say so.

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

    def pick(self, place: QPointF) -> Pick | None:
        """Override this to show a readout for what is under the pointer."""
        return None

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
            self.view_box.scaleBy((shrinkage, shrinkage), at)
            self._follow_view_box(projection)

    def zoom_to(self, box: QRectF) -> None:
        """Fills the chart with what is now in this box of pixels."""
        if projection := self._reset_view_box():
            self.view_box.setRange(box, padding=0)
            self._follow_view_box(projection)

    def take_key(self, event: QKeyEvent) -> bool:
        if not (self._is_solid and event.key() in ARROWS and event.modifiers() & Qt.KeyboardModifier.ControlModifier):
            return False
        right, down = ARROWS[event.key()]
        self.turn(right * _DEGREES_PER_KEY, down * _DEGREES_PER_KEY)
        return True

    def drawn(self) -> None:
        super().drawn()
        self.view_box.setVisible(self._reset_view_box() is not None)

    def point_at(self, place: QPointF) -> None:
        self._pointer = place
        self._hover_timer.start()

    def drag(self, event: Any) -> None:
        """Takes pyqtgraph's MouseDragEvent."""
        start, place, is_finished = QPointF(event.buttonDownScenePos()), QPointF(event.scenePos()), event.isFinish()
        moved = place - QPointF(event.lastScenePos())
        is_left = event.button() == Qt.MouseButton.LeftButton
        self._pointer = place
        self._end_hover()
        if is_left and self.take_drag(start, place, event.modifiers(), is_finished):
            return
        pans = not is_left or bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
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

    def _hover(self) -> str | None:
        pointer = self._pointer
        if pointer is None or self.box or self.group.is_panning or not (pick := self.pick(pointer)):
            self._end_hover()
            return None
        self.pointed = []
        place = self.mapTo(self._readout.parentWidget() or self, pointer.toPoint())
        self._readout.present_pick(pick, self.group.context.theme, place)
        return None


class _GestureViewBox(ViewBox):  # type: ignore[misc]
    """pyqtgraph's view box, with the gestures that all charts have in place of its own."""

    def __init__(self, chart: CameraChart) -> None:
        super().__init__(lockAspect=True, invertY=True, enableMenu=False, defaultPadding=0)
        self._chart = chart

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        event.accept()
        self._chart.drag(event)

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
