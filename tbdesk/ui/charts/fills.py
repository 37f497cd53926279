"""Draws filled shapes on an image or into a file. Any thread may call this."""

import numpy as np
from pyqtgraph import arrayToQPath
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from tbdesk.charts.shapes import Area, Boxes, Raster, Shading
from tbdesk.model.pausing import Pausable
from tbdesk.ui.theme import Theme


def shade(theme: Theme, strength: float) -> QColor:
    colour = QColor(theme.danger)
    colour.setAlphaF((0.2 if theme.dark else 0.13) * strength)
    return colour


def paint_area(painter: QPainter, area: Area, colour: QColor, is_smooth: bool) -> Pausable[None]:
    x, y = np.concatenate([area.x, area.x[::-1]]), np.concatenate([area.upper, area.lower[::-1]])
    outline = arrayToQPath(x, y, finiteCheck=False)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, is_smooth)
    painter.fillPath(outline, colour)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    yield


def paint_shading(painter: QPainter, shading: Shading, theme: Theme) -> Pausable[None]:
    for left, right, strength in zip(shading.lefts, shading.rights, shading.strengths, strict=True):
        painter.fillRect(QRectF(left, shading.top, right - left, shading.bottom - shading.top), shade(theme, strength))
    yield


def paint_boxes(painter: QPainter, boxes: Boxes, colour: QColor) -> Pausable[None]:
    edges = zip(*(edge.tolist() for edge in boxes[:4]), strict=True)
    rects = [QRectF(left, top, right - left, bottom - top) for left, top, right, bottom in edges]
    if boxes.slot is None:
        painter.setPen(QPen(colour, 1.5))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        rects = [rect.adjusted(-2, -2, 2, 2) for rect in rects]
    else:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour)
    painter.drawRects(rects)
    yield


def paint_raster(painter: QPainter, raster: Raster, colours: list[QColor]) -> Pausable[None]:
    if raster.cells.any():
        table = np.array([0, *(colour.rgba() for colour in colours)], np.uint32)
        if raster.is_shaded:
            table = (np.outer(np.arange(256), table[1:2].view(np.uint8)) // 255).astype(np.uint8).view(np.uint32)[:, 0]
        pixels = np.ascontiguousarray(table[raster.cells])
        height, width = pixels.shape
        box = raster.box
        # Copy the pixels, since a PDF or an SVG may keep the image.
        image = QImage(pixels.data, width, height, 4 * width, QImage.Format.Format_ARGB32_Premultiplied).copy()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)  # Antialiasing leaves seams between bands.
        painter.drawImage(QRectF(box.left, box.top, box.right - box.left, box.bottom - box.top), image)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    yield
