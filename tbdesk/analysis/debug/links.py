"""A tensor's inputs and consumers at the moment that it was computed, and the walk back to where it went wrong.

Any thread may use this, but a large dump makes the first use slow.
"""

from collections import defaultdict
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.analysis.debug.history import UNKNOWN_OP, History
from tbdesk.analysis.reduction import Indices
from tbdesk.model.debug import NO_ID

MOST_LINKS = 200
_ARGUMENTS = ("Placeholder", "PlaceholderWithDefault", "_Arg")
_CALLS = ("PartitionedCall", "StatefulPartitionedCall", "If", "StatelessIf", "While", "StatelessWhile", "Case")
_VARIABLE_READS = ("ReadVariableOp", "ResourceGather", "ResourceGatherNd")


class Link(NamedTuple):
    name: str
    position: int | None
    """None if that tensor was not recorded."""
    is_guess: bool = False
    """It crosses the edge of a function. No record ties the two sides together, so it is judged by time."""


class Ending(Enum):
    FINITE = auto()
    UNRECORDED = auto()
    VARIABLE = auto()


class Origin(NamedTuple):
    position: int
    ending: Ending
    """Why the walk stops there."""
    is_guess: bool


class Links:
    def __init__(self, history: History) -> None:
        self._history = history
        self._calls = history.where_site([site.is_call and not site.slot for site in history.sites])
        self._codes: defaultdict[tuple[int, str, str], defaultdict[int, list[int]]] = defaultdict(
            lambda: defaultdict(list)
        )
        for code, site in enumerate(history.sites):
            self._codes[site.part, site.graph, site.op_name][site.slot].append(code)
        # NumPy sorts 16-bit numbers by radix, several times as fast.
        self._by_site = np.argsort(
            history.site_codes.astype(np.min_scalar_type(len(history.sites))), kind="stable"
        ).astype(np.int32)
        self._site_starts = np.r_[0, np.cumsum(np.bincount(history.site_codes, minlength=len(history.sites)))]
        self._sorted_ids: dict[int, tuple[Indices, Indices]] = {}

    @cached_property
    def _readers(self) -> dict[tuple[str, str], list[str]]:
        readers = defaultdict(list)
        for (graph, name), op in self._history.ops.items():
            for source in dict.fromkeys(op.inputs):
                readers[graph, source if ":" in source else f"{source}:0"].append(name)
        return readers

    def inputs(self, position: int) -> list[Link]:
        history, site = self._history, self._history.site(position)
        if site.is_eager:
            inside = self._last_bad_trace(position, None) if site.is_call else None
            return [Link("from inside the call", inside, is_guess=True)] * (inside is not None) + self._eager_inputs(
                position
            )
        links, op = [], history.ops.get((site.graph, site.op_name))
        for name in op.inputs[:MOST_LINKS] if op else ():
            producer, _, slot = name.partition(":")
            found = self._same_run(
                position, producer, int(slot) if slot.isdecimal() and len(slot) < 10 else 0, before=True
            )
            kind = history.ops[site.graph, producer].type if (site.graph, producer) in history.ops else _CALLS[0]
            guess = self._across(position, kind) if found is None else None
            links.append(Link(name, guess if found is None else found, is_guess=guess is not None))
        if (guess := self._across(position, site.op_type)) is not None:
            links.append(Link("from another function", guess, is_guess=True))
        return links

    def consumers(self, position: int) -> list[Link]:
        history, site = self._history, self._history.site(position)
        part, row = history.place(position)
        if run := part.executions:
            ids = run.output_ids[row : row + 1] if site.is_placed else run.output_ids[self._rows_of(position)]
            places = np.flatnonzero(np.isin(run.input_ids, ids[ids != NO_ID]))
            readers = np.unique(run.input_firsts.searchsorted(places, "right") - 1)[:MOST_LINKS]
            return [Link("", self._worst(int(history.positions_of(part)[run.firsts[reader]]))) for reader in readers]
        links = []
        for name in self._readers.get((site.graph, f"{site.op_name}:{site.slot}"), [])[:MOST_LINKS]:
            slots = sorted(self._codes.get((site.part, site.graph, name), ())) or [0]
            links += [
                Link(f"{name}:{slot}", self._same_run(position, name, slot, before=False))
                for slot in slots[:MOST_LINKS]
            ]
        if not links and (call := self._call_of(position)) is not None:
            links.append(Link("the call that it was in", self._worst(call), is_guess=True))
        return links

    def origin(self, position: int) -> Origin:
        """Follows bad inputs, the recorded and the earliest first."""
        history, seen, is_guess = self._history, {position}, False
        while True:
            links = self.inputs(position)
            bad = [
                (link.is_guess, link.position)
                for link in links
                if link.position is not None and link.position not in seen and history.value(link.position).is_bad
            ]
            if not bad:
                break
            # What a call returns comes from inside it, whatever else it was given.
            guessed, position = max(bad, key=lambda entry: entry[0]) if history.site(position).is_call else min(bad)
            is_guess |= guessed
            seen.add(position)
        site = history.site(position)
        is_opaque = site.is_call or site.op_type in (*_ARGUMENTS, *_CALLS, UNKNOWN_OP)
        is_finite = not is_opaque and all(
            link.position is not None and history.value(link.position).is_bad is False for link in links
        )
        ending = (
            Ending.VARIABLE if site.op_type in _VARIABLE_READS else Ending.FINITE if is_finite else Ending.UNRECORDED
        )
        return Origin(position, ending, is_guess)

    def _rows_of(self, position: int) -> slice:
        """All outputs of its execution."""
        part, row = self._history.place(position)
        first = row - self._history.site(position).slot
        assert part.executions
        later = part.executions.firsts[part.executions.firsts.searchsorted(first, "right") :]
        return slice(first, int(later[0]) if len(later) else len(part.tensors.times))

    def _worst(self, position: int) -> int:
        outputs: list[int] = self._history.positions_of(self._history.place(position)[0])[
            self._rows_of(position)
        ].tolist()
        return next((one for one in outputs if self._history.value(one).is_bad), position)

    def _eager_inputs(self, position: int) -> list[Link]:
        history, links = self._history, []
        part, row = history.place(position)
        run = part.executions
        assert run
        if part.first not in self._sorted_ids:
            self._sorted_ids[part.first] = (order := np.argsort(run.output_ids, kind="stable")), run.output_ids[order]
        order, ids = self._sorted_ids[part.first]
        index = int(run.firsts.searchsorted(row, "right")) - 1
        end = run.input_firsts[index + 1] if index + 1 < len(run.firsts) else len(run.input_ids)
        for wanted in run.input_ids[run.input_firsts[index] : end][:MOST_LINKS].tolist():
            rows = order[ids.searchsorted(wanted) : ids.searchsorted(wanted, "right")]
            found = next(iter(history.positions_of(part)[rows[rows < run.firsts[index]][-1:]].tolist()), None)
            links.append(
                Link(
                    f"tensor {wanted}", found if found is None or history.site(found).is_placed else self._worst(found)
                )
            )
        return links

    def _occurrences(self, position: int, name: str, slot: int) -> NDArray[np.int32]:
        site = self._history.site(position)
        codes = self._codes.get((site.part, site.graph, name), defaultdict(list)).get(slot, [])
        found = [self._by_site[self._site_starts[code] : self._site_starts[code + 1]] for code in codes]
        return found[0] if len(found) == 1 else np.sort(np.concatenate([np.empty(0, np.int32), *found]))

    def _same_run(self, position: int, name: str, slot: int, before: bool) -> int | None:
        """Another op's tensor from the same run of the graph. Tracing is parallel, so it may be on either side."""
        site = self._history.site(position)
        own, others = self._occurrences(position, site.op_name, site.slot), self._occurrences(position, name, slot)
        turn, split = int(own.searchsorted(np.int32(position))), int(others.searchsorted(np.int32(position)))
        low, high = self._call_span(position)
        low, high = max(low, own[turn - 1] if turn else -1), min(high, own[turn + 1] if turn + 1 < len(own) else high)
        near = [
            index
            for index in (split - 1, split)[:: 1 if before else -1]
            if 0 <= index < len(others) and low < others[index] < high
        ]
        # Each run has each op once. They are counted from the end, which a circular buffer keeps.
        counted = len(others) - (len(own) - turn)
        return int(others[counted if counted in near else near[0]]) if near else None

    def _call_span(self, position: int) -> tuple[int, int]:
        """The calls that ended before and after it. Another host's say nothing about it."""
        history, after = (
            self._history,
            int(
                self._calls.searchsorted(
                    position - self._history.site(position).slot * self._history.site(position).is_eager
                )
            ),
        )
        if not len(self._calls) or history.place(int(self._calls[0]))[0].owner is not history.place(position)[0].owner:
            return -1, len(history)
        return int(self._calls[after - 1]) if after else -1, int(self._calls[after]) if after < len(
            self._calls
        ) else len(history)

    def _call_of(self, position: int) -> int | None:
        call = self._call_span(position)[1]
        return call if call < len(self._history) else None

    def _last_bad_trace(self, position: int, not_in: str | None) -> int | None:
        history = self._history
        low, owner = self._call_span(position)[0], history.place(position)[0].owner
        earlier = history.bad[history.bad.searchsorted(low) : history.bad.searchsorted(position)]
        for candidate in earlier[::-1][:10_000].tolist():
            site = history.site(candidate)
            if not site.is_eager and site.graph != not_in and history.parts[site.part].owner is owner:
                return int(candidate)
        return None

    def _across(self, position: int, op_type: str) -> int | None:
        """The bad tensor that most likely came in as an argument, or back from a call, if this one is bad."""
        history, graph = self._history, self._history.site(position).graph
        if op_type not in (*_ARGUMENTS, *_CALLS) or not history.value(position).is_bad:
            return None
        is_loop = op_type in _ARGUMENTS and history.graph_name(graph).startswith("while_body")
        if (found := self._last_bad_trace(position, None if is_loop else graph)) is not None:
            return found
        call = self._call_of(position) if op_type in _ARGUMENTS else None
        given = [link.position for link in self._eager_inputs(call)] if call is not None else []
        return next((one for one in given if one is not None and history.value(one).is_bad), None)
