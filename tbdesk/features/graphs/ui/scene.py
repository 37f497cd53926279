"""Paints the part of a diagram that is in view, and the minimap."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QTransform

from tbdesk.charts.camera import SceneBounds, SceneProjection, SceneSpace
from tbdesk.features.graphs.diagram import GraphDiagram
from tbdesk.features.graphs.marks import DiagramMarks
from tbdesk.features.graphs.ui.painter import DiagramPainter
from tbdesk.model.pausing import Pausable
from tbdesk.series.reduction import Floats
from tbdesk.ui.charts.camera_chart import scene_projection
from tbdesk.ui.charts.images import paintable_image
from tbdesk.ui.charts.pens import PaintStyle, PaintTarget
from tbdesk.workspace.charts import ChartView

_MAX_FITTED_SCALE = 1.25
_MAX_SAVED_SIDE = 4000
_MIN_SAVED_WIDTH = 520
_MINIMAP_SIZE = QSizeF(150, 130)
_MAX_MINIMAP_SHARE = 0.25
_MIN_MINIMAP_SIDE = 24
_LABEL_REACH = 150
_ITEMS_AT_ONCE = 8


class GraphScene:
    def __init__(self, diagram: GraphDiagram, marks: DiagramMarks) -> None:
        self.diagram, self.marks = diagram, marks
        self.bounds = SceneBounds(
            SceneSpace.PAGE, (0, 0, 0), (diagram.width, diagram.height, 0), max_fitted_scale=_MAX_FITTED_SCALE
        )
        size = QSizeF(max(diagram.width * 1.06, _MIN_SAVED_WIDTH), diagram.height * 1.06)
        self.size = size * min(1, _MAX_SAVED_SIDE / max(size.width(), size.height()))
        """The size of a saved picture."""
        self._minimap: tuple[PaintStyle, QSizeF, QImage] | None = None

    def paint(self, painter: QPainter, area: QRectF, view: ChartView, paint_style: PaintStyle) -> Pausable[None]:
        projection = scene_projection(view, self.bounds, area)
        painter.save()
        try:
            painter.setClipRect(area)
            yield from self._paint_diagram(painter, projection, paint_style)
        finally:
            painter.restore()
        if paint_style.target is PaintTarget.SCREEN and (minimap := self.minimap_area(projection)):
            yield from self._paint_minimap(painter, minimap, projection, paint_style)

    def minimap_area(self, projection: SceneProjection) -> QRectF | None:
        """There is a minimap while a part of the diagram is out of view."""
        whole = QRectF(0, 0, self.diagram.width, self.diagram.height)
        if whole.isEmpty() or visible_area(projection).contains(whole):
            return None
        box = projection.box
        room = _MINIMAP_SIZE.boundedTo(QSizeF(box.right - box.left, box.bottom - box.top) * _MAX_MINIMAP_SHARE)
        size = whole.size().scaled(room, Qt.AspectRatioMode.KeepAspectRatio)
        size = QSizeF(size.expandedTo(QSizeF(_MIN_MINIMAP_SIDE, _MIN_MINIMAP_SIDE)).toSize())
        corner = QPointF(round(box.right), round(box.bottom))
        return QRectF(corner - QPointF(size.width() + 1, size.height() + 1), size)

    def minimap_projection(self, minimap: QRectF) -> SceneProjection:
        return scene_projection(ChartView(), self.bounds, minimap)

    def _paint_diagram(self, painter: QPainter, projection: SceneProjection, paint_style: PaintStyle) -> Pausable[None]:
        diagram, visible = self.diagram, visible_area(projection)
        painter.setTransform(transform_of(projection), combine=True)
        parts = DiagramPainter(painter, diagram, self.marks, paint_style, projection.scale)
        boxes = _touching(diagram.box_bounds, visible.adjusted(-_LABEL_REACH, -20, 0, 0))
        lines = _touching(diagram.line_bounds, visible)
        marked = self.marks.selected_lines | self.marks.bad_lines
        if not parts.shows_plain_lines:
            lines = [number for number in lines if number in marked]
        # Marked lines come last, as they may share a stretch with others.
        lines.sort(key=marked.__contains__)
        for paint, numbers in ((parts.paint_open, boxes), (parts.paint_line, lines), (parts.paint_closed, boxes)):
            for count, number in enumerate(numbers):
                paint(number)
                if count % _ITEMS_AT_ONCE == 0:
                    yield

    def _paint_minimap(
        self, painter: QPainter, minimap: QRectF, projection: SceneProjection, paint_style: PaintStyle
    ) -> Pausable[None]:
        theme = paint_style.theme
        if self._minimap is None or self._minimap[:2] != (paint_style, minimap.size()):
            image = paintable_image((minimap.size() * paint_style.density).toSize(), QImage.Format.Format_RGB32)
            image.setDevicePixelRatio(paint_style.density)
            image.fill(QColor(theme.card))
            with QPainter(image) as small:
                whole = self.minimap_projection(QRectF(QPointF(0, 0), minimap.size()))
                yield from self._paint_diagram(small, whole, paint_style)
            self._minimap = paint_style, minimap.size(), image
        painter.drawImage(minimap.topLeft(), self._minimap[2])
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setPen(QColor(theme.faint))
        painter.drawRect(minimap)
        tint = QColor(theme.accent)
        painter.setPen(QPen(tint, 1))
        tint.setAlphaF(0.12)
        painter.setBrush(tint)
        shown = transform_of(self.minimap_projection(minimap)).mapRect(visible_area(projection))
        painter.drawRect(shown.intersected(minimap))


def transform_of(projection: SceneProjection) -> QTransform:
    """Maps the diagram to pixels."""
    x, y, _ = projection.to_pixels(np.zeros((1, 2)))[:, 0].tolist()
    return QTransform(projection.scale, 0, 0, projection.scale, x, y)


def visible_area(projection: SceneProjection) -> QRectF:
    box = projection.box
    (left, top, _), (right, bottom, _) = (
        projection.to_scene(box.left, box.top),
        projection.to_scene(box.right, box.bottom),
    )
    return QRectF(left, top, right - left, bottom - top)


def _touching(bounds: Floats, area: QRectF) -> list[int]:
    left, top, right, bottom = bounds.T
    touches = (right >= area.left()) & (left <= area.right()) & (bottom >= area.top()) & (top <= area.bottom())
    numbers: list[int] = np.flatnonzero(touches).tolist()
    return numbers
