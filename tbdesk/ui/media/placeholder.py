"""What stands in for something that cannot be shown."""

import os
from typing import NamedTuple

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from tbdesk.figures.figure import Axis, Figure
from tbdesk.model.media import Point, Unshowable
from tbdesk.model.pausing import Job
from tbdesk.model.text import printable
from tbdesk.ui.charts.pens import Ink
from tbdesk.workspace.charts import ChartView


class Placeholder(NamedTuple):
    text: str

    def paint(self, painter: QPainter, area: QRectF, view: ChartView, ink: Ink) -> Job[None]:
        painter.setPen(QColor(ink.theme.muted))
        painter.drawText(area, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, printable(self.text))
        yield


def scene_figure(title: str, scene: object, subtitle: str = "", notes: tuple[str, ...] = ()) -> Figure:
    return Figure(title, Axis(""), Axis(""), (), notes=notes, subtitle=subtitle, scene=scene)


def excuse_for(point: Point, error: Unshowable) -> str:
    return f"Cannot be shown: {error} ({point.place} of {os.path.basename(point.path)})"
