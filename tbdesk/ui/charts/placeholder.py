"""The message that is painted in place of a value that cannot be shown."""

import os
from typing import NamedTuple

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from tbdesk.charts.figure import Axis, Figure
from tbdesk.model.media import MediaError, MediaPoint
from tbdesk.model.pausing import Pausable
from tbdesk.model.text import printable
from tbdesk.ui.charts.pens import PaintStyle
from tbdesk.workspace.charts import ChartView


class Placeholder(NamedTuple):
    text: str

    def paint(self, painter: QPainter, area: QRectF, view: ChartView, paint_style: PaintStyle) -> Pausable[None]:
        painter.setPen(QColor(paint_style.theme.muted))
        painter.drawText(area, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, printable(self.text))
        yield


def scene_figure(title: str, scene: object, subtitle: str = "", notes: tuple[str, ...] = ()) -> Figure:
    return Figure(title, Axis(""), Axis(""), (), notes=notes, subtitle=subtitle, scene=scene)


def error_message_for(point: MediaPoint, error: MediaError) -> str:
    return f"Cannot be shown: {error} ({point.place} of {os.path.basename(point.path)})"
