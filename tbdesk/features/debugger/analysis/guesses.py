"""Guesses where a bad tensor came from when no record says: from another function, a data set or a variable."""

from collections.abc import Callable

import numpy as np

from tbdesk.features.debugger.analysis.dataflow import TensorDataflow, split_name
from tbdesk.features.debugger.analysis.history import TensorHistory
from tbdesk.features.debugger.model import TensorValue

ARGUMENTS = ("Placeholder", "PlaceholderWithDefault", "_Arg")
CALLS = ("PartitionedCall", "StatefulPartitionedCall", "If", "StatelessIf", "While", "StatelessWhile", "Case")
VARIABLE_READS = ("ReadVariableOp", "ResourceGather", "ResourceGatherNd")
ITERATORS = ("IteratorGetNext", "IteratorGetNextSync", "OptionalGetValue")
_MAX_CANDIDATES = 2000


class SourceGuesser:
    def __init__(self, history: TensorHistory, dataflow: TensorDataflow) -> None:
        self._history = history
        self._dataflow = dataflow

    def source(self, position: int, op_type: str, is_copy: bool) -> int | None:
        """Guesses the source of a tensor that an op of this type forwarded from another graph.

        `is_copy` is true if the forwarded tensor is the one at `position`, and false if it is an input of that tensor.
        """
        history = self._history
        site = history.site(position)
        if op_type in ITERATORS:
            return self._best_candidate(position, -1, is_copy, self._is_in_data_set)
        previous_call, _ = self._dataflow.surrounding_calls(position)
        if op_type in CALLS:
            calling_graphs = {site.graph, *history.graph_and_parents(site.graph)}

            def may_be_callee(graph: str) -> bool:
                return not self._is_in_data_set(graph) and (site.is_eager or graph not in calling_graphs)

            return self._best_candidate(position, previous_call, is_copy, may_be_callee)
        if op_type not in ARGUMENTS:
            return None
        is_loop = history.graph_name(site.graph).startswith("while_")

        def may_pass_argument(graph: str) -> bool:
            if graph == site.graph and not is_loop:
                return False
            return self._is_in_data_set(graph) == self._is_in_data_set(site.graph)

        call = self._dataflow.call_of(position)
        arguments = [link.position for link in self._dataflow.eager_inputs(call)] if call is not None else []
        from_eager = next((at for at in arguments if at is not None and history.value(at).is_bad), None)
        # The outermost function that has ops gets its arguments from eager code.
        if call is not None and history.site(call).graph == site.graph:
            return from_eager
        from_graph = self._best_candidate(position, previous_call, is_copy, may_pass_argument)
        return from_eager if from_graph is None else from_graph

    def variable_source(self, position: int) -> int | None:
        """Returns the last bad tensor that was written to the variable that this op reads.

        If there is none, returns the dump's first bad tensor, provided that it is earlier.
        """
        history, dataflow = self._history, self._dataflow
        site = history.site(position)
        op = history.ops.get((site.graph, site.op_name))
        written = []
        if op and op.inputs:
            variable_users, _ = dataflow.consumer_ops(position, *split_name(op.inputs[0]))
            for user in variable_users:
                if dataflow.op_type(site.graph, user) in VARIABLE_READS:
                    continue
                for name in history.ops[site.graph, user].inputs[1:]:
                    traces = dataflow.occurrences(position, *dataflow.producer(position, name))
                    written += traces[: traces.searchsorted(np.int32(position))][-2:].tolist()
        bad = [at for at in written if history.value(at).is_bad]
        return max(bad, default=int(history.bad[0]) if history.bad[0] < position else None)

    def _is_in_data_set(self, graph: str) -> bool:
        history = self._history
        return any(history.graph_name(outer).startswith("Dataset_") for outer in history.graph_and_parents(graph))

    def _best_candidate(
        self, position: int, since: int, is_copy: bool, may_come_from: Callable[[str], bool]
    ) -> int | None:
        """Chooses among the bad traces from `since` up to `position`.

        Prefers a trace with the same counts, then a trace that leaves its graph, then the latest.
        """
        history = self._history
        counts = _counts_of(history.value(position))
        earlier = history.bad[history.bad.searchsorted(since) : history.bad.searchsorted(position)][-_MAX_CANDIDATES:]
        file_set = history.locate(position)[0].file_set
        ranks: list[tuple[bool, bool, int]] = []
        for candidate in earlier[::-1].tolist():
            site = history.site(candidate)
            if site.is_eager or history.parts[site.part].file_set is not file_set or not may_come_from(site.graph):
                continue
            consumers, may_leave_graph = self._dataflow.consumer_ops(candidate, site.op_name, site.slot)
            if any(self._dataflow.op_type(site.graph, consumer) in CALLS for consumer in consumers):
                may_leave_graph = True
            counts_match = not is_copy or _counts_of(history.value(candidate)) == counts
            if counts_match and may_leave_graph:
                return int(candidate)
            ranks.append((counts_match, may_leave_graph, int(candidate)))
        return max(ranks)[2] if ranks else None


def _counts_of(value: TensorValue) -> tuple[int | None, ...]:
    return value.size, value.neg_inf, value.pos_inf, value.nan
