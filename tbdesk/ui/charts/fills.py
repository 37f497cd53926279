"""Draws the shapes that are filled. Any thread may do so, on an image or a file."""

from collections.abc import Iterator

import numpy as np
from pyqtgraph import arrayToQPath
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter

from tbdesk.figures.shapes import Area, Shading
from tbdesk.ui.theme import Theme


def shade(theme: Theme, strength: float) -> QColor:
    colour = QColor(theme.danger)
    colour.setAlphaF((0.2 if theme.dark else 0.13) * strength)
    return colour


def paint_area(painter: QPainter, area: Area, colour: QColor) -> Iterator[None]:
    outline = arrayToQPath(np.r_[area.x, area.x[::-1]], np.r_[area.upper, area.lower[::-1]], finiteCheck=False)
    painter.fillPath(outline, colour)
    yield


def paint_shading(painter: QPainter, shading: Shading, theme: Theme) -> Iterator[None]:
    for left, right, strength in zip(shading.lefts, shading.rights, shading.strengths, strict=True):
        painter.fillRect(QRectF(left, shading.top, right - left, shading.bottom - shading.top), shade(theme, strength))
    yield
