"""A dump's functions as one model graph, with the path that its first NaN or infinity took."""

from collections import Counter, defaultdict
from itertools import pairwise

import numpy as np

from tbdesk.features.debugger.analysis import wording
from tbdesk.features.debugger.analysis.dataflow import TensorLink, split_name
from tbdesk.features.debugger.analysis.guesses import ARGUMENTS, CALLS
from tbdesk.features.debugger.analysis.history import UNKNOWN_OP, TensorHistory, TensorSite, history_of
from tbdesk.features.debugger.analysis.links import TensorLinks
from tbdesk.features.debugger.model import Dump
from tbdesk.model.caching import cached_per_object
from tbdesk.model.graph import BadPath, ModelGraph, Node
from tbdesk.model.pacing import paced

MAX_FOLLOWED_TENSORS = 2000
_MAX_UNTRACED_OPS = 200


@cached_per_object
def _scopes(history: TensorHistory) -> dict[str, str]:
    """Returns the scope of each graph that has ops. A function lies in the scope of the one that it was traced in."""
    used = dict.fromkeys(graph for graph, _ in history.ops)
    taken: Counter[str] = Counter()
    names = {}
    for graph in used:
        name = history.graph_name(graph) or "graph"
        taken[name] += 1
        names[graph] = name if taken[name] == 1 else f"{name} ({taken[name]})"
    return {
        graph: "/".join(names[outer] for outer in reversed([*history.graph_and_parents(graph)]) if outer in names)
        or names[graph]
        for graph in used
    }


def node_name(history: TensorHistory, site: TensorSite) -> str:
    """Returns the node of a traced op. An eager op has none, unless it lies on the path of the first bad value."""
    return "" if site.is_eager else f"{_scopes(history).get(site.graph, 'graph')}/{site.op_name}"


def dump_graph(dump: Dump) -> ModelGraph:
    return _DumpGraphBuilder(history_of(dump)).graph()


class _DumpGraphBuilder:
    def __init__(self, history: TensorHistory) -> None:
        self._history = history
        self._ops: dict[str, str] = {}
        self._inputs: defaultdict[str, dict[tuple[str, int], None]] = defaultdict(dict)
        """The node and output slot of each input."""
        self._guesses: set[tuple[str, str]] = set()
        self._eager_names: dict[tuple[str, tuple[str, ...]], str] = {}
        self._eager_counts: Counter[str] = Counter()
        self._traced = {node_name(history, site) for site in paced(history.sites)}
        self._results: defaultdict[str, list[str]] = defaultdict(list)
        """TensorFlow passes each result of a function through an Identity op."""
        self._notes: list[str] = []

    def graph(self) -> ModelGraph:
        history = self._history
        self._add_declared_ops()
        path = self._bad_path() if len(history.bad) else None
        last_values = np.full(len(history.sites), -1)
        last_values[history.site_codes] = history.value_codes
        shapes = {
            (node_name(history, site), site.slot): wording.shape_text(history.values[code])
            for site, code in paced(zip(history.sites, last_values.tolist(), strict=True))
            if code >= 0 and history.values[code].shape is not None
        }
        nodes = []
        for name, op in paced(self._ops.items()):
            inputs = self._inputs.get(name, {})
            facts = [("Output shape", shapes.get((name, 0), "")), ("Health", path.health.get(name, "") if path else "")]
            details = [(title, text) for title, text in facts if text].copy
            names = tuple(source for source, _ in inputs)
            nodes.append(Node(name, op, names, details, tuple(shapes.get(source, "") for source in inputs)))
        return ModelGraph(nodes, self._notes, self._guesses, path)

    def _add_declared_ops(self) -> None:
        """A call does not name its functions. It is taken to run those that were traced just before it."""
        history, scopes = self._history, _scopes(self._history)
        used = {(graph, split_name(name)[0]) for (graph, _), op in paced(history.ops.items()) for name in op.inputs}
        uncalled: defaultdict[str, dict[str, None]] = defaultdict(dict)

        def add_call(graph: str, call: str) -> None:
            for function in uncalled.pop(graph, {}):
                for result in self._results[function]:
                    self._connect(result, call, is_guess=True)

        for (graph, op_name), op in paced(history.ops.items()):
            name = f"{scopes[graph]}/{op_name}"
            if graph in history.graphs and not history.graph_name(graph).startswith("__backward_"):
                uncalled[history.graphs[graph].outer][graph] = None
            if op.type in CALLS:
                add_call(graph, name)
            for source_op, slot in map(split_name, op.inputs):
                source = f"{scopes[graph]}/{source_op}"
                # The call of a function is never declared, and shows only as the input of another op.
                if (graph, source_op) not in history.ops and source not in self._ops:
                    call_type = source_op.rpartition("/")[2].partition("_")[0]
                    self._ops[source] = call_type if call_type in CALLS else UNKNOWN_OP
                    if call_type in CALLS:
                        add_call(graph, source)
                self._inputs[name][source, slot] = None
            self._ops[name] = op.type
            if op.type == "Identity" and (graph, op_name) not in used:
                self._results[graph].append(name)

    def _connect(self, source: str, target: str, is_guess: bool) -> None:
        if source != target and all(known != source for known, _ in self._inputs[target]):
            self._inputs[target][source, 0] = None
            if is_guess:
                self._guesses.add((source, target))

    def _node_of(self, position: int) -> str:
        """Adds the node if it is new. The executions of one line of code are one node."""
        history = self._history
        site = history.site(position)
        name = node_name(history, site)
        if site.is_eager:
            if (site.op_type, site.stack) not in self._eager_names:
                title = f"{history.graph_name(site.graph)}()" if site.graph else site.op_type
                self._eager_counts[title] += 1
                count = self._eager_counts[title]
                self._eager_names[site.op_type, site.stack] = f"{title} (eager{f' {count}' if count > 1 else ''})"
            name = self._eager_names[site.op_type, site.stack]
        self._traced.add(name)
        self._ops.setdefault(name, "call" if site.is_call else site.op_type)
        return name

    def _bad_path(self) -> BadPath:
        """Follows the first bad tensor through the bad tensors that were computed from it."""
        history, links = self._history, TensorLinks(self._history)
        first = links.origin(int(history.bad[0])).position
        consumers: defaultdict[int | None, list[tuple[int, TensorLink]]] = defaultdict(list)
        for position in paced(history.bad[:MAX_FOLLOWED_TENSORS].tolist(), 4):
            for link in links.inputs(position):
                consumers[link.position].append((position, link))
        origin = self._node_of(first)
        health = {origin: wording.health_text(history.value(first))}
        edges: set[tuple[str, str]] = set()
        reached, seen = [first], {first}
        for position in reached:  # The list grows as it is read.
            for consumer, link in consumers.get(position, ()):
                route = self._route(self._node_of(position), consumer, link)
                edges.update(pairwise(route))
                health.update((name, "") for name in route if name not in health)
                health[route[-1]] = health[route[-1]] or wording.health_text(history.value(consumer))
                if consumer not in seen:
                    seen.add(consumer)
                    reached.append(consumer)
        if len(history.bad) > MAX_FOLLOWED_TENSORS:
            self._notes.append(f"The path is followed only through the first {MAX_FOLLOWED_TENSORS:,} bad tensors.")
        return BadPath(origin, health, edges)

    def _route(self, source: str, position: int, link: TensorLink) -> list[str]:
        """Returns the nodes from `source` to the tensor's node. Those between them are ops that are never traced."""
        site, target = self._history.site(position), self._node_of(position)
        ends = self._results[site.graph] if site.is_call and link.is_guess else [target]
        if route := self._untraced_route(source, ends):
            if route[-1] != target:
                self._connect(route[-1], target, is_guess=True)
                route.append(target)
            return route
        argument = f"{_scopes(self._history).get(site.graph, '')}/{split_name(link.name)[0]}"
        if not site.is_eager and self._ops.get(argument) in (*ARGUMENTS, *CALLS):
            self._connect(source, argument, is_guess=True)
            return [source, argument, target]
        self._connect(source, target, link.is_guess)
        return [source, target]

    def _untraced_route(self, source: str, ends: list[str]) -> list[str]:
        routes = [[end] for end in ends]
        seen = set(ends)
        for route in routes:  # The list grows as it is read.
            for name, _ in self._inputs.get(route[0], ()):
                if name == source:
                    return [source, *route]
                if name not in self._traced and name not in seen and len(seen) < _MAX_UNTRACED_OPS:
                    seen.add(name)
                    routes.append([name, *route])
        return []
