"""A model's graph. The slashes in the names of its nodes divide it into nested scopes."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from tbdesk.model.text import natural_key

_MAX_SCOPE_DEPTH = 40


class Node(NamedTuple):
    name: str
    op: str
    inputs: tuple[str, ...]
    """Names of nodes or scopes. A leading `^` marks a control edge."""
    details: Callable[[], list[tuple[str, str]]]


class GraphEdge(NamedTuple):
    name: str
    is_control: bool


def parent_of(name: str) -> str:
    if name.count("/") <= _MAX_SCOPE_DEPTH:
        return name.rpartition("/")[0]
    return "/".join(name.split("/", _MAX_SCOPE_DEPTH)[:-1])


class ModelGraph:
    """A node and a scope may have the same name. The top scope has the empty name."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        self.nodes = {node.name: node for node in nodes if node.name}
        self.sizes: defaultdict[str, int] = defaultdict(int)
        """How many nodes lie below each scope."""
        children: defaultdict[str, dict[str, None]] = defaultdict(dict)
        self._consumers: defaultdict[str, list[GraphEdge]] = defaultdict(list)
        for name, node in self.nodes.items():
            for source in node.inputs:
                self._consumers[source.removeprefix("^")].append(GraphEdge(name, source.startswith("^")))
            while name:
                parent = parent_of(name)
                children[parent][name] = None
                self.sizes[parent] += 1
                name = parent
        self.children = {scope: sorted(names, key=natural_key) for scope, names in children.items()}

    def __contains__(self, name: str) -> bool:
        return name in self.nodes or name in self.children

    def _subtree(self, scope: str) -> list[str]:
        """Returns the scope, and every scope and node below it."""
        names = [scope]
        for name in names:  # The list grows as it is read.
            names += self.children.get(name, ())
        return names

    def links(self, name: str) -> tuple[list[GraphEdge], list[GraphEdge]]:
        """Returns the inputs and the consumers of a node or scope.

        For a scope, only edges that leave it count. Each leads to the outermost scope that does not contain this one.
        """
        inside = self._subtree(name)
        sources = (source for member in inside if member in self.nodes for source in self.nodes[member].inputs)
        inputs = [GraphEdge(source.removeprefix("^"), source.startswith("^")) for source in sources]
        consumers = [link for member in inside for link in self._consumers.get(member, ())]
        if len(inside) == 1:
            return list(dict.fromkeys(inputs)), list(dict.fromkeys(consumers))

        def outside(links: list[GraphEdge]) -> list[GraphEdge]:
            return list(
                dict.fromkeys(_outermost(link, name) for link in links if not f"{link.name}/".startswith(f"{name}/"))
            )

        return outside(inputs), outside(consumers)


def _outermost(link: GraphEdge, scope: str) -> GraphEdge:
    name = link.name
    while (parent := parent_of(name)) and not f"{scope}/".startswith(f"{parent}/"):
        name = parent
    return GraphEdge(name, link.is_control)
