"""Which boxes and lines of a diagram stand out, by their numbers."""

from collections.abc import Iterable
from typing import NamedTuple

from tbdesk.features.graphs.diagram import GraphDiagram
from tbdesk.features.graphs.parts import GraphPart
from tbdesk.model.pacing import paced


class DiagramMarks(NamedTuple):
    selected: int | None
    selected_lines: set[int]
    """The lines that touch the selected box, or else all lines of the traced path."""
    traced: set[int] | None
    matches: set[int]
    bad: set[int]
    bad_lines: set[int]
    origin: int | None


def marks_of(diagram: GraphDiagram, selected: GraphPart | None, is_tracing: bool, matches: list[str]) -> DiagramMarks:
    outline = diagram.outline
    numbers = outline.leaf_numbers

    def boxes_of(names: Iterable[str]) -> set[int]:
        return {diagram.box_of_leaf[numbers[name]] for name in paced(names) if name in numbers}

    traced = None
    selected_lines: set[int] = set()
    if selected and is_tracing:
        upstream = outline.wiring.upstream([leaf.name for leaf in outline.leaves[selected.start : selected.stop]])
        traced = boxes_of(upstream)
        selected_lines = {
            number
            for number, line in paced(enumerate(diagram.lines))
            if any(edge.wire.target in upstream and not edge.wire.is_control for edge in line.edges)
        }
    elif selected:
        inside = range(selected.start, selected.stop)
        selected_lines = {
            number
            for number, line in paced(enumerate(diagram.lines))
            if any((edge.source in inside) != (edge.target in inside) for edge in line.edges)
        }
    bad: set[int] = set()
    bad_lines: set[int] = set()
    origin = None
    if path := outline.wiring.graph.bad_path:
        bad, origin = boxes_of(path.health), next(iter(boxes_of([path.origin])), None)
        bad_lines = {
            number
            for number, line in paced(enumerate(diagram.lines))
            if any((edge.wire.source, edge.wire.target) in path.edges for edge in line.edges)
        }
    selected_box = diagram.box_showing(selected) if selected else None
    return DiagramMarks(selected_box, selected_lines, traced, boxes_of(matches), bad, bad_lines, origin)
