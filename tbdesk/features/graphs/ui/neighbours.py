"""Draws a node or scope of a graph between its inputs and its consumers."""

from collections.abc import Iterator

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPainterPath, QPen, QPolygonF

from tbdesk.model.graph import GraphEdge, ModelGraph, parent_of
from tbdesk.model.pausing import Pausable
from tbdesk.model.text import counted
from tbdesk.ui.charts.pens import PaintStyle
from tbdesk.ui.charts.plot import chart_font, fitted
from tbdesk.workspace.charts import ChartView

_BOX_HEIGHT = 38
_ROW_SPACING = 46
_MAX_BOX_WIDTH = 240
_MAX_SAVED_ROWS = 12


def node_description(graph: ModelGraph, name: str) -> str:
    parts = []
    if name in graph.nodes and graph.nodes[name].op:
        parts.append(graph.nodes[name].op)
    if size := graph.sizes.get(name):
        parts.append(counted(size, "node"))
    return ", ".join(parts) or "not in this graph"


class NeighbourDiagram:
    def __init__(self, graph: ModelGraph, name: str) -> None:
        self.graph, self.name = graph, name
        self.inputs, self.consumers = graph.links(name)
        self.size = QSizeF(760, _ROW_SPACING * min(max(len(self.inputs), len(self.consumers), 2), _MAX_SAVED_ROWS))

    def boxes(self, area: QRectF) -> Iterator[tuple[GraphEdge | int, QRectF, int]]:
        """Yields each link with its box and column. A number in place of a link counts the links that do not fit."""
        width = min(_MAX_BOX_WIDTH, area.width() * 0.3)
        max_rows = max(2, int((area.height() + 9) / _ROW_SPACING))
        column_spacing = min((area.width() - width) / 2, width + 90)
        for column, links in ((-1, self.inputs), (1, self.consumers), (0, [GraphEdge(self.name, False)])):
            shown: list[GraphEdge | int] = (
                [*links] if len(links) <= max_rows else [*links[: max_rows - 1], len(links) - max_rows + 1]
            )
            for row, link in enumerate(shown):
                x = area.center().x() + column * column_spacing
                y = area.center().y() + (row - (len(shown) - 1) / 2) * _ROW_SPACING
                yield link, QRectF(x - width / 2, y - _BOX_HEIGHT / 2, width, _BOX_HEIGHT), column

    def paint(self, painter: QPainter, area: QRectF, view: ChartView, paint_style: PaintStyle) -> Pausable[None]:
        theme = paint_style.theme
        boxes = list(self.boxes(area))
        middle = boxes[-1][1]
        centred = Qt.AlignmentFlag.AlignCenter
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for link, box, column in boxes:
            font = chart_font(paint_style.target, 11)
            painter.setFont(font)
            if isinstance(link, int):
                painter.setPen(QColor(theme.muted))
                painter.drawText(box, centred, f"and {link:,} more")
                continue
            if column:
                source, target = (box, middle) if column < 0 else (middle, box)
                _arrow(painter, source, target, QColor(theme.faint), link.is_control)
            painter.setPen(QPen(QColor(theme.outline if column else theme.accent), 1 if column else 1.6))
            painter.setBrush(QColor(theme.canvas if column else theme.selection))
            radius = 12 if link.name in self.graph.children else 4
            painter.drawRoundedRect(box, radius, radius)
            painter.setPen(QColor(theme.muted))
            painter.drawText(
                box.adjusted(0, 18, 0, -3),
                centred,
                fitted(node_description(self.graph, link.name), QFontMetricsF(font), box.width() - 12),
            )
            font = chart_font(paint_style.target, 12, bold=True)
            painter.setFont(font)
            painter.setPen(QColor(theme.text))
            name = link.name.removeprefix(f"{parent_of(self.name)}/")
            painter.drawText(box.adjusted(0, 3, 0, -17), centred, fitted(name, QFontMetricsF(font), box.width() - 12))
        yield


def _arrow(painter: QPainter, source: QRectF, target: QRectF, colour: QColor, is_control: bool) -> None:
    start, end = QPointF(source.right(), source.center().y()), QPointF(target.left(), target.center().y())
    path = QPainterPath(start)
    bend = QPointF((end.x() - start.x()) / 2, 0)
    path.cubicTo(start + bend, end - bend, end - QPointF(5, 0))
    painter.strokePath(path, QPen(colour, 1.3, Qt.PenStyle.DashLine if is_control else Qt.PenStyle.SolidLine))
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    painter.drawPolygon(QPolygonF([end, end + QPointF(-6, -3.5), end + QPointF(-6, 3.5)]))
