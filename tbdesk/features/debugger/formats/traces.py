"""Reads the file of graph execution traces. Millions of traces mostly repeat, so only a few are decoded."""

from collections import defaultdict
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tbdesk.features.debugger.formats.decoding import decode
from tbdesk.features.debugger.formats.tensors import TensorCollector
from tbdesk.features.debugger.formats.values import TensorLayout
from tbdesk.features.debugger.model import GraphSite, Tensors
from tbdesk.formats.arrays import raw_content
from tbdesk.kernel.interface import HEADER_SIZE, Kernel
from tbdesk.model.text import decoded

_ROW = np.dtype(
    [
        *((name, "i4") for name in ("record", "start", "end", "payload_end", "is_full_tensor", "spare")),
        ("time", "f8"),
        ("fingerprint", "u8"),
    ]
)
"""A row that `Kernel.scan_traces` writes."""
_ROWS_AT_ONCE = 4096
_END_OF_TIME_FIELD = HEADER_SIZE + 9
_MAX_CACHED = 200_000


def _site(trace: Any) -> GraphSite:
    return GraphSite(
        decoded(trace.tfdbg_context_id), decoded(trace.op_name), trace.output_slot, decoded(trace.device_name)
    )


class TraceCollector(TensorCollector):
    def __init__(self, path: str, engine: Kernel) -> None:
        super().__init__(path)
        self._kernel = engine
        self._rows = np.empty(_ROWS_AT_ONCE, _ROW)
        self._codes_by_fingerprint: dict[int, int] = {}
        self._layouts: dict[bytes, tuple[int, TensorLayout]] = {}

    def add_event(self, offset: int, event: Any) -> None:
        trace = event.graph_execution_trace
        self.add(
            event.wall_time, offset, _site(trace), self.values.code_of(trace.tensor_debug_mode, trace.tensor_proto)
        )

    def contents(self) -> Tensors:
        return self.tensors()

    def skim(self, chunk: memoryview, offset: int, file_size: int) -> int:
        taken, count = self._kernel.scan_traces(chunk, self._rows.view(np.uint8).data)
        rows = self._rows[:count]
        if not count:
            done = 0
        elif rows["is_full_tensor"].any():
            done = self._skim_full_tensors(chunk[:taken], rows)
        else:
            done = self._skim_summaries(chunk[:taken], rows)
        self.times.frombytes(rows["time"][:done].tobytes())
        self.offsets.frombytes((rows["record"][:done].astype(np.int64) + offset).tobytes())
        return taken if done == count else int(rows["record"][done])

    def _skim_summaries(self, chunk: memoryview, rows: NDArray[Any]) -> int:
        """Returns the number of rows that were added, which end before the first record that cannot be decoded."""
        cache = self._codes_by_fingerprint
        fingerprints = rows["fingerprint"].tolist()
        if len(cache) > _MAX_CACHED:
            cache.clear()
        codes = np.fromiter(map(cache.get, fingerprints, repeat(-1)), np.int64, len(fingerprints))
        for row in np.flatnonzero(codes < 0).tolist():
            if fingerprints[row] not in cache:
                payload = bytes(chunk[rows["record"][row] + HEADER_SIZE : rows["payload_end"][row]])
                cache[fingerprints[row]] = self._packed_codes(payload)
            codes[row] = cache[fingerprints[row]]
        if codes.min() < 0:
            codes = codes[: codes.argmin()]
        self.site_codes.frombytes((codes >> 32).astype(np.int32).tobytes())
        self.value_codes.frombytes(codes.astype(np.int32).tobytes())
        return len(codes)

    def _packed_codes(self, payload: bytes) -> int:
        """Returns the site code and the value code packed into one number, or -1 if the payload is not a trace."""
        if (event := decode(payload)) is None:
            return -1
        trace = event.graph_execution_trace
        return self.site_code(_site(trace)) << 32 | self.values.code_of(trace.tensor_debug_mode, trace.tensor_proto)

    def _skim_full_tensors(self, chunk: memoryview, rows: NDArray[Any]) -> int:
        """Like `_skim_summaries`. Tensors with the same layout are checked together."""
        data = bytes(chunk)
        value_codes = self.value_codes
        count_before = len(value_codes)
        by_layout: defaultdict[int, list[tuple[int, bytes, TensorLayout]]] = defaultdict(list)
        for record, start, end, payload_end, *_ in rows.tolist():
            key = data[record + _END_OF_TIME_FIELD : start] + data[end:payload_end]
            entry = self._layouts.get(key)
            if entry is None:
                entry = self._decode_layout(key, data[record + HEADER_SIZE : payload_end], end - start)
                if entry is None:
                    break
            site_code, layout = entry
            self.site_codes.append(site_code)
            if layout.is_full_tensor:
                by_layout[id(layout)].append((len(value_codes), data[start:end], layout))
                value_codes.append(0)  # The code is filled in below.
            else:
                value_codes.append(layout[data[start + layout.start : start + layout.end]])
        for group in by_layout.values():
            indices, contents, layouts = zip(*group, strict=True)
            for index, code in zip(indices, layouts[0].codes_of_full_tensors(contents), strict=True):
                value_codes[index] = code
        return len(value_codes) - count_before

    def _decode_layout(self, key: bytes, payload: bytes, size: int) -> tuple[int, TensorLayout] | None:
        if (event := decode(payload)) is None:
            return None
        trace = event.graph_execution_trace
        if (content := raw_content(trace.tensor_proto)) is not None and len(content) != size:
            return None  # The record has no content, which means that the tensor is all zeros.
        if len(self._layouts) > _MAX_CACHED:
            self._layouts.clear()
        layout = self.values.layout(trace.tensor_debug_mode, trace.tensor_proto, content)
        return self._layouts.setdefault(key, (self.site_code(_site(trace)), layout))
