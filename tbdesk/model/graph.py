"""A model's graph. The slashes in the names of its nodes divide it into nested scopes."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from tbdesk.model.pacing import drained, paced
from tbdesk.model.text import natural_key

FUNCTIONS = "(functions)"
"""The scope that has a scope for each function."""
ARGUMENT = "Argument"
"""The op of a function's argument."""
_MAX_SCOPE_DEPTH = 40


class Node(NamedTuple):
    name: str
    op: str
    inputs: tuple[str, ...]
    """Names of nodes or scopes. A leading `^` marks a control edge."""
    details: Callable[[], list[tuple[str, str]]]
    input_shapes: tuple[str, ...] = ()
    """In the order of `inputs`, such as `[?, 28]`. Shapes that were not logged are empty or left off."""
    is_layer: bool = False
    """True for a whole Keras layer, as opposed to one op."""


class BadPath(NamedTuple):
    """Where the first NaN or infinity of a debugger dump began, and where it went."""

    origin: str
    health: Mapping[str, str]
    """For each node on the path, what was wrong with its output. It is empty if that was not recorded."""
    edges: Collection[tuple[str, str]]


class GraphEdge(NamedTuple):
    name: str
    is_control: bool


def parent_of(name: str) -> str:
    if name.count("/") <= _MAX_SCOPE_DEPTH:
        return name.rpartition("/")[0]
    return "/".join(name.split("/", _MAX_SCOPE_DEPTH)[:-1])


class ModelGraph:
    """A node and a scope may have the same name. The top scope has the empty name."""

    def __init__(
        self,
        nodes: Sequence[Node],
        notes: Sequence[str] = (),
        guesses: Collection[tuple[str, str]] = (),
        bad_path: BadPath | None = None,
    ) -> None:
        """`notes` say what could not be read. `guesses` are the edges, as input and node, that no record states."""
        self.notes, self.guesses, self.bad_path = tuple(notes), guesses, bad_path
        self._arguments: defaultdict[str, list[str]] = defaultdict(list)
        self.nodes = {node.name: node for node in nodes if node.name}
        self.sizes: defaultdict[str, int] = defaultdict(int)
        """How many nodes lie below each scope."""
        children: defaultdict[str, dict[str, None]] = defaultdict(dict)
        self._consumers: defaultdict[str, list[GraphEdge]] = defaultdict(list)
        for name, node in paced(self.nodes.items()):
            if node.op == ARGUMENT:
                self._arguments[parent_of(name)].append(name)
            for source in node.inputs:
                self._consumers[source.removeprefix("^")].append(GraphEdge(name, source.startswith("^")))
            while name:
                parent = parent_of(name)
                children[parent][name] = None
                self.sizes[parent] += 1
                name = parent
        self.children = {scope: sorted(names, key=natural_key) for scope, names in paced(children.items())}

    def __contains__(self, name: str) -> bool:
        return name in self.nodes or name in self.children

    def _subtree(self, scope: str) -> list[str]:
        """Returns the scope, and every scope and node below it."""
        names, pending = [], [scope]
        for name in drained(pending):
            names.append(name)
            pending += self.children.get(name, ())
        return names

    def nodes_in(self, scope: str) -> list[str]:
        """Returns the nodes below a scope, and the node of that name if there is one."""
        return [name for name in self._subtree(scope) if name in self.nodes]

    def arguments(self, function: str) -> list[str]:
        return self._arguments.get(function, [])

    def links(self, name: str) -> tuple[list[GraphEdge], list[GraphEdge]]:
        """Returns the inputs and the consumers of a node or scope.

        For a scope, only edges that leave it count. Each leads to the outermost scope that does not contain this one.
        """
        inside = self._subtree(name)
        sources = (source for member in paced(inside) if member in self.nodes for source in self.nodes[member].inputs)
        inputs = [GraphEdge(source.removeprefix("^"), source.startswith("^")) for source in sources]
        consumers = [link for member in inside for link in self._consumers.get(member, ())]
        if len(inside) == 1:
            return list(dict.fromkeys(inputs)), list(dict.fromkeys(consumers))

        def outside(links: list[GraphEdge]) -> list[GraphEdge]:
            return list(
                dict.fromkeys(
                    _outermost(link, name) for link in paced(links) if not f"{link.name}/".startswith(f"{name}/")
                )
            )

        return outside(inputs), outside(consumers)


def _outermost(link: GraphEdge, scope: str) -> GraphEdge:
    name = link.name
    while (parent := parent_of(name)) and not f"{scope}/".startswith(f"{parent}/"):
        name = parent
    return GraphEdge(name, link.is_control)


class HeldGraph(NamedTuple):
    key: str
    name: str
    version: object
    """Changes when the graph may have changed."""
    read: Callable[[], ModelGraph]
    """Do not call it on the GUI thread."""


class GraphHolder:
    """A dataset other than a run that has graphs, such as a folder of debugger dumps. The Graphs panel lists them."""

    held_graphs: tuple[HeldGraph, ...] = ()
