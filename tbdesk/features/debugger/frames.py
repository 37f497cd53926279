"""A dump's tensors as DataFrames."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from tbdesk.features.debugger.analysis import wording
from tbdesk.features.debugger.analysis.history import TensorHistory, TensorSite, history_of
from tbdesk.features.debugger.analysis.stacks import StackCall, calls_of, most_useful
from tbdesk.features.debugger.model import UNCOUNTED, Dump
from tbdesk.series.reduction import Indices

_SITE = ("host", "origin", "op_type", "op_name", "output_slot", "graph", "device", "file", "line", "function")
_VALUE = ("dtype", "shape", "size", "non_finite", "num_neg_inf", "num_pos_inf", "num_nan")
_NULLABLE = {"line": "Int64", "size": "Int64", "non_finite": "boolean"} | dict.fromkeys(_VALUE[-3:], "Int64")


def tensors_frame(name: str, history: TensorHistory, positions: Indices) -> pd.DataFrame:
    calls: dict[tuple[str, ...], StackCall | None] = {}

    def site_row(site: TensorSite) -> list[Any]:
        if site.stack not in calls:
            calls[site.stack] = most_useful(calls_of(history.sets, site.stack))
        call, host = calls[site.stack], history.parts[site.part].owner.host
        place = [call.file.path, call.line, call.function] if call and call.file else [None] * 3
        texts = (
            site.op_type,
            site.op_name or None,
            site.slot,
            history.graph_name(site.graph) or None,
            site.device or None,
        )
        return [host, "eager" if site.is_eager else "graph", *texts, *place]

    values = [
        [
            wording.dtype_text(one) or None,
            None if one.shape is None else wording.shape_text(one),
            one.size,
            one.is_bad,
            *(None if count == UNCOUNTED else count for count in one[-3:]),
        ]
        for one in history.values
    ]
    parts = [pd.DataFrame({"dump": pd.Series(name, range(len(positions)), str), "wall_time": history.times[positions]})]
    for rows, names, codes in (
        (list(map(site_row, history.sites)), _SITE, history.site_codes),
        (values, _VALUE, history.value_codes),
    ):
        table = pd.DataFrame(rows, columns=list(names))
        table = table.astype({column: kind for column, kind in _NULLABLE.items() if column in names})
        parts.append(table.take(codes[positions]).reset_index(drop=True))
    return pd.concat(parts, axis=1)


def _first_outputs(history: TensorHistory) -> Indices:
    """For each execution, its first bad output, or else its first."""
    found = [np.empty(0, np.intp)]
    for part in history.parts:
        if part.executions:
            positions, firsts = history.positions_of(part), part.executions.firsts
            bad = np.flatnonzero(np.isin(positions, history.bad))
            owners, earliest = np.unique(firsts.searchsorted(bad, "right") - 1, return_index=True)
            rows = firsts.copy()
            rows[owners] = bad[earliest]
            found.append(positions[rows].astype(np.intp))
    return np.concatenate(found)


def _stacked(frames: list[pd.DataFrame], without: list[str]) -> pd.DataFrame:
    frames = [frame for frame in frames if len(frame)] or [pd.DataFrame(columns=["dump", "wall_time", *_SITE, *_VALUE])]
    return pd.concat(frames, ignore_index=True).drop(columns=without)


def executions_frame(dumps: Iterable[Dump]) -> pd.DataFrame:
    frames = [tensors_frame(dump.name, history := history_of(dump), _first_outputs(history)) for dump in dumps]
    return _stacked(frames, ["origin", "op_name"])


def traces_frame(dumps: Iterable[Dump]) -> pd.DataFrame:
    frames = []
    for dump in dumps:
        history = history_of(dump)
        frames += [
            tensors_frame(dump.name, history, history.positions_of(part).astype(np.intp))
            for part in history.parts
            if not part.executions
        ]
    return _stacked(frames, ["origin"])
