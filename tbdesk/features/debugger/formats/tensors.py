"""Collects tensors into columns, and reads the file of eager executions."""

from array import array
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tbdesk.features.debugger.formats.declarations import EventCollector, StackCache
from tbdesk.features.debugger.formats.values import ValueTable
from tbdesk.features.debugger.model import NO_ID, EagerSite, Executions, GraphSite, Tensors, TensorValue
from tbdesk.model.text import decoded


class _GrowingTensorColumn:
    """A column whose views stay valid, because it only appends to its block or moves to a larger block."""

    def __init__(self, type_code: str) -> None:
        self.pending: array[Any] = array(type_code)
        self._block = np.empty(0, type_code)
        self._size = 0

    def __len__(self) -> int:
        return self._size + len(self.pending)

    def view(self) -> NDArray[Any]:
        size = len(self)
        if size > len(self._block):
            self._block = np.concatenate(
                [self._block[: self._size], np.empty(size + size // 2 - self._size, self._block.dtype)]
            )
        self._block[self._size : size] = self.pending
        self._size = size
        del self.pending[:]
        return self._block[:size]


class TensorCollector(EventCollector):
    def __init__(self, path: str) -> None:
        super().__init__(path)
        self.columns = [_GrowingTensorColumn(type_code) for type_code in "dqii"]
        self.times, self.offsets, self.site_codes, self.value_codes = (column.pending for column in self.columns)
        self.values = ValueTable()
        self._sites: dict[Any, int] = {}

    def site_code(self, site: GraphSite | EagerSite) -> int:
        return self._sites.setdefault(site, len(self._sites))

    def add(self, time: float, offset: int, site: GraphSite | EagerSite, value_code: int) -> None:
        self.times.append(time)
        self.offsets.append(offset)
        self.site_codes.append(self.site_code(site))
        self.value_codes.append(value_code)

    def tensors(self) -> Tensors:
        times, offsets, sites, values = (column.view() for column in self.columns)
        return Tensors(self.path, times, offsets, sites, values, tuple(self._sites), tuple(self.values.distinct))


class ExecutionCollector(TensorCollector):
    def __init__(self, path: str) -> None:
        super().__init__(path)
        self._id_columns = [_GrowingTensorColumn("q") for _ in range(4)]
        self._stacks = StackCache()

    def add_event(self, offset: int, event: Any) -> None:
        execution = event.execution
        output_ids, output_starts, input_ids, input_starts = self._id_columns
        output_starts.pending.append(len(output_ids))
        input_starts.pending.append(len(input_ids))
        input_ids.pending.extend(execution.input_tensor_ids)
        mode = execution.tensor_debug_mode
        ids = execution.output_tensor_ids
        tensors = execution.tensor_protos
        devices = execution.output_tensor_device_ids
        stack = self._stacks[tuple(execution.code_location.stack_frame_ids)]
        op_type = decoded(execution.op_type)
        graph = decoded(execution.graph_id)
        slot_is_known = len(tensors) in (0, execution.num_outputs)
        for slot in range(max(1, len(ids), len(tensors))):
            device = devices[slot] if slot < len(devices) else None
            site = EagerSite(op_type, graph, slot, execution.num_outputs, device, stack, slot_is_known)
            if slot < len(tensors):
                value_code = self.values.code_of(mode, tensors[slot])
            else:
                value_code = self.values.code(TensorValue(mode))
            self.add(event.wall_time, offset, site, value_code)
            output_ids.pending.append(ids[slot] if slot < len(ids) else NO_ID)

    def contents(self) -> Executions:
        return Executions(self.tensors(), *(column.view() for column in self._id_columns))
