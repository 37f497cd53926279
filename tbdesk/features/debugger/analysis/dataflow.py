"""What a dump's records say of which tensor fed which: ids for eager ops, and names within one run of a graph."""

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.features.debugger.analysis.history import TensorHistory
from tbdesk.series.reduction import Indices

MOST_LINKS = 200
_LONGEST_RELAY = 50


class TensorLink(NamedTuple):
    name: str
    position: int | None
    """None if that tensor was not recorded."""
    is_guess: bool = False
    """No record ties the two together."""


def split_name(name: str) -> tuple[str, int]:
    op, _, slot = name.partition(":")
    return op, int(slot) if slot.isdecimal() and len(slot) < 10 else 0


class TensorDataflow:
    def __init__(self, history: TensorHistory) -> None:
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
    def _readers(self) -> dict[tuple[str, str, int], list[str]]:
        readers = defaultdict(list)
        for (graph, name), op in self._history.ops.items():
            for source in dict.fromkeys(op.inputs):
                readers[graph, *split_name(source)].append(name)
        return readers

    def op_type(self, graph: str, name: str) -> str | None:
        return op.type if (op := self._history.ops.get((graph, name))) else None

    def slots(self, position: int, name: str) -> list[int]:
        """The outputs of another op of its graph that are ever traced."""
        site = self._history.site(position)
        return sorted(self._codes.get((site.part, site.graph, name), ()))

    def _is_relay(self, position: int, name: str) -> bool:
        """TensorFlow traces no Identity that only hands a tensor on."""
        return self.op_type(self._history.site(position).graph, name) == "Identity" and not self.slots(position, name)

    def producer(self, position: int, name: str) -> tuple[str, int]:
        """Of one of its inputs, looking through relays."""
        op, slot = split_name(name)
        for _ in range(_LONGEST_RELAY):
            if not self._is_relay(position, op) or not (
                inputs := self._history.ops[self._history.site(position).graph, op].inputs
            ):
                break
            op, slot = split_name(inputs[0])
        return op, slot

    def readers(self, position: int, name: str, slot: int) -> tuple[list[str], bool]:
        """The ops of its graph that take that tensor, looking through relays; and whether it may leave the graph."""
        graph, found, leaves = self._history.site(position).graph, list[str](), False
        waiting = [(name, slot)]
        for _ in range(MOST_LINKS):
            if not waiting:
                break
            own = self._readers.get((graph, *waiting.pop()), [])
            leaves |= not own
            for reader in own:
                if self._is_relay(position, reader):
                    waiting.append((reader, 0))
                else:
                    found.append(reader)
        return found[:MOST_LINKS], leaves

    def rows_of(self, position: int) -> slice:
        """All outputs of its execution."""
        part, row = self._history.place(position)
        first = row - self._history.site(position).slot
        assert part.executions
        later = part.executions.firsts[part.executions.firsts.searchsorted(first, "right") :]
        return slice(first, int(later[0]) if len(later) else len(part.tensors.times))

    def worst(self, position: int) -> int:
        outputs: list[int] = self._history.positions_of(self._history.place(position)[0])[
            self.rows_of(position)
        ].tolist()
        return next((one for one in outputs if self._history.value(one).is_bad), position)

    def eager_inputs(self, position: int) -> list[TensorLink]:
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
                TensorLink(
                    f"tensor {wanted}", found if found is None or history.site(found).is_placed else self.worst(found)
                )
            )
        return links

    def occurrences(self, position: int, name: str, slot: int) -> NDArray[np.int32]:
        site = self._history.site(position)
        codes = self._codes.get((site.part, site.graph, name), defaultdict(list)).get(slot, [])
        found = [self._by_site[self._site_starts[code] : self._site_starts[code + 1]] for code in codes]
        return found[0] if len(found) == 1 else np.sort(np.concatenate([np.empty(0, np.int32), *found]))

    def same_run(self, position: int, name: str, slot: int, before: bool) -> int | None:
        """Another op's tensor from the same run of the graph. Tracing is parallel, so it may be on either side."""
        site = self._history.site(position)
        own, others = self.occurrences(position, site.op_name, site.slot), self.occurrences(position, name, slot)
        turn, split = int(own.searchsorted(np.int32(position))), int(others.searchsorted(np.int32(position)))
        low, high = self.call_span(position)
        low, high = max(low, own[turn - 1] if turn else -1), min(high, own[turn + 1] if turn + 1 < len(own) else high)
        near = [
            index
            for index in (split - 1, split)[:: 1 if before else -1]
            if 0 <= index < len(others) and low < others[index] < high
        ]
        # Each run has each op once. They are counted from the end, which a circular buffer keeps.
        counted = len(others) - (len(own) - turn)
        return int(others[counted if counted in near else near[0]]) if near else None

    def call_span(self, position: int) -> tuple[int, int]:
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

    def call_of(self, position: int) -> int | None:
        call = self.call_span(position)[1]
        return call if call < len(self._history) else None
