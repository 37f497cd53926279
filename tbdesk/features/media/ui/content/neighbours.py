"""A node or scope of a graph between its inputs and its consumers."""

from collections.abc import Iterator

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPainterPath, QPen, QPolygonF

from tbdesk.model.graph import GraphEdge, ModelGraph, parent_of
from tbdesk.model.pausing import Pausable
from tbdesk.model.text import counted
from tbdesk.ui.charts.pens import PaintStyle
from tbdesk.ui.charts.plot import chart_font, fitted
from tbdesk.workspace.charts import ChartView

_HEIGHT, _PITCH, _WIDEST, _MOST_SAVED = 38, 46, 240, 12


def kind_of(graph: ModelGraph, name: str) -> str:
    op, size = graph.nodes[name].op if name in graph.nodes else "", graph.sizes.get(name)
    return ", ".join(filter(None, [op, counted(size, "node") if size else ""])) or "not in this graph"


def first_subject(graph: ModelGraph) -> str:
    """The outermost scope or node that has most to do with others."""
    scope = ""
    while len(children := graph.children.get(scope, [])) == 1:
        scope = children[0]
    return max(
        children[:50],
        key=lambda name: graph.sizes.get(name, 0) + len(getattr(graph.nodes.get(name), "inputs", ())),
        default=scope,
    )


class NeighbourDiagram:
    def __init__(self, graph: ModelGraph, name: str) -> None:
        self.graph, self.name, self.nbytes = graph, name, 1000 * len(graph.nodes)
        self.inputs, self.consumers = graph.links(name)
        self.size = QSizeF(760, _PITCH * min(max(len(self.inputs), len(self.consumers), 2), _MOST_SAVED))

    def boxes(self, area: QRectF) -> Iterator[tuple[GraphEdge | int, QRectF, int]]:
        """With each one's column. A number stands for so many that have no room."""
        width, fitting = min(_WIDEST, area.width() * 0.28), max(2, int((area.height() + 9) / _PITCH))
        pitch = min((area.width() - width) / 2, width + 90)
        for column, links in ((-1, self.inputs), (1, self.consumers), (0, [GraphEdge(self.name, False)])):
            shown: list[GraphEdge | int] = (
                [*links] if len(links) <= fitting else [*links[: fitting - 1], len(links) - fitting + 1]
            )
            for row, link in enumerate(shown):
                x, y = area.center().x() + column * pitch, area.center().y() + (row - (len(shown) - 1) / 2) * _PITCH
                yield link, QRectF(x - width / 2, y - _HEIGHT / 2, width, _HEIGHT), column

    def paint(self, painter: QPainter, area: QRectF, view: ChartView, paint_style: PaintStyle) -> Pausable[None]:
        theme, boxes = paint_style.theme, list(self.boxes(area))
        middle, centred = boxes[-1][1], Qt.AlignmentFlag.AlignCenter
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for link, box, column in boxes:
            painter.setFont(font := chart_font(paint_style.medium, 11))
            if isinstance(link, int):
                painter.setPen(QColor(theme.muted))
                painter.drawText(box, centred, f"and {link:,} more")
                continue
            if column:
                _arrow(painter, *((box, middle) if column < 0 else (middle, box)), QColor(theme.faint), link.is_control)
            painter.setPen(QPen(QColor(theme.outline if column else theme.accent), 1 if column else 1.6))
            painter.setBrush(QColor(theme.canvas if column else theme.selection))
            painter.drawRoundedRect(box, radius := 12 if link.name in self.graph.children else 4, radius)
            painter.setPen(QColor(theme.muted))
            painter.drawText(
                box.adjusted(0, 18, 0, -3),
                centred,
                fitted(kind_of(self.graph, link.name), QFontMetricsF(font), box.width() - 12),
            )
            painter.setFont(font := chart_font(paint_style.medium, 12, bold=True))
            painter.setPen(QColor(theme.text))
            name = link.name.removeprefix(f"{parent_of(self.name)}/")
            painter.drawText(box.adjusted(0, 3, 0, -17), centred, fitted(name, QFontMetricsF(font), box.width() - 12))
        yield


def _arrow(painter: QPainter, source: QRectF, target: QRectF, colour: QColor, is_control: bool) -> None:
    start, end = QPointF(source.right(), source.center().y()), QPointF(target.left(), target.center().y())
    path, bend = QPainterPath(start), QPointF((end.x() - start.x()) / 2, 0)
    path.cubicTo(start + bend, end - bend, end - QPointF(5, 0))
    painter.strokePath(path, QPen(colour, 1.3, Qt.PenStyle.DashLine if is_control else Qt.PenStyle.SolidLine))
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    painter.drawPolygon(QPolygonF([end, end + QPointF(-6, -3.5), end + QPointF(-6, 3.5)]))
