"""The boxes and lines of a graph's picture. Each open scope is laid out alone, and is then one box of its parent."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tbdesk.features.graphs.box_text import HEADER_HEIGHT, NODE_HEIGHT, BoxText, box_text, shape_label, text_width
from tbdesk.features.graphs.folding import contents_of
from tbdesk.features.graphs.layout.layers import LABEL_INDENT, BoxLayout, LayoutBox, LayoutLink, Point, PortKind
from tbdesk.features.graphs.layout.scope import arranged, moved
from tbdesk.features.graphs.outline import Outline, OutlineEdge
from tbdesk.features.graphs.parts import GraphPart, PartKind
from tbdesk.model.pacing import paced

_PADDING = 8
_BELOW_HEADER = 3


class DiagramBox(NamedTuple):
    part: GraphPart
    left: float
    top: float
    right: float
    bottom: float
    text: BoxText
    is_open: bool
    is_unfolded: bool
    depth: int
    shape: str
    """The label of the line that leaves it."""


class DiagramLine(NamedTuple):
    """An edge is drawn as one line in each scope that it passes through. Edges from one box share their lines."""

    points: list[Point]
    edges: list[OutlineEdge]
    has_arrow: bool
    is_dashed: bool


_PortKey = tuple[PortKind, int]
"""The number is that of the box where the edge starts."""
_End = tuple[int | _PortKey, _PortKey | None]
"""A box or a port of a scope and, if that is an open box, the port on it."""


@dataclass(slots=True)
class _Placed:
    """A box while it is laid out. Boxes refer to each other by their numbers."""

    part: GraphPart
    parent: int
    depth: int
    is_unfolded: bool
    children: list[int] = field(default_factory=list)
    links: defaultdict[tuple[_End, _End], list[OutlineEdge]] = field(default_factory=lambda: defaultdict(list))
    shapes: set[str] = field(default_factory=set)
    width: float = 0
    height: float = 0
    port_offsets: dict[_PortKey, float] = field(default_factory=dict)


class GraphDiagram:
    """It never changes, so any thread may read it. A box comes after the boxes that contain it."""

    def __init__(self, outline: Outline, open_keys: frozenset[str], unfolded: frozenset[str]) -> None:
        self.outline = outline
        self.box_of_leaf = [0] * len(outline.leaves)
        """The box that shows each leaf, or its counterpart in the first copy of a repeat."""
        self._open_keys, self._unfolded = open_keys, unfolded
        self._placed: list[_Placed] = []
        self._repeat_of_copy: dict[int, GraphPart] = {}
        self._add(outline.root, -1)
        for edge in paced(outline.edges):
            self._add_edge(edge)
        texts = [box_text(box.part, outline, is_open=bool(box.children)) for box in paced(self._placed)]
        layouts = {number: self._lay_out(number, texts[number]) for number in paced(reversed(range(len(texts))))}
        self.width, self.height = self._placed[0].width, self._placed[0].height
        self.boxes: list[DiagramBox] = []
        self.lines: list[DiagramLine] = []
        self._position(texts, layouts)
        self.box_numbers = {box.part.key: number for number, box in enumerate(self.boxes)}
        self.box_bounds = np.fromiter((box[1:5] for box in paced(self.boxes)), (float, 4))
        self.line_bounds = np.fromiter((_bounds(line.points) for line in paced(self.lines)), (float, 4))
        self._placed = []

    def box_showing(self, part: GraphPart) -> int | None:
        """Returns the number of the part's box, or of the nearest box that contains it."""
        shown = part if part.key in self.box_numbers else self.outer_box(part)
        return self.box_numbers[shown.key] if shown else None

    def outer_box(self, part: GraphPart) -> GraphPart | None:
        """Returns the part of the nearest box around this one."""
        return next((outer for outer in self.outline.ancestors(part) if outer.key in self.box_numbers), None)

    def _add(self, part: GraphPart, parent: int) -> int:
        number = len(self._placed)
        is_unfolded = part.kind is PartKind.REPEAT and part.key in self._unfolded
        box = _Placed(part, parent, self._placed[parent].depth + 1 if number else 0, is_unfolded)
        self._placed.append(box)
        if is_unfolded or not number:
            box.children = [self._add(child, number) for child in paced(part.children)]
        elif part.key in self._open_keys:
            box.children = [self._add(child, number) for child in paced(contents_of(part))]
        if not box.children:
            self.box_of_leaf[part.start : part.stop] = [number] * part.size
        elif part.kind is PartKind.REPEAT and not is_unfolded:
            unit_stop = part.unit[-1].stop
            self.box_of_leaf[part.start : part.stop] = self.box_of_leaf[part.start : unit_stop] * part.copies
            self._repeat_of_copy.update(dict.fromkeys(range(unit_stop, part.stop), part))
        return number

    def _add_edge(self, edge: OutlineEdge) -> None:
        placed = self._placed
        for leaf, other in ((edge.source, edge.target), (edge.target, edge.source)):
            if (repeat := self._repeat_of_copy.get(leaf)) and repeat.start <= other < repeat.stop:
                return
        origin = source = self.box_of_leaf[edge.source]
        target = self.box_of_leaf[edge.target]
        if source == target:
            return
        if not edge.wire.is_control and edge.wire.shape:
            placed[origin].shapes.add(edge.wire.shape)
        start: _End = source, None
        end: _End = target, None
        while placed[source].parent != placed[target].parent:
            if placed[source].depth >= placed[target].depth:
                source, port = placed[source].parent, (PortKind.EXIT, origin)
                placed[source].links[start, (port, None)].append(edge)
                start = source, port
            else:
                target, port = placed[target].parent, (PortKind.ENTRY, origin)
                placed[target].links[(port, None), end].append(edge)
                end = target, port
        placed[placed[source].parent].links[start, end].append(edge)

    def _lay_out(self, number: int, text: BoxText) -> BoxLayout | None:
        """Sets the size of a box, once the boxes inside it have theirs."""
        placed, box = self._placed, self._placed[number]
        if not box.children:
            box.width, box.height = text.width, NODE_HEIGHT
            return None
        indices: dict[int | _PortKey, int] = {child: index for index, child in enumerate(box.children)}
        boxes = [_layout_box(placed[child]) for child in paced(box.children)]

        def locate(end: _End) -> tuple[int, float]:
            member, port = end
            if isinstance(member, int):
                return indices[member], placed[member].port_offsets[port] if port else 0
            if member not in indices:
                indices[member] = len(boxes)
                boxes.append(LayoutBox(0, 0, member[0]))
            return indices[member], 0

        links = [LayoutLink(*locate(start), *locate(end)) for start, end in paced(box.links)]
        layout = arranged(boxes, links)
        box.width, box.height = layout.width, layout.height
        if number:
            box.width = max(layout.width + 2 * _PADDING, text.width)
            box.height += HEADER_HEIGHT + _BELOW_HEADER + _PADDING
        ports = ((member, index) for member, index in indices.items() if not isinstance(member, int))
        box.port_offsets = {port: layout.tops[index][0] - layout.width / 2 for port, index in ports}
        return layout

    def _position(self, texts: list[BoxText], layouts: dict[int, BoxLayout | None]) -> None:
        tops = {0: (self.width / 2, 0.0)}
        for number, box in paced(enumerate(self._placed)):
            middle, top = tops[number]
            left, right, bottom = middle - box.width / 2, middle + box.width / 2, top + box.height
            facts = texts[number], bool(box.children), box.is_unfolded, box.depth, shape_label(box.shapes)
            self.boxes.append(DiagramBox(box.part, left, top, right, bottom, *facts))
            if not (layout := layouts[number]):
                continue
            corner = middle - layout.width / 2, top + (HEADER_HEIGHT + _BELOW_HEADER if number else 0)
            tops.update(zip(box.children, moved(layout.tops, corner), strict=False))
            for ((start, end), line_edges), route in paced(zip(box.links.items(), layout.routes, strict=True)):
                points = moved(route, corner)
                if not isinstance(start[0], int):
                    points.insert(0, (points[0][0], top))
                if not isinstance(end[0], int):
                    points.append((points[-1][0], top + box.height))
                is_dashed = all(edge.wire.is_control or edge.wire.is_guess for edge in line_edges)
                self.lines.append(DiagramLine(points, line_edges, isinstance(end[0], int) and not end[1], is_dashed))


def _layout_box(box: _Placed) -> LayoutBox:
    label = shape_label(box.shapes)
    return LayoutBox(box.width, box.height, label_reach=LABEL_INDENT + text_width(label, 10) if label else 0)


def _bounds(points: list[Point]) -> tuple[float, float, float, float]:
    xs, ys = zip(*points, strict=True)
    return min(xs), min(ys), max(xs), max(ys)
