"""The two files of tensors: eager executions, and traces from inside graphs."""

import struct
from array import array
from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tbdesk.formats.arrays import raw_content
from tbdesk.formats.tfdbg.declarations import Collector, Stacks
from tbdesk.formats.tfdbg.decoding import decode
from tbdesk.formats.tfdbg.values import Form, Values
from tbdesk.kernel.interface import HEADER_SIZE, Kernel
from tbdesk.model.debug import NO_ID, EagerSite, Executions, GraphSite, Tensors, Value
from tbdesk.model.text import decoded

_ROW = struct.Struct("=4id")
_ROWS_AT_ONCE = 4096
_AFTER_THE_TIME = HEADER_SIZE + 9
_MOST_REMEMBERED = 200_000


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


class _TensorCollector(Collector):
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


def _graph_site(trace: Any) -> GraphSite:
    return GraphSite(
        decoded(trace.tfdbg_context_id), decoded(trace.op_name), trace.output_slot, decoded(trace.device_name)
    )


class TraceCollector(_TensorCollector):
    def __init__(self, path: str, engine: Kernel) -> None:
        super().__init__(path)
        self._engine = engine
        self._rows = bytearray(_ROW.size * _ROWS_AT_ONCE)
        self._known: dict[bytes, tuple[int, Form]] = {}

    def skim(self, chunk: memoryview, offset: int, file_size: int) -> int:
        taken, count = self._engine.scan_traces(chunk, self._rows)
        data, known, values = bytes(chunk[:taken]), self._known, self.value_codes
        add_time, add_offset, add_site = self.times.append, self.offsets.append, self.site_codes.append
        whole: defaultdict[int, list[tuple[int, bytes, Form]]] = defaultdict(list)
        for record, start, end, last, time in _ROW.iter_unpack(memoryview(self._rows)[: _ROW.size * count]):
            key = data[record + _AFTER_THE_TIME : start] + data[end:last]
            if (found := known.get(key) or self._learn(key, data[record + HEADER_SIZE : last], end - start)) is None:
                taken = record
                break
            site, form = found
            add_time(time)
            add_offset(offset + record)
            add_site(site)
            if form.is_whole:
                whole[id(form)].append((len(values), data[start:end], form))
                values.append(0)
            else:
                values.append(form[data[start + form.start : start + form.end]])
        for group in whole.values():
            places, contents, forms = zip(*group, strict=True)
            for place, code in zip(places, forms[0].codes_of_whole(contents), strict=True):
                values[place] = code
        return taken

    def _learn(self, key: bytes, payload: bytes, size: int) -> tuple[int, Form] | None:
        if (event := decode(payload)) is None:
            return None
        trace = event.graph_execution_trace
        if (content := raw_content(trace.tensor_proto)) is not None and len(content) != size:
            return None  # It stands for zeros.
        if len(self._known) > _MOST_REMEMBERED:
            self._known.clear()
        form = self.values.form(trace.tensor_debug_mode, trace.tensor_proto, content)
        return self._known.setdefault(key, (self.site_code(_graph_site(trace)), form))

    def take(self, offset: int, event: Any) -> None:
        trace = event.graph_execution_trace
        self.add(
            event.wall_time,
            offset,
            _graph_site(trace),
            self.values.code_of(trace.tensor_debug_mode, trace.tensor_proto),
        )

    def contents(self) -> Tensors:
        return self.tensors()


class ExecutionCollector(_TensorCollector):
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
            value = self.values.code_of(mode, tensors[slot]) if slot < len(tensors) else self.values.code(Value(mode))
            self.add(event.wall_time, offset, site, value)
            output_ids.pending.append(ids[slot] if slot < len(ids) else NO_ID)

    def contents(self) -> Executions:
        return Executions(self.tensors(), *(column.view() for column in self._links))
