"""The tree of boxes that a graph can be drawn as: scopes, repeats, and the nodes that are not hidden."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from tbdesk.features.graphs.parts import GraphPart, PartKind
from tbdesk.features.graphs.repeats import PartSignatures
from tbdesk.features.graphs.wiring import Wire, Wiring
from tbdesk.model.graph import FUNCTIONS, Node, parent_of
from tbdesk.model.pacing import drained, paced

MAX_DRAWN_NODES = 100_000
_MAX_DEPTH = 60
_IO_NODE = "IO Node"


class OutlineEdge(NamedTuple):
    """`source` and `target` are numbers of leaves."""

    source: int
    target: int
    wire: Wire


class Outline:
    """It never changes, so any thread may read it."""

    def __init__(self, wiring: Wiring, hidden: Collection[str]) -> None:
        self.wiring = wiring
        shown = [name for name in wiring.graph.nodes if name not in hidden]
        self.left_out = max(0, len(shown) - MAX_DRAWN_NODES)
        self._keys_of_names: dict[str, str] = {}
        self._node_names: dict[str, str] = {}
        members = self._members(shown[:MAX_DRAWN_NODES])
        root = GraphPart(PartKind.SCOPE, "", "", "", children=[self._part(key, members) for key in members[""]])
        self.leaves = root.number_leaves()
        self.leaf_numbers = {leaf.name: leaf.start for leaf in self.leaves}
        numbers = self.leaf_numbers
        self.edges = [
            OutlineEdge(numbers[wire.source], numbers[wire.target], wire)
            for wire in paced(wiring.wires)
            if wire.source in numbers and wire.target in numbers
        ]
        bad_path = wiring.graph.bad_path
        PartSignatures(self.leaves, self.edges, bad_path.health if bad_path else ()).fold(root)
        self.root = root
        self.parts: dict[str, GraphPart] = {}
        self._parent_keys: dict[str, str] = {}
        parts = [root]
        for part in drained(parts):
            self.parts[part.key] = part
            self._parent_keys.update((child.key, part.key) for child in part.children)
            parts += part.children

    def find(self, name: str) -> GraphPart | None:
        """Takes the key of a part, or the name of a node or scope."""
        part = self.parts.get(name) or self.parts.get(self._keys_of_names.get(name, f"{name}/"))
        return None if part is self.root else part

    def find_scope(self, name: str) -> GraphPart | None:
        """Like `find`, but a scope comes before a node of the same name."""
        return self.parts.get(f"{name}/") or self.find(name)

    def ancestors(self, part: GraphPart) -> list[GraphPart]:
        """Returns the parts that contain this one, from the inside out, without the root."""
        found = []
        key = part.key
        while key := self._parent_keys.get(key, ""):
            found.append(self.parts[key])
        return found

    def _members(self, names: list[str]) -> defaultdict[str, dict[str, None]]:
        """Returns the keys in each scope, in the order of the file. The key of a scope ends with a slash."""
        graph, callers = self.wiring.graph, self.wiring.callers
        members: defaultdict[str, dict[str, None]] = defaultdict(dict)
        for name in paced(names):
            key = _node_key(name)
            self._node_names[key] = name
            scope = name if name in graph.children else parent_of(name)
            if graph.nodes[name].op == _IO_NODE:  # PyTorch's inputs and outputs need no box around them.
                scope = ""
            while True:
                if scope == FUNCTIONS:
                    scope = ""
                scope_key = f"{scope}/" if scope else ""
                is_known = scope_key in members
                members[scope_key][key] = None
                if is_known or not scope:
                    break
                key, scope = scope_key, parent_of(callers.get(scope, scope))
        return members

    def _part(self, key: str, members: dict[str, dict[str, None]], depth: int = 0) -> GraphPart:
        """A scope with one member is drawn as that member."""
        nodes = self.wiring.graph.nodes
        if key not in members:
            return _leaf(nodes[self._node_names[key]])
        name = key[:-1]
        label = _last_part(name)
        if depth < _MAX_DEPTH:
            children = [self._part(member, members, depth + 1) for member in paced(members[key])]
        else:
            keys = list(members[key])
            for inner in keys:  # The list grows as it is read.
                keys += members.get(inner, ())
            children = [_leaf(nodes[self._node_names[inner]]) for inner in keys if inner not in members]
        if len(children) > 1:
            return GraphPart(PartKind.SCOPE, key, name, label, children=children)
        (only,) = children
        self._keys_of_names[name] = only.key
        if only.kind is PartKind.SCOPE:
            only.label = f"{label} / {only.label}"
        elif only.name != name:
            only.label, only.is_layer = label, True
        return only


def _node_key(name: str) -> str:
    """The keys of scopes end with a slash, and those of repeats with a star. The key of a node never does."""
    return f"{name} " if name.endswith(("/", "*", " ")) else name


def _last_part(name: str) -> str:
    return name[len(parent_of(name)) :].removeprefix("/") or name


def _leaf(node: Node) -> GraphPart:
    """PyTorch names its nodes after temporary values, such as `1527`, so the op says more."""
    op = node.op.rpartition("::")[2].strip("_")
    label = op if "::" in node.op else _last_part(node.name)
    if node.op == _IO_NODE:
        op = parent_of(node.name)
    return GraphPart(PartKind.NODE, _node_key(node.name), node.name, label, op, is_layer=node.is_layer)
