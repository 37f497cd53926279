"""Paints a chart's many layers in bundles and keeps their images, so that a change repaints only its own bundle."""

import math
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRect, Qt
from PySide6.QtGui import QImage, QPainter

from tbdesk.charts.figure import Figure, Layer
from tbdesk.charts.scale import Frame
from tbdesk.model.pausing import Pausable
from tbdesk.ui.charts.images import paintable_image
from tbdesk.ui.charts.pens import PaintStyle, paint_shape

_MIN_LAYERS = 100
_MIN_LAYERS_PER_BUNDLE = 8
_MAX_BUNDLES = 24
_MAX_BYTES = 48 << 20
_MARGIN = 8  # Markers reach this far beyond the plotting area.

_Layers = tuple[Layer, ...]


class _PaintedBundle(NamedTuple):
    background: QImage | None
    shapes: QImage | None
    has_marks: bool


def paint_layers(painter: QPainter, figure: Figure, frame: Frame, paint_style: PaintStyle) -> Pausable[None]:
    """Paints every layer directly."""
    for stage in zip(*((layer.background, layer.shapes, layer.marks) for layer in figure.layers), strict=True):
        for layer, shapes in zip(figure.layers, stage, strict=True):
            for shape in shapes(figure.frame_for(layer, frame)):
                yield from paint_shape(painter, shape, paint_style)
            yield


class LayerBundles:
    """For one chart on screen. The picture is that of `paint_layers`, except for rounding where lines overlap."""

    def __init__(self) -> None:
        self._setting: object = None
        """The frame and the style that the images are for."""
        self._numbers: dict[str, int] = {}
        """The number of the bundle that each key was last in."""
        self._painted: dict[_Layers, _PaintedBundle] = {}

    def paint(self, painter: QPainter, figure: Figure, frame: Frame, paint_style: PaintStyle) -> Pausable[None]:
        density = paint_style.density
        area = _device_area(frame, density)
        # A bundle has two images. A dense screen gets fewer bundles, so that they take no more memory.
        affordable = min(_MAX_BUNDLES / density**2, _MAX_BYTES / (8 * area.width() * area.height()))
        count = min(int(affordable), len(figure.layers) // _MIN_LAYERS_PER_BUNDLE)
        if not figure.reuses_layers or len(figure.layers) < _MIN_LAYERS or count < 2:
            self._numbers, self._painted = {}, {}
            yield from paint_layers(painter, figure, frame, paint_style)
            return
        setting = frame.x, frame.y, frame.right, frame.marks_beyond, paint_style
        if setting != self._setting:
            self._setting, self._numbers, self._painted = setting, {}, {}
        bundles = self._bundled(figure.layers, count)
        painted = self._painted = {layers: self._painted[layers] for layers in bundles if layers in self._painted}
        for layers in bundles:
            if layers not in painted:
                painted[layers] = yield from _paint_bundle(layers, figure, frame, paint_style, area)
        corner = QPointF(area.left() / density, area.top() / density)
        backgrounds = (painted[layers].background for layers in bundles)
        for image in chain(backgrounds, (painted[layers].shapes for layers in bundles)):
            if image is not None:
                painter.drawImage(corner, image)
                yield
        for layer in chain.from_iterable(layers for layers in bundles if painted[layers].has_marks):
            for shape in layer.marks(figure.frame_for(layer, frame)):
                yield from paint_shape(painter, shape, paint_style)
            yield

    def _bundled(self, layers: Sequence[Layer], count: int) -> list[_Layers]:
        """Cuts the layers into bundles, at the same places as last time while those stay about even."""
        size = math.ceil(len(layers) / count)
        bundles: list[list[Layer]] = [[] for _ in range(count)]
        number = 0
        for layer in layers:
            earlier = self._numbers.get(layer.key, 0)
            if number < earlier < count:
                number = earlier
            bundles[number].append(layer)
        if max(map(len, bundles)) >= 2 * size:
            bundles = [list(layers[start : start + size]) for start in range(0, len(layers), size)]
        self._numbers = {layer.key: number for number, bundle in enumerate(bundles) for layer in bundle}
        return [tuple(bundle) for bundle in bundles if bundle]


def _device_area(frame: Frame, density: float) -> QRect:
    box = frame.box
    left, top = (max(0, math.floor((edge - _MARGIN) * density)) for edge in (box.left, box.top))
    right, bottom = (math.ceil((edge + _MARGIN) * density) for edge in (box.right, box.bottom))
    return QRect(left, top, right - left, bottom - top)


def _paint_bundle(
    layers: _Layers, figure: Figure, frame: Frame, paint_style: PaintStyle, area: QRect
) -> Pausable[_PaintedBundle]:
    images: list[QImage | None] = []
    for stage in ([layer.background for layer in layers], [layer.shapes for layer in layers]):
        image = paintable_image(area.size(), QImage.Format.Format_ARGB32_Premultiplied)
        image.setDevicePixelRatio(paint_style.density)
        image.fill(Qt.GlobalColor.transparent)
        is_empty = True
        with QPainter(image) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.translate(-area.left() / paint_style.density, -area.top() / paint_style.density)
            for layer, shapes in zip(layers, stage, strict=True):
                for shape in shapes(figure.frame_for(layer, frame)):
                    is_empty = False
                    yield from paint_shape(painter, shape, paint_style)
                yield
        images.append(None if is_empty else image)
    has_marks = any(any(True for _ in layer.marks(figure.frame_for(layer, frame))) for layer in layers)
    return _PaintedBundle(images[0], images[1], has_marks)
