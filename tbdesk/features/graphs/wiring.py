"""Turns the inputs of a graph's nodes into edges between nodes, and joins each function to the node that calls it."""

from collections import defaultdict
from typing import NamedTuple

from tbdesk.model.graph import ARGUMENT, FUNCTIONS, ModelGraph, Node, parent_of
from tbdesk.model.pacing import drained, paced

_BRANCHES = ("If", "StatelessIf", "Case", "StatelessCase")
_MAX_CALL_DEPTH = 20


class Wire(NamedTuple):
    source: str
    target: str
    shape: str = ""
    is_control: bool = False
    is_guess: bool = False


class Wiring:
    def __init__(self, graph: ModelGraph) -> None:
        self.graph = graph
        self.wires: list[Wire] = []
        self.callers: dict[str, str] = {}
        """For the scope of a function: the first node that calls it. The function is drawn beside that node."""
        self.missing: dict[str, None] = {}
        """The inputs that name nothing in the graph."""
        self._results: dict[str, list[str]] = {}
        for node in paced(graph.nodes.values()):
            self._connect(node)
        self.inputs: defaultdict[str, list[Wire]] = defaultdict(list)
        self.outputs: defaultdict[str, list[Wire]] = defaultdict(list)
        for wire in paced(self.wires):
            self.inputs[wire.target].append(wire)
            self.outputs[wire.source].append(wire)

    def upstream(self, names: list[str]) -> set[str]:
        """Returns these nodes, and all from which data flows to them."""
        reached, pending = set(names), list(names)
        for name in drained(pending):
            for wire in self.inputs.get(name, ()):
                if not wire.is_control and wire.source not in reached:
                    reached.add(wire.source)
                    pending.append(wire.source)
        return reached

    def _connect(self, node: Node) -> None:
        graph = self.graph
        direct: list[Wire | None] = []
        functions = []
        for index, text in enumerate(node.inputs):
            source = text.removeprefix("^")
            shape = node.input_shapes[index] if index < len(node.input_shapes) else ""
            wire = Wire(source, node.name, shape, text != source, (source, node.name) in graph.guesses)
            if source in graph.nodes:
                direct.append(wire)
            elif source in graph.children and source:
                is_first_use = source not in self._results
                results = self._results_of(source)
                self.wires += [wire._replace(source=name) for name in (results if is_first_use else results[-1:])]
                if is_first_use and parent_of(source) == FUNCTIONS and self._may_move(source, node.name):
                    self.callers[source] = node.name
                    functions.append(source)
            else:
                direct.append(None)
                if node.op != "prim::GetAttr":  # PyTorch never logs the module that an attribute belongs to.
                    self.missing[source] = None
        self.wires += self._through_functions(node, direct, functions)

    def _through_functions(self, node: Node, direct: list[Wire | None], functions: list[str]) -> list[Wire]:
        """The inputs of a call lead to the function's arguments, if their numbers agree."""
        data = [wire for wire in direct if wire is None or not wire.is_control]
        passed = data[1:] if node.op in _BRANCHES else data
        wires = []
        for function in functions:
            arguments = self.graph.arguments(function)
            if len(arguments) == len(passed):
                wires += [wire._replace(target=name) for wire, name in zip(passed, arguments, strict=True) if wire]
        replaced = set(passed) if wires else set()
        return wires + [wire for wire in direct if wire and wire not in replaced]

    def _results_of(self, scope: str) -> list[str]:
        """Returns the nodes of a scope that no other node in it uses."""
        if scope not in self._results:
            nodes = [self.graph.nodes[name] for name in self.graph.nodes_in(scope)]
            used = {source for node in nodes for source in node.inputs}
            self._results[scope] = [
                node.name
                for node in nodes
                if node.name not in used and parent_of(node.name) not in used and node.op not in ("NoOp", ARGUMENT)
            ]
        return self._results[scope]

    def _may_move(self, function: str, caller: str) -> bool:
        """A function cannot be drawn inside itself."""
        for _ in range(_MAX_CALL_DEPTH):
            outer = "/".join(caller.split("/", 2)[:2])
            if outer == function:
                return False
            if outer not in self.callers:
                return True
            caller = self.callers[outer]
        return False
