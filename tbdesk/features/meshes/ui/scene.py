"""Paints a mesh, with the directions of its axes and a bar that shows its scale."""

import math
from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QImage, QPainter, QPen

from tbdesk.charts.camera import SceneBounds, SceneProjection
from tbdesk.charts.figure import Figure
from tbdesk.features.meshes.options import MeshOptions
from tbdesk.features.meshes.rendering.picture import MeshLook, MeshPicture
from tbdesk.features.meshes.samples import MeshFacts
from tbdesk.model.pausing import Pausable
from tbdesk.ui.charts.camera_chart import scene_projection
from tbdesk.ui.charts.pens import PaintStyle
from tbdesk.ui.charts.placeholder import Placeholder, scene_figure
from tbdesk.workspace.charts import ChartView

_AXIS_LENGTH = 17
_AXIS_SLOTS = {"x": 5, "y": 2, "z": 0}
_MAX_BAR_LENGTH = 70
_WHITE_IN_PLAIN_COLOUR = 0.3  # Shading darkens the run's colour.

Drawing = Callable[[SceneProjection, MeshLook, float], Pausable[tuple[MeshPicture, str]]]
"""Also takes the density. Returns the picture, and a message if it lacks a part of the mesh."""


class MeshScene(NamedTuple):
    draw: Drawing
    bounds: SceneBounds
    slot: int
    shows_edges: bool

    def paint(self, painter: QPainter, area: QRectF, view: ChartView, paint_style: PaintStyle) -> Pausable[None]:
        if area.isEmpty():
            return
        projection = scene_projection(view, self.bounds, area)
        run_colour = paint_style.colour(self.slot)
        channels = run_colour.red(), run_colour.green(), run_colour.blue()
        colour = tuple(round(value + (255 - value) * _WHITE_IN_PLAIN_COLOUR) for value in channels)
        picture, message = yield from self.draw(projection, MeshLook(colour, self.shows_edges), paint_style.density)
        height, width, _ = picture.pixels.shape
        image = QImage(picture.pixels.data, width, height, QImage.Format.Format_RGBA8888_Premultiplied)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(area, image)
        _paint_axes(painter, area, projection, paint_style)
        _paint_scale_bar(painter, area, projection.scale, paint_style)
        _paint_message(painter, area, message, paint_style)


def mesh_figure(
    title: str, facts: MeshFacts, draw: Drawing, bounds: SceneBounds | None, slot: int, options: MeshOptions
) -> Figure:
    """`bounds` are those of all the meshes that share the camera."""
    if facts.bounds is None or bounds is None:
        return scene_figure(title, Placeholder("There are no vertices to draw."), facts.subtitle, facts.notes)
    scene = MeshScene(draw, bounds._replace(up=options.up), slot, options.edges)
    return scene_figure(title, scene, facts.subtitle, facts.notes)


def _paint_axes(painter: QPainter, area: QRectF, projection: SceneProjection, paint_style: PaintStyle) -> None:
    metrics = QFontMetricsF(painter.font())
    reach = _AXIS_LENGTH + metrics.height() * 0.45
    origin = area.bottomLeft() + QPointF(reach + 4, -reach - 4)
    for (name, slot), (right, down, _) in zip(_AXIS_SLOTS.items(), projection.axes.T, strict=True):
        direction = QPointF(right, down)
        painter.setPen(QPen(paint_style.colour(slot), 1.3))
        painter.drawLine(origin, origin + direction * _AXIS_LENGTH)
        if (length := math.hypot(right, down)) > 0.2:  # An axis that points at the viewer has no room for its name.
            centre = origin + direction * (_AXIS_LENGTH + (reach - _AXIS_LENGTH) / length)
            painter.drawText(centre + QPointF(-metrics.horizontalAdvance(name) / 2, metrics.xHeight() / 2), name)


def _paint_scale_bar(painter: QPainter, area: QRectF, scale: float, paint_style: PaintStyle) -> None:
    longest = _MAX_BAR_LENGTH / scale
    if not 1e-300 < longest < 1e300:
        return
    power = 10.0 ** math.floor(math.log10(longest))
    length = next((factor * power for factor in (5, 2) if factor * power <= longest), power)
    right, y = area.right() - 2, area.bottom() - 5
    left, text = right - length * scale, f"{length:g}"
    painter.setPen(QPen(QColor(paint_style.theme.muted), 1))
    painter.drawLines([QLineF(left, y, right, y), QLineF(left, y - 3, left, y), QLineF(right, y - 3, right, y)])
    width = QFontMetricsF(painter.font()).horizontalAdvance(text)
    painter.drawText(QPointF(min((left + right - width) / 2, right - width), y - 6), text)


def _paint_message(painter: QPainter, area: QRectF, message: str, paint_style: PaintStyle) -> None:
    if message:
        flags = Qt.AlignmentFlag.AlignTop | Qt.TextFlag.TextWordWrap
        painter.fillRect(painter.boundingRect(area, flags, message), QColor(paint_style.theme.card))
        painter.setPen(QColor(paint_style.theme.warning))
        painter.drawText(area, flags, message)
