"""Labels below an x axis that are too long to stand side by side. Any thread may use it."""

import math

from PySide6.QtCore import QPointF
from PySide6.QtGui import QFontMetricsF, QPainter

from tbdesk.charts.scale import Frame
from tbdesk.charts.ticks import Tick
from tbdesk.ui.charts.text import fitted

_DEGREES = 30
_SINE, _COSINE = math.sin(math.radians(_DEGREES)), math.cos(math.radians(_DEGREES))
SPACING_IN_LINES = 0.8 / _SINE
"""The least distance between two ticks at which their labels do not touch."""


def slanted_label(text: str, metrics: QFontMetricsF, height: float) -> str:
    """Shortens a label that would reach more than `height` below a level one."""
    return fitted(text, metrics, height / _SINE)


def added_height(ticks: list[Tick], metrics: QFontMetricsF) -> int:
    return math.ceil(max(metrics.horizontalAdvance(tick.label) for tick in ticks) * _SINE)


def paint_slanted_labels(painter: QPainter, frame: Frame, ticks: list[Tick], left: float) -> None:
    """Each label ends at its tick, and begins to the right of `left`."""
    metrics = QFontMetricsF(painter.font())
    for tick in ticks:
        end = frame.x.pixel(tick.value) + metrics.height() / 3
        text = fitted(tick.label, metrics, (end - left) / _COSINE)
        painter.save()
        painter.translate(end, frame.box.bottom + metrics.height())
        painter.rotate(-_DEGREES)
        painter.drawText(QPointF(-metrics.horizontalAdvance(text), 0), text)
        painter.restore()
