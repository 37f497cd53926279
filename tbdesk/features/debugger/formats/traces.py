"""The file of traces from inside graphs. It may have millions, but they repeat, so few are decoded."""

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
        *((name, "i4") for name in ("record", "start", "end", "last", "is_whole", "spare")),
        ("time", "f8"),
        ("fingerprint", "u8"),
    ]
)
_ROWS_AT_ONCE = 4096
_AFTER_THE_TIME = HEADER_SIZE + 9
_MOST_REMEMBERED = 200_000


def _site(trace: Any) -> GraphSite:
    return GraphSite(
        decoded(trace.tfdbg_context_id), decoded(trace.op_name), trace.output_slot, decoded(trace.device_name)
    )


class TraceCollector(TensorCollector):
    def __init__(self, path: str, engine: Kernel) -> None:
        super().__init__(path)
        self._engine = engine
        self._rows = np.empty(_ROWS_AT_ONCE, _ROW)
        self._summaries: dict[int, int] = {}
        self._forms: dict[bytes, tuple[int, TensorLayout]] = {}

    def take(self, offset: int, event: Any) -> None:
        trace = event.graph_execution_trace
        self.add(
            event.wall_time, offset, _site(trace), self.values.code_of(trace.tensor_debug_mode, trace.tensor_proto)
        )

    def contents(self) -> Tensors:
        return self.tensors()

    def skim(self, chunk: memoryview, offset: int, file_size: int) -> int:
        taken, count = self._engine.scan_traces(chunk, self._rows.view(np.uint8).data)
        rows = self._rows[:count]
        is_whole = rows["is_whole"].any()
        done = (self._skim_whole if is_whole else self._skim_summaries)(chunk[:taken], rows) if count else 0
        self.times.frombytes(rows["time"][:done].tobytes())
        self.offsets.frombytes((rows["record"][:done].astype(np.int64) + offset).tobytes())
        return taken if done == count else int(rows["record"][done])

    def _skim_summaries(self, chunk: memoryview, rows: NDArray[Any]) -> int:
        known, prints = self._summaries, rows["fingerprint"].tolist()
        if len(known) > _MOST_REMEMBERED:
            known.clear()
        codes = np.fromiter(map(known.get, prints, repeat(-1)), np.int64, len(prints))
        for row in np.flatnonzero(codes < 0).tolist():
            if prints[row] not in known:
                known[prints[row]] = self._codes_of(bytes(chunk[rows["record"][row] + HEADER_SIZE : rows["last"][row]]))
            codes[row] = known[prints[row]]
        codes = codes[: codes.argmin()] if codes.min() < 0 else codes
        self.site_codes.frombytes((codes >> 32).astype(np.int32).tobytes())
        self.value_codes.frombytes(codes.astype(np.int32).tobytes())
        return len(codes)

    def _codes_of(self, payload: bytes) -> int:
        """Of the site and the value, in one number; -1 if it is no trace."""
        if (event := decode(payload)) is None:
            return -1
        trace = event.graph_execution_trace
        return self.site_code(_site(trace)) << 32 | self.values.code_of(trace.tensor_debug_mode, trace.tensor_proto)

    def _skim_whole(self, chunk: memoryview, rows: NDArray[Any]) -> int:
        data, values, before = bytes(chunk), self.value_codes, len(self.value_codes)
        whole: defaultdict[int, list[tuple[int, bytes, TensorLayout]]] = defaultdict(list)
        for record, start, end, last, *_ in rows.tolist():
            key = data[record + _AFTER_THE_TIME : start] + data[end:last]
            if (
                found := self._forms.get(key) or self._learn(key, data[record + HEADER_SIZE : last], end - start)
            ) is None:
                break
            site, form = found
            self.site_codes.append(site)
            if form.is_whole:
                whole[id(form)].append((len(values), data[start:end], form))
            values.append(0 if form.is_whole else form[data[start + form.start : start + form.end]])
        for group in whole.values():
            places, contents, forms = zip(*group, strict=True)
            for place, code in zip(places, forms[0].codes_of_whole(contents), strict=True):
                values[place] = code
        return len(values) - before

    def _learn(self, key: bytes, payload: bytes, size: int) -> tuple[int, TensorLayout] | None:
        if (event := decode(payload)) is None:
            return None
        trace = event.graph_execution_trace
        if (content := raw_content(trace.tensor_proto)) is not None and len(content) != size:
            return None  # It stands for zeros.
        if len(self._forms) > _MOST_REMEMBERED:
            self._forms.clear()
        form = self.values.form(trace.tensor_debug_mode, trace.tensor_proto, content)
        return self._forms.setdefault(key, (self.site_code(_site(trace)), form))
