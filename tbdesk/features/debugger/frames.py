"""A dump's tensors as DataFrames."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from tbdesk.features.debugger.analysis import wording
from tbdesk.features.debugger.analysis.history import TensorHistory, TensorSite, history_of
from tbdesk.features.debugger.analysis.stacks import StackCall, calls_of, most_useful_call
from tbdesk.features.debugger.model import UNCOUNTED, Dump
from tbdesk.series.reduction import Indices

_SITE_COLUMNS = ("host", "origin", "op_type", "op_name", "output_slot", "graph", "device", "file", "line", "function")
_VALUE_COLUMNS = ("dtype", "shape", "size", "non_finite", "num_neg_inf", "num_pos_inf", "num_nan")
_NULLABLE_TYPES = {"line": "Int64", "size": "Int64", "non_finite": "boolean"} | dict.fromkeys(
    _VALUE_COLUMNS[-3:], "Int64"
)


def tensors_frame(name: str, history: TensorHistory, positions: Indices) -> pd.DataFrame:
    calls: dict[tuple[str, ...], StackCall | None] = {}

    def site_row(site: TensorSite) -> list[Any]:
        if site.stack not in calls:
            calls[site.stack] = most_useful_call(calls_of(history.sets, site.stack))
        call = calls[site.stack]
        host = history.parts[site.part].file_set.host
        location = [call.file.path, call.line, call.function] if call and call.file else [None] * 3
        texts = (
            site.op_type,
            site.op_name or None,
            site.slot,
            history.graph_name(site.graph) or None,
            site.device or None,
        )
        return [host, "eager" if site.is_eager else "graph", *texts, *location]

    values = [
        [
            wording.dtype_text(value) or None,
            None if value.shape is None else wording.shape_text(value),
            value.size,
            value.is_bad,
            *(None if count == UNCOUNTED else count for count in (value.neg_inf, value.pos_inf, value.nan)),
        ]
        for value in history.values
    ]
    parts = [pd.DataFrame({"dump": pd.Series(name, range(len(positions)), str), "wall_time": history.times[positions]})]
    for rows, names, codes in (
        (list(map(site_row, history.sites)), _SITE_COLUMNS, history.site_codes),
        (values, _VALUE_COLUMNS, history.value_codes),
    ):
        table = pd.DataFrame(rows, columns=list(names))
        table = table.astype({column: kind for column, kind in _NULLABLE_TYPES.items() if column in names})
        parts.append(table.take(codes[positions]).reset_index(drop=True))
    return pd.concat(parts, axis=1)


def _first_outputs(history: TensorHistory) -> Indices:
    """Returns the first bad output of each execution, or its first output if none is bad."""
    chosen = [np.empty(0, np.intp)]
    for part in history.parts:
        if part.executions:
            positions = history.positions_of(part)
            output_starts = part.executions.output_starts
            bad = np.flatnonzero(np.isin(positions, history.bad))
            executions, earliest = np.unique(output_starts.searchsorted(bad, "right") - 1, return_index=True)
            rows = output_starts.copy()
            rows[executions] = bad[earliest]
            chosen.append(positions[rows].astype(np.intp))
    return np.concatenate(chosen)


def _concatenated(frames: list[pd.DataFrame], dropped_columns: list[str]) -> pd.DataFrame:
    frames = [frame for frame in frames if len(frame)]
    if not frames:
        frames = [pd.DataFrame(columns=["dump", "wall_time", *_SITE_COLUMNS, *_VALUE_COLUMNS])]
    return pd.concat(frames, ignore_index=True).drop(columns=dropped_columns)


def executions_frame(dumps: Iterable[Dump]) -> pd.DataFrame:
    frames = []
    for dump in dumps:
        history = history_of(dump)
        frames.append(tensors_frame(dump.name, history, _first_outputs(history)))
    return _concatenated(frames, ["origin", "op_name"])


def traces_frame(dumps: Iterable[Dump]) -> pd.DataFrame:
    frames = []
    for dump in dumps:
        history = history_of(dump)
        frames += [
            tensors_frame(dump.name, history, history.positions_of(part).astype(np.intp))
            for part in history.parts
            if not part.executions
        ]
    return _concatenated(frames, ["origin"])
