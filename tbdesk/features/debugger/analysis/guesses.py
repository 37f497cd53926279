"""Where a bad tensor most likely came from, when no record says: another function, a data set, or a variable."""

from collections.abc import Callable

import numpy as np

from tbdesk.features.debugger.analysis.dataflow import TensorDataflow, split_name
from tbdesk.features.debugger.analysis.history import TensorHistory

ARGUMENTS = ("Placeholder", "PlaceholderWithDefault", "_Arg")
CALLS = ("PartitionedCall", "StatefulPartitionedCall", "If", "StatelessIf", "While", "StatelessWhile", "Case")
VARIABLE_READS = ("ReadVariableOp", "ResourceGather", "ResourceGatherNd")
ITERATORS = ("IteratorGetNext", "IteratorGetNextSync", "OptionalGetValue")
_MOST_WEIGHED = 2000


class SourceGuesser:
    def __init__(self, history: TensorHistory, ties: TensorDataflow) -> None:
        self._history, self._ties = history, ties

    def source(self, position: int, kind: str, is_copy: bool) -> int | None:
        """For a tensor that an op of this `kind` handed over; `is_copy` if it is the one at `position`."""
        history, site = self._history, self._history.site(position)
        around = set(history.lineage(site.graph)) - {site.graph}
        if kind in ITERATORS:
            return self._best(position, -1, is_copy, self._is_of_a_data_set)
        low = self._ties.call_span(position)[0]
        if kind in CALLS:
            return self._best(
                position,
                low,
                is_copy,
                lambda graph: (
                    not self._is_of_a_data_set(graph) and (site.is_eager or graph not in {site.graph, *around})
                ),
            )
        if kind not in ARGUMENTS:
            return None
        is_loop = history.graph_name(site.graph).startswith("while_")

        def may_pass(graph: str) -> bool:
            return (graph != site.graph or is_loop) and self._is_of_a_data_set(graph) == self._is_of_a_data_set(
                site.graph
            )

        call = self._ties.call_of(position)
        given = [link.position for link in self._ties.eager_inputs(call)] if call is not None else []
        outside = next((one for one in given if one is not None and history.value(one).is_bad), None)
        # A function that nothing with ops encloses gets its arguments from eager code.
        is_outermost = call is not None and history.site(call).graph == site.graph
        inside = None if is_outermost else self._best(position, low, is_copy, may_pass)
        return outside if inside is None else inside

    def written(self, position: int) -> int | None:
        """The last bad tensor that went into the variable which this reads; or else the dump's first."""
        history, site, ties = self._history, self._history.site(position), self._ties
        op, found = history.ops.get((site.graph, site.op_name)), []
        for writer in ties.readers(position, *split_name(op.inputs[0]))[0] if op and op.inputs else ():
            if ties.op_type(site.graph, writer) not in VARIABLE_READS:
                for name in history.ops[site.graph, writer].inputs[1:]:
                    times = ties.occurrences(position, *ties.producer(position, name))
                    found += times[: times.searchsorted(np.int32(position))][-2:].tolist()
        bad = [one for one in found if history.value(one).is_bad]
        return max(bad, default=int(history.bad[0]) if history.bad[0] < position else None)

    def _is_of_a_data_set(self, graph: str) -> bool:
        return any(self._history.graph_name(one).startswith("Dataset_") for one in self._history.lineage(graph))

    def _best(self, position: int, low: int, is_copy: bool, may_come_from: Callable[[str], bool]) -> int | None:
        """Of the bad traces since `low`: one with the same counts, then one that leaves its graph, then the latest."""
        history, own = self._history, self._history.value(position)
        earlier = history.bad[history.bad.searchsorted(low) : history.bad.searchsorted(position)][-_MOST_WEIGHED:]
        owner, best = history.place(position)[0].owner, None
        for candidate in earlier[::-1].tolist():
            site, value = history.site(candidate), history.value(candidate)
            if site.is_eager or history.parts[site.part].owner is not owner or not may_come_from(site.graph):
                continue
            readers, leaves = self._ties.readers(candidate, site.op_name, site.slot)
            leaves |= any(self._ties.op_type(site.graph, reader) in CALLS for reader in readers)
            rank = not is_copy or (value.size, *value[-3:]) == (own.size, *own[-3:]), leaves, int(candidate)
            best = max(best or rank, rank)
            if rank[0] and rank[1]:
                break
        return None if best is None else best[2]
