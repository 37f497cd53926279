"""Paints a cloud of points, on the screen and in saved pictures. Any thread may use it."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QMarginsF, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QImage, QPainter, QPen

from tbdesk.charts.camera import SceneProjection
from tbdesk.charts.figure import Figure
from tbdesk.features.embeddings.cloud import Indices, PointCloud
from tbdesk.features.embeddings.projecting import short_problem
from tbdesk.features.embeddings.raster import DotRaster, dot_radius
from tbdesk.features.embeddings.ui.labels import LabelPlacer
from tbdesk.features.embeddings.ui.legend import legend_width, paint_legend
from tbdesk.features.embeddings.ui.sprites import SpriteImages
from tbdesk.model.pausing import Pausable
from tbdesk.model.problem import Problem
from tbdesk.ui.charts.camera_chart import scene_projection
from tbdesk.ui.charts.pens import PaintStyle, PaintTarget
from tbdesk.ui.charts.placeholder import scene_figure
from tbdesk.ui.charts.text import chart_font
from tbdesk.workspace.charts import ChartView

_MAX_DRAWN_CIRCLES = 20_000
_MAX_SORTED_BY_DEPTH = 30_000
_POINTS_AT_ONCE = 200_000
_MAX_SPRITES = 1000
_SPRITE_MARGIN = 14
_MAX_NOTES = 3
_FADED_OPACITY = 0.16
_MAX_LABELS, _MAX_LABELS_IN_A_CROWD = 300, 24
_CROWD = 300


class VisiblePoints(NamedTuple):
    entries: Indices
    """Positions in the cloud's `order`, from the back to the front."""
    x: NDArray[Any]
    y: NDArray[Any]


class CloudScene:
    size = QSizeF(760, 520)

    def __init__(self, cloud: PointCloud, sprites: SpriteImages | None, has_legend: bool = True) -> None:
        self.cloud, self.bounds, self.sprites, self._has_legend = cloud, cloud.bounds, sprites, has_legend
        self._codes = cloud.colours.codes[cloud.order]
        """For each entry, an index into `_colours`."""
        self._codes[: cloud.faded_count] += len(cloud.colours.slots)
        self._pixel_colours: dict[bool, NDArray[np.uint32]] = {}

    @property
    def problems(self) -> tuple[Problem, ...]:
        return self.cloud.source.problems + (self.sprites.problems if self.sprites else ())

    def plot_area(self, area: QRectF, target: PaintTarget) -> QRectF:
        """Returns where the centres of the points go. Sprites reach beyond it."""
        width = legend_width(self.cloud.colours, target, area.width()) if self._has_legend else 0
        return area.adjusted(0, 0, -width, 0).marginsRemoved(self._sprite_margins)

    @property
    def _sprite_margins(self) -> QMarginsF:
        return QMarginsF() + (_SPRITE_MARGIN if self.sprites and self.sprites.capacity else 0)

    def visible_points(self, projection: SceneProjection) -> VisiblePoints:
        places, box = self.cloud.places, projection.box
        axes = projection.axes[:, : len(places)] * projection.scale
        origin = projection.middle - projection.axes @ projection.centre * projection.scale
        pixels = axes[:2].astype(np.float32) @ places
        pixels += origin[:2, None].astype(np.float32)
        x, y = pixels
        entries = np.flatnonzero((x >= box.left) & (x < box.right) & (y >= box.top) & (y < box.bottom))
        if len(places) == 3 and self.cloud.marked is None and len(entries) <= _MAX_SORTED_BY_DEPTH:
            entries = entries[np.argsort(axes[2] @ places[:, entries])]
        elif len(entries) == len(x):
            return VisiblePoints(entries, x, y)
        return VisiblePoints(entries, x[entries], y[entries])

    def paint(self, painter: QPainter, area: QRectF, view: ChartView, paint_style: PaintStyle) -> Pausable[None]:
        plot = self.plot_area(area, paint_style.target)
        if plot.width() < 2 or plot.height() < 2:
            return
        projection = scene_projection(view, self.bounds, plot)
        visible = self.visible_points(projection)
        radius = dot_radius(len(visible.entries), plot.width() * plot.height())
        with_margins = plot.marginsAdded(self._sprite_margins)
        placer = LabelPlacer(with_margins, QFontMetricsF(painter.font()))
        painter.save()
        try:
            painter.setClipRect(with_margins, Qt.ClipOperation.IntersectClip)
            if paint_style.target is not PaintTarget.SCREEN and len(visible.entries) <= _MAX_DRAWN_CIRCLES:
                self._paint_circles(painter, visible, radius, paint_style)
            else:
                yield from self._paint_raster(painter, plot, visible, radius, paint_style)
            self._paint_axes(painter, with_margins, projection, placer, paint_style)
            if self.sprites and self.sprites.capacity:
                radius = yield from self._paint_sprites(painter, plot, visible, self.sprites, paint_style)
            self._paint_focus(painter, projection, radius, paint_style)
            yield from self._paint_labels(painter, visible, radius, placer, paint_style)
        finally:
            painter.restore()
        if with_margins.width() < area.width() - 1:
            paint_legend(painter, QRectF(with_margins.topRight(), area.bottomRight()), self.cloud.colours, paint_style)

    def _colours(self, paint_style: PaintStyle) -> list[QColor]:
        """Returns the colour of each slot, and then the same colours faded into the background."""
        full = [paint_style.colour(slot) for slot in self.cloud.colours.slots]
        card = np.array(QColor(paint_style.theme.card).getRgb())
        faded = (card + (np.array(colour.getRgb()) - card) * _FADED_OPACITY for colour in full)
        return full + [QColor(*map(round, channels)) for channels in faded]

    def _marked_start(self, visible: VisiblePoints) -> int:
        return int(np.searchsorted(visible.entries, self.cloud.faded_count)) if self.cloud.faded_count else 0

    def _layers(self, visible: VisiblePoints, radius: float) -> Iterator[tuple[slice, float]]:
        """Yields the faded points and then the others, each with their radius. A few marked points are larger."""
        start, count = self._marked_start(visible), len(visible.entries)
        yield slice(0, start), radius
        yield slice(start, count), max(radius, 3.5) if start and count - start <= 1000 else radius

    def _paint_circles(self, painter: QPainter, visible: VisiblePoints, radius: float, paint_style: PaintStyle) -> None:
        colours, codes = self._colours(paint_style), self._codes[visible.entries]
        painter.setPen(Qt.PenStyle.NoPen)
        for part, size in self._layers(visible, radius):
            for x, y, code in zip(
                visible.x[part].tolist(), visible.y[part].tolist(), codes[part].tolist(), strict=True
            ):
                painter.setBrush(colours[code])
                painter.drawEllipse(QPointF(x, y), size, size)

    def _paint_raster(
        self, painter: QPainter, plot: QRectF, visible: VisiblePoints, radius: float, paint_style: PaintStyle
    ) -> Pausable[None]:
        density, is_dark = paint_style.density, paint_style.theme.dark
        if is_dark not in self._pixel_colours:
            table = np.array([colour.rgb() for colour in self._colours(paint_style)], np.uint32)
            self._pixel_colours[is_dark] = table[self._codes]
        colours = self._pixel_colours[is_dark]
        if len(visible.entries) < len(colours) or len(self.cloud.places) == 3:
            colours = colours[visible.entries]
        width, height = math.ceil(plot.width() * density), math.ceil(plot.height() * density)
        raster = DotRaster(width, height, math.ceil(4 * density) + 2, QColor(paint_style.theme.card).rgb())
        for part, size in self._layers(visible, radius):
            for start in range(part.start, part.stop, _POINTS_AT_ONCE):
                piece = slice(start, min(start + _POINTS_AT_ONCE, part.stop))
                x, y = (visible.x[piece] - plot.left()) * density, (visible.y[piece] - plot.top()) * density
                raster.draw(x, y, colours[piece], size * density)
                yield
        rows, columns = raster.pixels.shape
        image = QImage(raster.pixels.data, columns, rows, QImage.Format.Format_RGB32)
        target = QRectF(plot.topLeft(), QSizeF(width / density, height / density))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.drawImage(target, image, QRectF(raster.margin, raster.margin, width, height))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)

    def _paint_axes(
        self, painter: QPainter, plot: QRectF, projection: SceneProjection, placer: LabelPlacer, paint_style: PaintStyle
    ) -> None:
        """Draws each principal component through the mean. Aligning the steps may have turned them."""
        found = self.cloud.source.projection
        if not found.variance_ratios or not self.bounds.radius:
            return
        is_flat = len(found.rotation) == 2
        origin, *ends = projection.to_pixels(np.vstack([0 * found.rotation[0], found.rotation * self.bounds.radius]))[
            :2
        ].T
        inner = plot.adjusted(2, 8, -2, -8)
        colour = QColor(paint_style.theme.faint)
        colour.setAlphaF(0.55)
        for number, (end, ratio) in enumerate(zip(ends, found.variance_ratios, strict=True), 1):
            reach = math.inf if is_flat else 1
            if ratio > 0 and (line := _clipped_line(origin, end - origin, reach, inner)):
                painter.setPen(QPen(colour, 1))
                painter.drawLine(line)
                placer.add(f"PC {number} ({ratio:.1%})", line.x2(), line.y2(), 2, tries_all_sides=True)

    def _paint_sprites(
        self, painter: QPainter, plot: QRectF, visible: VisiblePoints, sprites: SpriteImages, paint_style: PaintStyle
    ) -> Pausable[float]:
        """Returns half the size of a sprite. Of a crowd, only the front point in each square of a grid gets one."""
        order, start = self.cloud.order, self._marked_start(visible)
        shown = np.arange(start, len(visible.entries))
        side = float(np.clip(0.5 * math.sqrt(plot.width() * plot.height() / max(len(visible.entries), 1)), 18, 44))
        if len(shown) > _MAX_SPRITES:
            shown = shown[: -20 * _MAX_SPRITES : -1]
            squares = (visible.y[shown] // (1.5 * side)) * 10_000 + visible.x[shown] // (1.5 * side)
            shown = np.sort(shown[np.unique(squares, return_index=True)[1]])
        cell = QSizeF(sprites.sheet.cell_width, sprites.sheet.cell_height)
        size = cell.scaled(side, side, Qt.AspectRatioMode.KeepAspectRatio)
        is_shrunk = size.width() * paint_style.density < cell.width()
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, is_shrunk)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        colours = self._colours(paint_style)
        for count, index in enumerate(shown.tolist()):
            entry = visible.entries[index]
            if order[entry] < sprites.capacity:
                box = QRectF(
                    QPointF(round(visible.x[index] - size.width() / 2), round(visible.y[index] - size.height() / 2)),
                    size,
                )
                if self.cloud.colours.column:
                    painter.fillRect(box.adjusted(-2, -2, 2, 2), colours[self._codes[entry]])
                if paint_style.target is PaintTarget.VECTOR:  # The file would otherwise get the whole sheet each time.
                    painter.drawImage(box, sprites.image.copy(sprites.cell(int(order[entry])).toRect()))
                else:
                    painter.drawImage(box, sprites.image, sprites.cell(int(order[entry])))
            if count % 100 == 99:
                yield
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        return side / 2 + 2

    def _paint_focus(
        self, painter: QPainter, projection: SceneProjection, radius: float, paint_style: PaintStyle
    ) -> None:
        if self.cloud.focus is not None:
            x, y, _ = projection.to_pixels(self.cloud.source.projection.layout.coordinates[[self.cloud.focus]])[:, 0]
            if math.isfinite(x):
                painter.setPen(QPen(QColor(paint_style.theme.text), 2))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawEllipse(QPointF(x, y), 1.3 * radius + 4, 1.3 * radius + 4)

    def _paint_labels(
        self, painter: QPainter, visible: VisiblePoints, radius: float, placer: LabelPlacer, paint_style: PaintStyle
    ) -> Pausable[None]:
        """The front points get labels first. A crowd gets only a few, which would otherwise hide it."""
        cloud, start, count = self.cloud, self._marked_start(visible), len(visible.entries)
        painter.setFont(chart_font(paint_style.target))
        background = QColor(paint_style.theme.card)
        background.setAlphaF(0.75)
        placer.paint(painter, QColor(paint_style.theme.muted), background)
        is_crowd = count - start > _CROWD
        if not cloud.label_column or (is_crowd and self.sprites and self.sprites.capacity):
            return
        first, texts = len(placer.placed), cloud.source.points.labels[cloud.label_column]
        limit = _MAX_LABELS_IN_A_CROWD if is_crowd else _MAX_LABELS
        # The order of the entries stays the same while a solid cloud turns, so its labels do not flicker.
        front = np.arange(max(start, count - _MAX_SORTED_BY_DEPTH), count)
        if len(cloud.places) == 3 and count <= _MAX_SORTED_BY_DEPTH:
            front = front[np.argsort(visible.entries[front])]
        for tried, index in enumerate(front[: -4 * limit - 1 : -1].tolist()):
            point = int(cloud.order[visible.entries[index]])
            gap = 1.3 * radius + 6 if point == cloud.focus else max(radius, 3) + 1
            if texts[point]:
                placer.add(texts[point], float(visible.x[index]), float(visible.y[index]), gap, count - start <= 50)
            if len(placer.placed) - first >= limit:
                break
            if tried % 100 == 99:
                yield
        placer.paint(painter, QColor(paint_style.theme.text), background, first)


def _clipped_line(middle: NDArray[Any], direction: NDArray[Any], reach: float, area: QRectF) -> QLineF | None:
    """Returns the part within `area` of the line from `middle - reach * direction` to `middle + reach * direction`."""
    low, high = -reach, reach
    for at, step, ends in zip(
        middle, direction, ((area.left(), area.right()), (area.top(), area.bottom())), strict=True
    ):
        if abs(step) > 1e-6:
            first, last = sorted((end - at) / step for end in ends)
            low, high = max(low, first), min(high, last)
        elif not ends[0] <= at <= ends[1]:
            return None
    if not low < high < math.inf:
        return None
    return QLineF(QPointF(*(middle + low * direction)), QPointF(*(middle + high * direction)))


def cloud_figure(title: str, scene: CloudScene, has_steps: bool) -> Figure:
    cloud = scene.cloud
    notes = [*cloud.warnings, *map(short_problem, scene.sprites.problems if scene.sprites else ())]
    if len(notes) > _MAX_NOTES:
        notes[_MAX_NOTES - 1 :] = [f"There are {len(notes) - _MAX_NOTES + 1} more problems."]
    caption = cloud.marking if cloud.focus is None else f"{cloud.marking} of {cloud.name_of(cloud.focus)}"
    figure = scene_figure(title, scene, cloud.subtitle(has_steps), tuple(notes))
    return figure._replace(captions=(f"Highlighted: {caption}",) if caption else ())
