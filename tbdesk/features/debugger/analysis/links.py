"""A tensor's inputs and consumers at the moment that it was computed, and the walk back to where it went wrong.

Any thread may use this, but a large dump makes it slow to set up.
"""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from tbdesk.features.debugger.analysis.dataflow import MOST_LINKS, TensorDataflow, TensorLink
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
    ending: OriginKind
    """Why the walk stops there."""
    is_guess: bool


class TensorLinks:
    def __init__(self, history: TensorHistory) -> None:
        self._history, self._ties = history, TensorDataflow(history)
        self._guesses = SourceGuesser(history, self._ties)

    def inputs(self, position: int) -> list[TensorLink]:
        history, site, guesses = self._history, self._history.site(position), self._guesses
        links = self._ties.eager_inputs(position) if site.is_eager else self._graph_inputs(position)
        if not history.value(position).is_bad:
            return links
        if site.op_type in VARIABLE_READS:
            name, found = "by way of the variable", guesses.written(position)
        elif site.is_call:
            name, found = "from inside the call", guesses.source(position, CALLS[0], is_copy=True)
        else:
            name, found = "from another function", guesses.source(position, site.op_type, is_copy=True)
        return [TensorLink(name, found, is_guess=True)] * (found is not None) + links

    def _graph_inputs(self, position: int) -> list[TensorLink]:
        history, site, ties = self._history, self._history.site(position), self._ties
        op = history.ops.get((site.graph, site.op_name))
        producers = [(name, ties.producer(position, name)) for name in (op.inputs[:MOST_LINKS] if op else ())]
        links = [TensorLink(name, ties.same_run(position, *producer, before=True)) for name, producer in producers]
        if not history.value(position).is_bad or any(map(self._is_bad, links)):
            return links
        # Nothing recorded explains it, so the first input that came from elsewhere may.
        for index, (name, (producer, _)) in enumerate(producers):
            kind = ties.op_type(site.graph, producer) or CALLS[0]  # The op of a nested call is not declared.
            if (
                links[index].position is None
                and (found := self._guesses.source(position, kind, is_copy=False)) is not None
            ):
                links[index] = TensorLink(name, found, is_guess=True)
                break
        return links

    def _is_bad(self, link: TensorLink) -> bool:
        return link.position is not None and bool(self._history.value(link.position).is_bad)

    def consumers(self, position: int) -> list[TensorLink]:
        history, site, ties = self._history, self._history.site(position), self._ties
        part, row = history.place(position)
        if run := part.executions:
            ids = run.output_ids[row : row + 1] if site.is_placed else run.output_ids[ties.rows_of(position)]
            places = np.flatnonzero(np.isin(run.input_ids, ids[ids != NO_ID]))
            users = np.unique(run.input_firsts.searchsorted(places, "right") - 1)[:MOST_LINKS]
            return [TensorLink("", ties.worst(int(history.positions_of(part)[run.firsts[user]]))) for user in users]
        readers, leaves = ties.readers(position, site.op_name, site.slot)
        links = [
            TensorLink(f"{name}:{slot}", ties.same_run(position, name, slot, before=False))
            for name in readers
            for slot in ties.slots(position, name)[:MOST_LINKS] or [0]
        ]
        if leaves and (call := ties.call_of(position)) is not None:
            links.append(TensorLink("the call that it was in", ties.worst(call), is_guess=True))
        return links

    def origin(self, position: int) -> Origin:
        """Follows bad inputs, the earliest first; but a call's result comes from inside it, whatever it was given."""
        history, seen, is_guess = self._history, {position}, False
        while bad := [link for link in self.inputs(position) if self._is_bad(link) and link.position not in seen]:
            link = bad[0] if history.site(position).is_call else min(bad, key=lambda link: link.position or 0)
            position, is_guess = link.position or 0, is_guess or link.is_guess
            seen.add(position)
        return Origin(position, self._ending(position), is_guess)

    def _ending(self, position: int) -> OriginKind:
        site, value = self._history.site(position), self._history.value
        if site.is_call or site.op_type in VARIABLE_READS:
            return OriginKind.CALL if site.is_call else OriginKind.VARIABLE
        is_known = site.op_type not in (*ARGUMENTS, *CALLS, *ITERATORS, UNKNOWN_OP)
        are_finite = (
            link.position is not None and value(link.position).is_bad is False for link in self.inputs(position)
        )
        return OriginKind.FINITE if is_known and all(are_finite) else OriginKind.UNRECORDED
