"""The chart of an embedding, in which points are hovered over, clicked and lassoed."""

from typing import Protocol

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPen, QPolygonF
from PySide6.QtWidgets import QGraphicsPolygonItem, QWidget

from tbdesk.charts.camera import SceneProjection
from tbdesk.charts.figure import Pick
from tbdesk.features.embeddings.analysis.lasso import inside_outline
from tbdesk.features.embeddings.cloud import Indices
from tbdesk.features.embeddings.ui.scene import CloudScene
from tbdesk.ui.charts.camera_chart import CameraChart, scene_projection
from tbdesk.ui.charts.group import ChartGroup
from tbdesk.ui.charts.pens import PaintTarget
from tbdesk.ui.charts.readout import Readout

_REACH = 12
_MAX_FACTS = 12


class PointChooser(Protocol):
    def is_lasso_on(self) -> bool: ...
    def choose_point(self, point: int | None) -> None: ...
    def choose_lassoed(self, points: Indices) -> None: ...


class CloudChart(CameraChart):
    key_drag_modifiers = Qt.KeyboardModifier.ControlModifier  # Space draws a lasso, as zooming has keys of its own.

    def __init__(self, chooser: PointChooser, group: ChartGroup, readout: Readout, parent: QWidget) -> None:
        super().__init__(group, readout, parent)
        self._chooser = chooser
        self._corners: list[QPointF] = []
        self._lasso = QGraphicsPolygonItem()
        self.scene().addItem(self._lasso)

    @property
    def cloud_scene(self) -> CloudScene | None:
        return self.figure.scene if self.figure and isinstance(self.figure.scene, CloudScene) else None

    @property
    def projection(self) -> SceneProjection | None:
        """Leaves out the legend."""
        whole, scene = super().projection, self.cloud_scene
        if whole is None or scene is None:
            return None
        area = QRectF(QPointF(whole.box.left, whole.box.top), QPointF(whole.box.right, whole.box.bottom))
        return scene_projection(self.view, scene.bounds, scene.plot_area(area, PaintTarget.SCREEN))

    def point_near(self, place: QPointF) -> int | None:
        if not ((scene := self.cloud_scene) and (projection := self.projection)):
            return None
        visible = scene.visible_points(projection)
        distances = np.hypot(visible.x - place.x(), visible.y - place.y())
        near = np.flatnonzero(distances <= _REACH)
        marked = near[visible.entries[near] >= scene.cloud.faded_count]
        near = marked if len(marked) else near
        return int(scene.cloud.order[visible.entries[near[distances[near].argmin()]]]) if len(near) else None

    def pick(self, place: QPointF) -> Pick | None:
        if self._corners or not (scene := self.cloud_scene) or (point := self.point_near(place)) is None:
            return None
        facts = [(name, column[point]) for name, column in scene.cloud.source.points.labels.items()]
        return Pick(str(point), scene.cloud.name_of(point), [*facts[:_MAX_FACTS], ("Point", f"{point:,}")])

    def click(self, place: QPointF, is_double: bool) -> None:
        if is_double:
            self.fit()
        else:
            self._chooser.choose_point(self.point_near(place))

    def take_drag(self, start: QPointF, place: QPointF, modifiers: Qt.KeyboardModifier, is_finished: bool) -> bool:
        pans = bool(modifiers & Qt.KeyboardModifier.ShiftModifier)
        wants_lasso = bool(modifiers & Qt.KeyboardModifier.ControlModifier) or (
            self._chooser.is_lasso_on() and not pans
        )
        if not (self._corners or wants_lasso):
            return False
        self._corners = [*(self._corners or [start]), place]
        if is_finished:
            corners, self._corners = self._corners, []
            self._select(corners)
        colour = QColor(self.group.context.theme.accent)
        self._lasso.setPen(QPen(colour, 1))
        colour.setAlphaF(0.12)
        self._lasso.setBrush(colour)
        self._lasso.setPolygon(QPolygonF(self._corners))
        return True

    def cancel_drag(self) -> None:
        self._corners = []
        self._lasso.setPolygon(QPolygonF())
        super().cancel_drag()

    def _select(self, corners: list[QPointF]) -> None:
        if (scene := self.cloud_scene) and (projection := self.projection):
            visible = scene.visible_points(projection)
            is_inside = inside_outline(visible.x, visible.y, np.array([(one.x(), one.y()) for one in corners]))
            self._chooser.choose_lassoed(np.sort(scene.cloud.order[visible.entries[is_inside]]))
