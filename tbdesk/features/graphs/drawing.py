"""Takes a graph from its file to a diagram. Each stage is reused while its inputs stay the same.

This is slow for a large graph, so the GUI thread must not call it.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from tbdesk.expressions.filtering import matcher
from tbdesk.features.graphs.choices import GraphChoices
from tbdesk.features.graphs.diagram import GraphDiagram
from tbdesk.features.graphs.folding import contents_of, open_by_default
from tbdesk.features.graphs.marks import DiagramMarks, marks_of
from tbdesk.features.graphs.outline import MAX_DRAWN_NODES, Outline
from tbdesk.features.graphs.roles import Clutter, clutter_in
from tbdesk.features.graphs.sources import GraphSource
from tbdesk.features.graphs.wiring import Wiring
from tbdesk.model.graph import ModelGraph
from tbdesk.model.pacing import paced
from tbdesk.model.text import counted

_READABLE_WIDTH, _READABLE_HEIGHT = 900, 700
"""A diagram of this size can be read whole in a window of 1280 × 720 pixels."""
_MAX_TRIED_BOXES = 200
_CLUTTER_NAMES = {
    Clutter.CONSTANTS: ("constant or weight", "constants and weights"),
    Clutter.TRAINING: ("training op", "training ops"),
}


class GraphDrawing(NamedTuple):
    source: GraphSource
    choices: GraphChoices
    clutter: dict[str, Clutter]
    hidden: frozenset[str]
    default_open: frozenset[str]
    diagram: GraphDiagram
    query: str
    matches: list[str] | None
    marks: DiagramMarks
    subtitle: str

    @property
    def outline(self) -> Outline:
        return self.diagram.outline

    @property
    def graph(self) -> ModelGraph:
        return self.outline.wiring.graph

    @property
    def selected_name(self) -> str:
        """The node or scope whose details are shown, if any."""
        selected = self.choices.selected
        if selected in self.graph:
            return selected
        part = self.outline.find(selected)
        return part.name if part else ""

    @property
    def notes(self) -> tuple[str, ...]:
        """What is missing from the picture."""
        notes = list(self.graph.notes)
        if missing := self.outline.wiring.missing:
            inputs = counted(len(missing), "input is", "inputs are")
            notes.append(f"{inputs} not in the graph, such as {next(iter(missing))[:100]}.")
        if left_out := self.outline.left_out:
            notes.append(f"Only the first {MAX_DRAWN_NODES:,} nodes are drawn. The list has {left_out:,} more.")
        return tuple(notes)


def drawing_of(
    source: GraphSource,
    choices: GraphChoices,
    query: str = "",
    revealed: Sequence[str] = (),
    earlier: GraphDrawing | None = None,
) -> GraphDrawing:
    """The result's choices have all opened that hid the nodes and scopes in `revealed`. Raises MediaError."""
    if earlier and earlier.source.version != source.version:
        earlier = None
    wiring = earlier.outline.wiring if earlier else Wiring(source.read())
    graph = wiring.graph
    clutter = earlier.clutter if earlier else clutter_in(wiring)
    hidden = _hidden(graph, clutter, choices)
    for name in revealed:
        if name in graph and hidden.issuperset([name] if name in graph.nodes else graph.nodes_in(name)):
            choices = choices._replace(unhidden=name)
            hidden = _hidden(graph, clutter, choices)
    if earlier and hidden == earlier.hidden:
        outline, default_open = earlier.outline, earlier.default_open
    else:
        outline = Outline(wiring, hidden)
        default_open = _readable_default(outline)
    for part in filter(None, map(outline.find, revealed)):
        choices = choices._replace(folding=choices.folding.revealing(outline, part, default_open))
    if earlier and outline is earlier.outline and choices.folding == earlier.choices.folding:
        diagram = earlier.diagram
    else:
        diagram = GraphDiagram(outline, choices.folding.open_keys(default_open), choices.folding.unfolded)
    matches = earlier.matches if earlier and query == earlier.query else _matches(graph, query, clutter)
    selected = outline.find(choices.selected)
    marks = marks_of(diagram, selected, choices.is_tracing, matches or [])
    subtitle = _subtitle(source, graph, Counter(clutter[name] for name in hidden))
    return GraphDrawing(source, choices, clutter, hidden, default_open, diagram, query, matches, marks, subtitle)


def _readable_default(outline: Outline) -> frozenset[str]:
    """Leaves the innermost scopes closed, if the whole diagram can then be read without zooming."""
    most = open_by_default(outline)
    candidates = dict.fromkeys([most, *(open_by_default(outline, depth) for depth in (3, 2, 1, 0))])
    if len(candidates) == 1 or sum(len(contents_of(outline.parts[key])) for key in most) > _MAX_TRIED_BOXES:
        return most
    for open_keys in candidates:
        diagram = GraphDiagram(outline, open_keys, frozenset())
        if diagram.width <= _READABLE_WIDTH and diagram.height <= _READABLE_HEIGHT:
            return open_keys
    return most


def _hidden(graph: ModelGraph, clutter: dict[str, Clutter], choices: GraphChoices) -> frozenset[str]:
    kept = set(graph.nodes_in(choices.unhidden)) if choices.unhidden else set()
    if graph.bad_path:
        kept.update(graph.bad_path.health)
    return frozenset(name for name, kind in paced(clutter.items()) if kind not in choices.shown and name not in kept)


def _matches(graph: ModelGraph, query: str, clutter: dict[str, Clutter]) -> list[str] | None:
    """The nodes of the model come before its constants and gradients."""
    if not query:
        return None
    matches = matcher(query)
    ops = set(filter(matches, {node.op for node in graph.nodes.values()}))
    names = [name for name, node in paced(graph.nodes.items()) if node.op in ops or matches(name)]
    return sorted(names, key=clutter.__contains__)


def _subtitle(source: GraphSource, graph: ModelGraph, hidden: Counter[Clutter]) -> str:
    facts = [f"Step {source.point.step:,}"] if source.point else []
    facts.append(counted(len(graph.nodes), "node"))
    if hidden:
        counts = (counted(hidden[kind], *names) for kind, names in _CLUTTER_NAMES.items() if hidden[kind])
        facts.append(f"Hidden: {', '.join(counts)}")
    return " · ".join(facts)
