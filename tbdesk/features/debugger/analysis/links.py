"""Finds a tensor's inputs and consumers at the moment when it was computed, and follows bad inputs to their origin.

Any thread may use this module, but building TensorLinks is slow for a large dump.
"""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from tbdesk.features.debugger.analysis.dataflow import MAX_LINKS, TensorDataflow, TensorLink
from tbdesk.features.debugger.analysis.guesses import ARGUMENTS, CALLS, ITERATORS, VARIABLE_READS, SourceGuesser
from tbdesk.features.debugger.analysis.history import UNKNOWN_OP, TensorHistory
from tbdesk.features.debugger.model import NO_ID


class OriginKind(Enum):
    FINITE = auto()
    UNRECORDED = auto()
    VARIABLE = auto()
    CALL = auto()


class Origin(NamedTuple):
    position: int
    kind: OriginKind
    """Why the search stopped at this tensor."""
    is_guess: bool


class TensorLinks:
    def __init__(self, history: TensorHistory) -> None:
        self._history = history
        self._dataflow = TensorDataflow(history)
        self._guesser = SourceGuesser(history, self._dataflow)

    def inputs(self, position: int) -> list[TensorLink]:
        history, guesser = self._history, self._guesser
        site = history.site(position)
        links = self._dataflow.eager_inputs(position) if site.is_eager else self._graph_inputs(position)
        if not history.value(position).is_bad:
            return links
        if site.op_type in VARIABLE_READS:
            name, source = "through the variable", guesser.variable_source(position)
        elif site.is_call:
            name, source = "from inside the call", guesser.source(position, CALLS[0], is_copy=True)
        else:
            name, source = "from another function", guesser.source(position, site.op_type, is_copy=True)
        if source is None:
            return links
        return [TensorLink(name, source, is_guess=True), *links]

    def _graph_inputs(self, position: int) -> list[TensorLink]:
        history, dataflow = self._history, self._dataflow
        site = history.site(position)
        op = history.ops.get((site.graph, site.op_name))
        input_names = op.inputs[:MAX_LINKS] if op else ()
        producers = [(name, dataflow.producer(position, name)) for name in input_names]
        links = [
            TensorLink(name, dataflow.in_same_run(position, *producer, before=True)) for name, producer in producers
        ]
        if not history.value(position).is_bad or any(map(self._is_bad, links)):
            return links
        # No recorded input is bad, so guess a source for the first input that came from another graph.
        for index, (name, (producer, _)) in enumerate(producers):
            if links[index].position is not None:
                continue
            op_type = dataflow.op_type(site.graph, producer) or CALLS[0]  # The op of a nested call is not declared.
            source = self._guesser.source(position, op_type, is_copy=False)
            if source is not None:
                links[index] = TensorLink(name, source, is_guess=True)
                break
        return links

    def _is_bad(self, link: TensorLink) -> bool:
        return link.position is not None and bool(self._history.value(link.position).is_bad)

    def consumers(self, position: int) -> list[TensorLink]:
        history, dataflow = self._history, self._dataflow
        site = history.site(position)
        part, row = history.locate(position)
        if executions := part.executions:
            rows = slice(row, row + 1) if site.slot_is_known else dataflow.output_rows(position)
            ids = executions.output_ids[rows]
            input_indices = np.flatnonzero(np.isin(executions.input_ids, ids[ids != NO_ID]))
            consuming = np.unique(executions.input_starts.searchsorted(input_indices, "right") - 1)[:MAX_LINKS]
            first_outputs = history.positions_of(part)[executions.output_starts[consuming]].tolist()
            return [TensorLink("", dataflow.first_bad_output(output)) for output in first_outputs]
        consumer_ops, may_leave_graph = dataflow.consumer_ops(position, site.op_name, site.slot)
        links = [
            TensorLink(f"{name}:{slot}", dataflow.in_same_run(position, name, slot, before=False))
            for name in consumer_ops
            for slot in dataflow.traced_slots(position, name)[:MAX_LINKS] or [0]
        ]
        if may_leave_graph and (call := dataflow.call_of(position)) is not None:
            links.append(TensorLink("the enclosing call", dataflow.first_bad_output(call), is_guess=True))
        return links

    def origin(self, position: int) -> Origin:
        """Follows the earliest bad input back. For a function call, a source inside it comes before its inputs."""
        history = self._history
        seen = {position}
        is_guess = False
        while bad := [link for link in self.inputs(position) if self._is_bad(link) and link.position not in seen]:
            link = bad[0] if history.site(position).is_call else min(bad, key=lambda link: link.position or 0)
            assert link.position is not None
            position = link.position
            if link.is_guess:
                is_guess = True
            seen.add(position)
        return Origin(position, self._origin_kind(position), is_guess)

    def _origin_kind(self, position: int) -> OriginKind:
        site = self._history.site(position)
        if site.is_call:
            return OriginKind.CALL
        if site.op_type in VARIABLE_READS:
            return OriginKind.VARIABLE
        inputs_are_known = site.op_type not in (*ARGUMENTS, *CALLS, *ITERATORS, UNKNOWN_OP)
        are_finite = (
            link.position is not None and self._history.value(link.position).is_bad is False
            for link in self.inputs(position)
        )
        return OriginKind.FINITE if inputs_are_known and all(are_finite) else OriginKind.UNRECORDED
