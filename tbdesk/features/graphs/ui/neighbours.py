"""Draws a node or scope of a graph between its inputs and its consumers."""

from collections.abc import Iterator

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPainterPath, QPen, QPolygonF

from tbdesk.model.graph import GraphEdge, ModelGraph, parent_of
from tbdesk.model.pausing import Pausable
from tbdesk.model.text import counted
from tbdesk.ui.charts.pens import PaintStyle
from tbdesk.ui.charts.text import chart_font, fitted
from tbdesk.workspace.charts import ChartView

_BOX_HEIGHT = 38
_ROW_SPACING = 46
_MAX_BOX_WIDTH = 240
_MAX_SAVED_ROWS = 12
_MIN_WIDTH_FOR_COLUMNS = 520
_LIST_BOX_HEIGHT = 22
_LIST_SPACING = 26
_LIST_INDENT = 24
_ARROW = 6

_LinkBox = tuple[GraphEdge | int, QRectF, int]
"""A link, or the number of links that do not fit; its box; and -1 for an input, 1 for a consumer or 0 for the node."""


def relative_name(name: str, to: str) -> str:
    """Leaves out the scopes that the two names share."""
    scope = parent_of(to)
    while scope and not name.startswith(f"{scope}/"):
        scope = parent_of(scope)
    return name.removeprefix(f"{scope}/")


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

    def boxes(self, area: QRectF) -> Iterator[_LinkBox]:
        """Yields the node's own box last. A narrow area gets a list, in which there is more room for each name."""
        return self._list_boxes(area) if _is_narrow(area) else self._column_boxes(area)

    def _list_boxes(self, area: QRectF) -> Iterator[_LinkBox]:
        room = max(2, int((area.height() + _LIST_SPACING - _LIST_BOX_HEIGHT) / _LIST_SPACING) - 1)
        consumers = _at_most(self.consumers, max(room // 2, room - len(self.inputs)))
        inputs = _at_most(self.inputs, room - len(consumers))

        def box(row: int, indent: float) -> QRectF:
            top = area.top() + row * _LIST_SPACING
            return QRectF(area.left() + indent, top, area.width() - indent, _LIST_BOX_HEIGHT)

        for side, links, first_row in ((-1, inputs, 0), (1, consumers, len(inputs) + 1)):
            for row, link in enumerate(links, first_row):
                yield link, box(row, _LIST_INDENT), side
        yield GraphEdge(self.name, False), box(len(inputs), 0), 0

    def _column_boxes(self, area: QRectF) -> Iterator[_LinkBox]:
        width = min(_MAX_BOX_WIDTH, area.width() * 0.3)
        max_rows = max(2, int((area.height() + 9) / _ROW_SPACING))
        column_spacing = min((area.width() - width) / 2, width + 90)
        for column, links in ((-1, self.inputs), (1, self.consumers), (0, [GraphEdge(self.name, False)])):
            shown = _at_most(links, max_rows)
            for row, link in enumerate(shown):
                x = area.center().x() + column * column_spacing
                y = area.center().y() + (row - (len(shown) - 1) / 2) * _ROW_SPACING
                yield link, QRectF(x - width / 2, y - _BOX_HEIGHT / 2, width, _BOX_HEIGHT), column

    def paint(self, painter: QPainter, area: QRectF, view: ChartView, paint_style: PaintStyle) -> Pausable[None]:
        theme = paint_style.theme
        boxes = list(self.boxes(area))
        middle = boxes[-1][1]
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for link, box, column in boxes:
            if isinstance(link, int):
                painter.setFont(chart_font(paint_style.target, 11))
                painter.setPen(QColor(theme.muted))
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, f"and {link:,} more")
                continue
            if column:
                source, target = (box, middle) if column < 0 else (middle, box)
                path = _corner_between(source, target) if _is_narrow(area) else _curve_between(source, target)
                _paint_arrow(painter, path, QColor(theme.faint), link.is_control)
            painter.setPen(QPen(QColor(theme.outline if column else theme.accent), 1 if column else 1.6))
            painter.setBrush(QColor(theme.canvas if column else theme.selection))
            radius = box.height() / 3 if link.name in self.graph.children else 4
            painter.drawRoundedRect(box, radius, radius)
            name, description = relative_name(link.name, self.name), node_description(self.graph, link.name)
            _paint_texts(painter, box, name, description, paint_style)
        yield


def _is_narrow(area: QRectF) -> bool:
    return area.width() < _MIN_WIDTH_FOR_COLUMNS


def _at_most(links: list[GraphEdge], rows: int) -> list[GraphEdge | int]:
    return [*links] if len(links) <= rows else [*links[: rows - 1], len(links) - rows + 1]


def _paint_texts(painter: QPainter, box: QRectF, name: str, description: str, paint_style: PaintStyle) -> None:
    """The description goes below the name, or beside it in a low box."""
    name_font, description_font = chart_font(paint_style.target, 12, bold=True), chart_font(paint_style.target, 11)
    inside = box.adjusted(8, 0, -8, 0)
    if box.height() < _BOX_HEIGHT:
        width = min(QFontMetricsF(description_font).horizontalAdvance(description) + 1, inside.width() * 0.45)
        name_area, description_area = inside.adjusted(0, 0, -width - 8, 0), QRectF(inside)
        description_area.setLeft(inside.right() - width)
        alignment = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
    else:
        name_area, description_area = inside.adjusted(0, 3, 0, -17), inside.adjusted(0, 18, 0, -3)
        alignment = Qt.AlignmentFlag.AlignCenter
    for text, area, font, colour in (
        (name, name_area, name_font, paint_style.theme.text),
        (description, description_area, description_font, paint_style.theme.muted),
    ):
        painter.setFont(font)
        painter.setPen(QColor(colour))
        painter.drawText(area, alignment, fitted(text, QFontMetricsF(font), area.width()))


def _curve_between(source: QRectF, target: QRectF) -> QPainterPath:
    start, end = QPointF(source.right(), source.center().y()), QPointF(target.left(), target.center().y())
    path = QPainterPath(start)
    bend = QPointF((end.x() - start.x()) / 2, 0)
    path.cubicTo(start + bend, end - bend, end - QPointF(_ARROW, 0))
    path.lineTo(end)
    return path


def _corner_between(source: QRectF, target: QRectF) -> QPainterPath:
    """In a list, the lines pass to the left of the indented boxes."""
    x = min(source.left(), target.left()) + _LIST_INDENT / 2
    if source.left() > target.left():
        y = source.center().y()
        points = [QPointF(source.left(), y), QPointF(x, y), QPointF(x, target.top())]
    else:
        y = target.center().y()
        points = [QPointF(x, source.bottom()), QPointF(x, y), QPointF(target.left(), y)]
    path = QPainterPath()
    path.addPolygon(QPolygonF(points))
    return path


def _paint_arrow(painter: QPainter, path: QPainterPath, colour: QColor, is_control: bool) -> None:
    painter.strokePath(path, QPen(colour, 1.3, Qt.PenStyle.DashLine if is_control else Qt.PenStyle.SolidLine))
    tip = path.currentPosition()
    back = path.pointAtPercent(path.percentAtLength(path.length() - _ARROW))
    aside = QPointF(tip.y() - back.y(), back.x() - tip.x()) * 0.6
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    painter.drawPolygon(QPolygonF([tip, back + aside, back - aside]))
