"""Finds the recorded inputs of a tensor: by tensor id for eager ops, and by name within one run of a graph."""

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.features.debugger.analysis.history import TensorHistory
from tbdesk.model.pacing import paced
from tbdesk.series.reduction import Indices

MAX_LINKS = 200
_MAX_IDENTITY_CHAIN = 50


class TensorLink(NamedTuple):
    name: str
    position: int | None
    """None if that tensor was not recorded."""
    is_guess: bool = False
    """True if no record connects the two tensors."""


def split_name(name: str) -> tuple[str, int]:
    """Splits a tensor name such as `Add:1` into the op name and the output slot."""
    op, _, slot = name.partition(":")
    return op, int(slot) if slot.isdecimal() and len(slot) < 10 else 0


class TensorDataflow:
    """Most methods take the position of a tensor, and look op names up in that tensor's graph."""

    def __init__(self, history: TensorHistory) -> None:
        self._history = history
        self._calls = history.where_site([site.is_call and not site.slot for site in history.sites])
        self._site_codes: defaultdict[tuple[int, str, str], defaultdict[int, list[int]]] = defaultdict(
            lambda: defaultdict(list)
        )
        for code, site in enumerate(history.sites):
            self._site_codes[site.part, site.graph, site.op_name][site.slot].append(code)
        # NumPy sorts 16-bit numbers with a radix sort, which is several times as fast.
        small_codes = history.site_codes.astype(np.min_scalar_type(len(history.sites)))
        self._by_site = np.argsort(small_codes, kind="stable").astype(np.int32)
        self._site_starts = np.r_[0, np.cumsum(np.bincount(history.site_codes, minlength=len(history.sites)))]
        self._sorted_ids: dict[int, tuple[Indices, Indices]] = {}

    @cached_property
    def _consumers(self) -> dict[tuple[str, str, int], list[str]]:
        consumers = defaultdict(list)
        for (graph, name), op in paced(self._history.ops.items(), 256):
            for source in dict.fromkeys(op.inputs):
                consumers[graph, *split_name(source)].append(name)
        return consumers

    def op_type(self, graph: str, name: str) -> str | None:
        op = self._history.ops.get((graph, name))
        return op.type if op else None

    def traced_slots(self, position: int, name: str) -> list[int]:
        """Returns the output slots of the op `name` that have at least one trace."""
        site = self._history.site(position)
        return sorted(self._site_codes.get((site.part, site.graph, name), ()))

    def _is_untraced_identity(self, position: int, name: str) -> bool:
        """TensorFlow does not trace an Identity op that only forwards a tensor."""
        graph = self._history.site(position).graph
        return self.op_type(graph, name) == "Identity" and not self.traced_slots(position, name)

    def producer(self, position: int, name: str) -> tuple[str, int]:
        """Returns the op and slot that produce the input `name`. Untraced Identity ops are skipped."""
        graph = self._history.site(position).graph
        op, slot = split_name(name)
        for _ in range(_MAX_IDENTITY_CHAIN):
            if not self._is_untraced_identity(position, op):
                break
            inputs = self._history.ops[graph, op].inputs
            if not inputs:
                break
            op, slot = split_name(inputs[0])
        return op, slot

    def consumer_ops(self, position: int, name: str, slot: int) -> tuple[list[str], bool]:
        """Returns the ops that use an output, and whether the output may leave the graph.

        Untraced Identity ops are skipped.
        """
        graph = self._history.site(position).graph
        consumers: list[str] = []
        may_leave_graph = False
        pending = [(name, slot)]
        for _ in range(MAX_LINKS):
            if not pending:
                break
            direct_consumers = self._consumers.get((graph, *pending.pop()), [])
            if not direct_consumers:
                may_leave_graph = True
            for consumer in direct_consumers:
                if self._is_untraced_identity(position, consumer):
                    pending.append((consumer, 0))
                else:
                    consumers.append(consumer)
        return consumers[:MAX_LINKS], may_leave_graph

    def output_rows(self, position: int) -> slice:
        """Returns the rows of all outputs of the execution that produced this tensor."""
        part, row = self._history.locate(position)
        first = row - self._history.site(position).slot
        assert part.executions
        starts = part.executions.output_starts
        later_starts = starts[starts.searchsorted(first, "right") :]
        return slice(first, int(later_starts[0]) if len(later_starts) else len(part.tensors.times))

    def first_bad_output(self, position: int) -> int:
        """Returns the first bad output of the same execution, or `position` if there is none."""
        part, _ = self._history.locate(position)
        outputs: list[int] = self._history.positions_of(part)[self.output_rows(position)].tolist()
        return next((output for output in outputs if self._history.value(output).is_bad), position)

    def eager_inputs(self, position: int) -> list[TensorLink]:
        history = self._history
        part, row = history.locate(position)
        executions = part.executions
        assert executions
        if part.first_row not in self._sorted_ids:
            order = np.argsort(executions.output_ids, kind="stable")
            self._sorted_ids[part.first_row] = order, executions.output_ids[order]
        order, ids = self._sorted_ids[part.first_row]
        index = int(executions.output_starts.searchsorted(row, "right")) - 1
        is_last = index + 1 >= len(executions.output_starts)
        start = executions.input_starts[index]
        end = len(executions.input_ids) if is_last else executions.input_starts[index + 1]
        links = []
        for input_id in executions.input_ids[start:end][:MAX_LINKS].tolist():
            rows = order[ids.searchsorted(input_id) : ids.searchsorted(input_id, "right")]
            earlier_rows = rows[rows < executions.output_starts[index]]
            source = None
            if len(earlier_rows):
                source = int(history.positions_of(part)[earlier_rows[-1]])
                if not history.site(source).slot_is_known:
                    source = self.first_bad_output(source)
            links.append(TensorLink(f"tensor {input_id}", source))
        return links

    def occurrences(self, position: int, name: str, slot: int) -> NDArray[np.int32]:
        """Returns the positions of all traces of an output, in order."""
        site = self._history.site(position)
        codes = self._site_codes.get((site.part, site.graph, name), defaultdict(list)).get(slot, [])
        by_site = [self._by_site[self._site_starts[code] : self._site_starts[code + 1]] for code in codes]
        return by_site[0] if len(by_site) == 1 else np.sort(np.concatenate([np.empty(0, np.int32), *by_site]))

    def in_same_run(self, position: int, name: str, slot: int, before: bool) -> int | None:
        """Returns the trace of another output from the same run of the graph.

        Ops are traced in parallel, so that trace may lie on either side of `position`. `before` says which is likelier.
        """
        site = self._history.site(position)
        traces = self.occurrences(position, site.op_name, site.slot)
        other_traces = self.occurrences(position, name, slot)
        index = int(traces.searchsorted(np.int32(position)))
        split = int(other_traces.searchsorted(np.int32(position)))
        low, high = self.surrounding_calls(position)
        if index > 0:
            low = max(low, traces[index - 1])
        if index + 1 < len(traces):
            high = min(high, traces[index + 1])
        neighbours = (split - 1, split) if before else (split, split - 1)
        candidates = [at for at in neighbours if 0 <= at < len(other_traces) and low < other_traces[at] < high]
        if not candidates:
            return None
        # Each op appears once in each run. Runs are counted from the end, which a circular buffer keeps.
        expected = len(other_traces) - (len(traces) - index)
        return int(other_traces[expected if expected in candidates else candidates[0]])

    def surrounding_calls(self, position: int) -> tuple[int, int]:
        """Returns the calls that ended just before and after a tensor. Calls on another host do not count.

        A missing call is -1 or the length of the history.
        """
        history, calls = self._history, self._calls
        if not len(calls) or history.locate(int(calls[0]))[0].file_set is not history.locate(position)[0].file_set:
            return -1, len(history)
        site = history.site(position)
        first_output = position - site.slot if site.is_eager else position
        index = int(calls.searchsorted(first_output))
        before = int(calls[index - 1]) if index else -1
        after = int(calls[index]) if index < len(calls) else len(history)
        return before, after

    def call_of(self, position: int) -> int | None:
        """Returns the function call during which a tensor was computed."""
        _, call = self.surrounding_calls(position)
        return call if call < len(self._history) else None
