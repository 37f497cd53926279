"""A model's graph: named nodes, in scopes that the slashes of their names make."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from tbdesk.model.text import natural_key

_DEEPEST = 40


class Node(NamedTuple):
    name: str
    op: str
    inputs: tuple[str, ...]
    """Names of nodes or scopes. `^` before one marks a control edge."""
    details: Callable[[], list[tuple[str, str]]]


class GraphEdge(NamedTuple):
    name: str
    is_control: bool


def parent_of(name: str) -> str:
    return name.rpartition("/")[0] if name.count("/") <= _DEEPEST else "/".join(name.split("/", _DEEPEST)[:-1])


class ModelGraph:
    """A name may be a node's and a scope's at once. "" is the top scope."""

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
                children[parent := parent_of(name)][name] = None
                self.sizes[name := parent] += 1
        self.children = {scope: sorted(own, key=natural_key) for scope, own in children.items()}

    def __contains__(self, name: str) -> bool:
        return name in self.nodes or name in self.children

    def within(self, scope: str) -> list[str]:
        """It, and every scope and node below it."""
        found = [scope]
        for name in found:
            found += self.children.get(name, ())
        return found

    def links(self, name: str) -> tuple[list[GraphEdge], list[GraphEdge]]:
        """Inputs and consumers. A scope's cross its edge; each is the outermost scope that is not its own."""
        inside = self.within(name)
        sources = (source for one in inside if one in self.nodes for source in self.nodes[one].inputs)
        inputs = [GraphEdge(source.removeprefix("^"), source.startswith("^")) for source in sources]
        consumers = [link for one in inside for link in self._consumers.get(one, ())]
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
