"""The chart that shows a graph: its mouse, its keys, and where its camera goes when the diagram changes."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QFocusEvent, QKeyEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from tbdesk.charts.camera import SceneProjection, aimed, projection_of
from tbdesk.charts.clipping import Box
from tbdesk.charts.figure import Pick
from tbdesk.features.graphs.diagram import DiagramBox
from tbdesk.features.graphs.navigation import box_at, next_box
from tbdesk.features.graphs.parts import PartKind
from tbdesk.features.graphs.ui.painter import area_of, badge_of, header_of, sign_of
from tbdesk.features.graphs.ui.scene import GraphScene, transform_of, visible_area
from tbdesk.series.reduction import Floats
from tbdesk.ui.charts.camera_chart import CameraChart
from tbdesk.ui.charts.group import ChartGroup
from tbdesk.ui.charts.readout import Readout
from tbdesk.ui.keys import ARROWS, ENTER_KEYS
from tbdesk.workspace.charts import Camera, ChartView

_ZOOM_KEYS: dict[int, float] = {Qt.Key.Key_Plus: 1.5, Qt.Key.Key_Equal: 1.5, Qt.Key.Key_Minus: 1 / 1.5}
_OPENING_KEYS = (*ENTER_KEYS, Qt.Key.Key_Space)
_PAN_PIXELS = 80
_MIN_READABLE_SCALE = 0.55
_READABLE_SCALE = 0.9


class GraphChart(CameraChart):
    """The signals carry the key of a part."""

    selected = Signal(str)
    toggled = Signal(str)
    unfold_toggled = Signal(str)
    trace_toggled = Signal()
    filling_toggled = Signal()

    def __init__(self, group: ChartGroup, readout: Readout, parent: QWidget) -> None:
        super().__init__(group, readout, parent)
        self.setAccessibleName("Diagram of the graph")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(240, 160)
        self.pressed.connect(self.setFocus)
        self.graph_scene: GraphScene | None = None
        """The latest scene, which the picture may lag behind."""
        self._last_click_has_toggled = False
        self._opening_centre: QPointF | None = None
        """Where a diagram that is too large to read whole is first shown. It is not a choice, so it is not stored."""
        group.fitted.connect(self._show_whole)

    @property
    def view(self) -> ChartView:
        view = super().view
        return view if view.camera else replace(view, camera=self._opening_camera())

    def show_scene(self, scene: GraphScene | None, anchor: str | None, reveals: bool) -> None:
        """The box with the key `anchor` stays where it is. The empty key is that of the whole diagram.

        If `reveals`, the selected box is brought into view.
        """
        earlier, before = self.graph_scene, self._latest_projection()
        self.graph_scene = scene
        if scene and (earlier is None or anchor is None):
            self._opening_centre = _first_place(scene)
        now = self._latest_projection()
        if not (scene and now):
            return
        if earlier and before and anchor in earlier.diagram.box_numbers and anchor in scene.diagram.box_numbers:
            old, new = (one.diagram.boxes[one.diagram.box_numbers[anchor]] for one in (earlier, scene))
            if self.view.is_zoomed:
                self._aim(now, before.centre + np.array([new.left - old.left, new.top - old.top, 0]), before.scale)
            elif anchor and now.scale < _MIN_READABLE_SCALE and now.scale < before.scale:
                self._bring_into_view(new)
        if reveals and scene.marks.selected is not None:
            self._bring_into_view(scene.diagram.boxes[scene.marks.selected])
        if scene.marks.selected is not None:
            text = scene.diagram.boxes[scene.marks.selected].text
            self.setAccessibleDescription(" ".join(filter(None, [text.title, text.detail, text.badge])))

    def box_at(self, place: QPointF) -> DiagramBox | None:
        if not (self.graph_scene and (point := self._to_diagram(place)) is not None) or self._minimap_at(place):
            return None
        number = box_at(self.graph_scene.diagram, point.x(), point.y())
        return self.graph_scene.diagram.boxes[number] if number else None

    def pick(self, place: QPointF) -> Pick | None:
        box, point = self.box_at(place), self._to_diagram(place)
        if not (box and self.graph_scene and point is not None and header_of(box).contains(point)):
            return None
        part, graph = box.part, self.graph_scene.diagram.outline.wiring.graph
        facts = [("Nodes", f"{part.size:,}") if part.children else ("Op", graph.nodes[part.name].op)]
        if part.kind is PartKind.REPEAT:
            facts.append(("Copies", f"{part.copies:,}"))
        if box.shape:
            facts.append(("Output", box.shape))
        return Pick(part.key, part.label if part.kind is PartKind.REPEAT else part.name, facts)

    def click(self, place: QPointF, is_double: bool) -> None:
        if self._move_by_minimap(place, place) or (is_double and self._last_click_has_toggled):
            return
        box, point = self.box_at(place), self._to_diagram(place)
        self._last_click_has_toggled = False
        if box is None or point is None:
            if is_double:
                self.fit()
            else:
                self.selected.emit("")
        elif box.text.badge and badge_of(box).contains(point):
            self._last_click_has_toggled = True
            self.unfold_toggled.emit(box.part.key)
        elif box.part.children and (is_double or sign_of(box).contains(point)):
            self._last_click_has_toggled = True
            self.toggled.emit(box.part.key)
        else:
            self.selected.emit(box.part.key)

    def take_drag(self, start: QPointF, place: QPointF, modifiers: Qt.KeyboardModifier, is_finished: bool) -> bool:
        return self._move_by_minimap(start, place)

    def viewportEvent(self, event: QEvent) -> bool:
        """The diagram fills its panel, so it is the page that a plain wheel scrolls."""
        is_plain_wheel = isinstance(event, QWheelEvent) and not event.modifiers() & Qt.KeyboardModifier.ControlModifier
        if isinstance(event, QWheelEvent) and is_plain_wheel and self.view.is_zoomed:
            moved = event.pixelDelta() if not event.pixelDelta().isNull() else event.angleDelta() / 2
            self.pan(moved.x(), moved.y())
            return True
        return super().viewportEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, scene = event.key(), self.graph_scene
        if scene is None:
            event.ignore()
            return
        number = scene.marks.selected
        part = None if number is None else scene.diagram.boxes[number].part
        if key in ARROWS and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.pan(-_PAN_PIXELS * ARROWS[key][0], -_PAN_PIXELS * ARROWS[key][1])
        elif key in ARROWS:
            if following := next_box(scene.diagram, number, *ARROWS[key]):
                self._bring_into_view(scene.diagram.boxes[following])
                self.selected.emit(scene.diagram.boxes[following].part.key)
        elif key in _ZOOM_KEYS:
            self.zoom(_ZOOM_KEYS[key])
        elif key in _OPENING_KEYS and part and part.children:
            self.toggled.emit(part.key)
        elif key in _OPENING_KEYS:
            self.filling_toggled.emit()
        elif part and key == Qt.Key.Key_Backspace and (outer := scene.diagram.outer_box(part)):
            self.toggled.emit(outer.key)
        elif part and key == Qt.Key.Key_U:
            self.unfold_toggled.emit(part.key)
        elif key == Qt.Key.Key_T:
            self.trace_toggled.emit()
        elif not self.take_key(event):
            event.ignore()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        box = self.box_at(QPointF(event.pos())) if event.reason() == QContextMenuEvent.Reason.Mouse else None
        if box:
            self.selected.emit(box.part.key)
        self.menu_requested.emit(event.globalPos())

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.is_current = event.reason() in (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason)
        self.viewport().update()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.is_current = False
        self.viewport().update()

    def _opening_camera(self) -> Camera | None:
        centre, scene = self._opening_centre, self.graph_scene
        box = Box(0, 2 * self.title_height, self.width(), self.height())
        if centre is None or scene is None or projection_of(None, scene.bounds, box).scale >= _MIN_READABLE_SCALE:
            return None
        x = _within(centre.x(), (box.right - box.left) / _READABLE_SCALE, scene.diagram.width)
        y = _within(centre.y(), (box.bottom - box.top) / _READABLE_SCALE, scene.diagram.height)
        return aimed(None, scene.bounds, box, np.array([x, y, 0]), _READABLE_SCALE)

    def _show_whole(self) -> None:
        self._opening_centre = None
        self.redraw()

    def _latest_projection(self) -> SceneProjection | None:
        if self.graph_scene is None:
            return None
        drawn = self.projection
        box = drawn.box if drawn else Box(0, self.title_height, self.width(), self.height())
        return projection_of(self.view.camera, self.graph_scene.bounds, box)

    def _to_diagram(self, place: QPointF) -> QPointF | None:
        projection = self._latest_projection()
        return transform_of(projection).inverted()[0].map(place) if projection else None

    def _aim(self, projection: SceneProjection, centre: Floats, scale: float) -> None:
        if self.graph_scene:
            self.set_camera(aimed(self.view.camera, self.graph_scene.bounds, projection.box, centre, scale))

    def _bring_into_view(self, box: DiagramBox) -> None:
        """Zooms in if the box could not be read. Of a box that is larger than the view, its start is shown."""
        if not (projection := self._latest_projection()):
            return
        visible, is_readable = visible_area(projection), projection.scale >= _MIN_READABLE_SCALE
        scale = projection.scale if is_readable else _READABLE_SCALE
        room = visible.size() * (0.9 * projection.scale / scale)
        wanted = QRectF(area_of(box).topLeft(), area_of(box).size().boundedTo(room))
        if not (is_readable and visible.contains(wanted)):
            self._aim(projection, np.array([wanted.center().x(), wanted.center().y(), 0]), scale)

    def _minimap_at(self, place: QPointF) -> QRectF | None:
        projection = self._latest_projection()
        minimap = self.graph_scene.minimap_area(projection) if self.graph_scene and projection else None
        return minimap if minimap and minimap.contains(place) else None

    def _move_by_minimap(self, start: QPointF, place: QPointF) -> bool:
        minimap, projection = self._minimap_at(start), self._latest_projection()
        if not (minimap and projection and self.graph_scene):
            return False
        centre = self.graph_scene.minimap_projection(minimap).to_scene(place.x(), place.y())
        self._aim(projection, np.clip(centre, 0, self.graph_scene.bounds.high), projection.scale)
        return True


def _first_place(scene: GraphScene) -> QPointF | None:
    """Returns the place of the selected box, or else of the first NaN, or else of the model's first node."""
    diagram, marks = scene.diagram, scene.marks
    number = marks.selected or marks.origin or next(iter(diagram.box_of_leaf), 0)
    return header_of(diagram.boxes[number]).center() if number else None


def _within(centre: float, shown_length: float, length: float) -> float:
    """Moves the centre of a view so that it does not reach beyond the diagram, but for a small margin."""
    half = min(0.48 * shown_length, length / 2)
    return min(max(centre, half), length - half)
