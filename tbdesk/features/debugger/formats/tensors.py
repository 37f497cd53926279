"""Columns of tensors, and the file of eager executions."""

from array import array
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tbdesk.features.debugger.formats.declarations import EventCollector, Stacks
from tbdesk.features.debugger.formats.values import Values
from tbdesk.features.debugger.model import NO_ID, EagerSite, Executions, GraphSite, Tensors, TensorValue
from tbdesk.model.text import decoded


class _Growing:
    """A column whose views stay valid, as it only ever fills the rest of its block or moves to a larger one."""

    def __init__(self, code: str) -> None:
        self.pending: array[Any] = array(code)
        self._block, self._size = np.empty(0, code), 0

    def __len__(self) -> int:
        return self._size + len(self.pending)

    def view(self) -> NDArray[Any]:
        if (size := len(self)) > len(self._block):
            self._block = np.concatenate(
                [self._block[: self._size], np.empty(size + size // 2 - self._size, self._block.dtype)]
            )
        self._block[self._size : size], self._size = self.pending, size
        del self.pending[:]
        return self._block[:size]


class TensorCollector(EventCollector):
    def __init__(self, path: str) -> None:
        super().__init__(path)
        self.columns = [_Growing(code) for code in "dqii"]
        self.times, self.offsets, self.site_codes, self.value_codes = (column.pending for column in self.columns)
        self.values = Values()
        self._sites: dict[Any, int] = {}

    def site_code(self, site: GraphSite | EagerSite) -> int:
        return self._sites.setdefault(site, len(self._sites))

    def add(self, time: float, offset: int, site: GraphSite | EagerSite, value: int) -> None:
        self.times.append(time)
        self.offsets.append(offset)
        self.site_codes.append(self.site_code(site))
        self.value_codes.append(value)

    def tensors(self) -> Tensors:
        times, offsets, sites, values = (column.view() for column in self.columns)
        return Tensors(self.path, times, offsets, sites, values, tuple(self._sites), tuple(self.values.listed))


class ExecutionCollector(TensorCollector):
    def __init__(self, path: str) -> None:
        super().__init__(path)
        self._links = [_Growing("q") for _ in range(4)]
        self._stacks = Stacks()

    def take(self, offset: int, event: Any) -> None:
        run, (output_ids, firsts, input_ids, input_firsts) = event.execution, self._links
        mode, ids, tensors, devices = (
            run.tensor_debug_mode,
            run.output_tensor_ids,
            run.tensor_protos,
            run.output_tensor_device_ids,
        )
        firsts.pending.append(len(output_ids))
        input_firsts.pending.append(len(input_ids))
        input_ids.pending.extend(run.input_tensor_ids)
        stack, op_type, graph = (
            self._stacks[tuple(run.code_location.stack_frame_ids)],
            decoded(run.op_type),
            decoded(run.graph_id),
        )
        is_placed = len(tensors) in (0, run.num_outputs)
        for slot in range(max(1, len(ids), len(tensors))):
            site = EagerSite(
                op_type, graph, slot, run.num_outputs, devices[slot] if slot < len(devices) else None, stack, is_placed
            )
            value = (
                self.values.code_of(mode, tensors[slot]) if slot < len(tensors) else self.values.code(TensorValue(mode))
            )
            self.add(event.wall_time, offset, site, value)
            output_ids.pending.append(ids[slot] if slot < len(ids) else NO_ID)

    def contents(self) -> Executions:
        return Executions(self.tensors(), *(column.view() for column in self._links))
