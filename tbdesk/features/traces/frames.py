"""The spans of traces as a DataFrame."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from tbdesk.features.traces.analysis.trace import Trace
from tbdesk.features.traces.model import SpanRole

_COLUMNS = [
    "trace",
    "process",
    "thread",
    "name",
    "category",
    "role",
    "start_us",
    "dur_us",
    "self_us",
    "unix_ns",
    "correlation",
]


def _categorical(texts: list[str], codes: Any) -> Any:
    text_codes, distinct = pd.factorize(np.array(texts, object))
    return pd.Categorical.from_codes(text_codes[codes], pd.Index(distinct))


def spans_frame(traces: Iterable[tuple[str, Trace]]) -> pd.DataFrame:
    frames = []
    for name, trace in traces:
        raw = trace.raw
        size = len(trace.starts)
        columns = [
            _categorical([name], np.zeros(size, np.int8)),
            _categorical([thread.process for thread in raw.threads], trace.threads),
            _categorical([thread.name for thread in raw.threads], trace.threads),
            _categorical(trace.names, trace.name_codes),
            _categorical([site.category for site in raw.sites], raw.spans.sites),
            _categorical([role.name.lower() for role in SpanRole], trace.roles),
            *(times / 1000 for times in (trace.starts, raw.spans.durations, trace.self_times)),
            pd.arrays.IntegerArray(trace.starts + (raw.origin or 0), np.full(size, raw.origin is None)),
            pd.arrays.IntegerArray(raw.spans.correlations.copy(), raw.spans.correlations < 0),
        ]
        frames.append(pd.DataFrame(dict(zip(_COLUMNS, columns, strict=True))))
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=_COLUMNS)
