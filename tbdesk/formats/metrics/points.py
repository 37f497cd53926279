"""Turns the points that a parser found into a run's segments."""

import math
from contextlib import suppress
from datetime import datetime
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tbdesk.formats.lines.parser import Columns, quoted
from tbdesk.model.run import Kind, PointBlock, Segment
from tbdesk.model.text import encodable_text

MOST_TAGS = 100_000
_MOST_RESTARTS = 64
_EARLIEST = 3e8  # Seconds since 1970. Anything less is a duration.


def clock_time(value: Any) -> float:
    """NaN for whatever is no moment, such as the seconds since the start."""
    if isinstance(value, str):
        with suppress(ValueError, OverflowError, OSError):
            return datetime.fromisoformat(value).timestamp() if "-" in value and ":" in value else math.nan
    elif isinstance(value, int | float) and _EARLIEST < value < 1e19:
        return next(value / unit for unit in (1, 1e3, 1e6, 1e9) if value / unit < 1e10)
    return math.nan


def point_columns(rows: Any, steps: Any, times: Any, codes: Any, values: Any) -> Columns:
    """Only cells that hold a value take room. `rows` are line numbers."""
    columns: Columns = {"row": np.asarray(rows, np.int64), "code": np.asarray(codes, np.int32)}
    for name, column in (("step", steps), ("time", times), ("value", values)):
        columns[name] = np.asarray(column, np.float64)
    return columns


class TagCodes:
    def __init__(self) -> None:
        self._codes: dict[str, int] = {}

    def code(self, tag: str) -> int:
        """-1 once there are too many."""
        if tag not in self._codes and len(self._codes) < MOST_TAGS:
            self._codes[tag] = len(self._codes)
        return self._codes.get(tag, -1)

    def segments(self, path: str, columns: Columns, step_name: str, troubles: list[str]) -> tuple[Segment, ...]:
        troubles += [f"only its first {MOST_TAGS:,} tags were read"] * bool((columns["code"] < 0).any())
        names, steps = list(map(encodable_text, self._codes)), columns["step"]
        if (steps % 1).any():
            troubles.append(f"{quoted(step_name)} has fractions, so the steps count its rows; it can be chosen as x")
            _, firsts, places = np.unique(columns["row"], return_index=True, return_inverse=True)
            own = {name: column[firsts] for name, column in columns.items()}
            own |= {"code": np.full(len(firsts), len(names)), "value": steps[firsts], "step": np.arange(len(firsts))}
            columns = {name: np.r_[places if name == "step" else column, own[name]] for name, column in columns.items()}
            names = [*names, step_name]
        order = np.lexsort((columns["row"], columns["code"]))[(columns["code"] < 0).sum() :]
        columns = {name: column[order] for name, column in columns.items()}
        launches = _restart_rows(columns, names).searchsorted(columns["row"], "right")
        return tuple(
            _segment(path, names, {name: column[launches == number] for name, column in columns.items()})
            for number in range(int(launches.max(initial=0)) + 1)
        )


def _restart_rows(columns: Columns, names: list[str]) -> NDArray[np.int64]:
    """Where the densest tag's step falls, unless a new epoch explains it, or it does so all the time."""
    codes, rows = columns["code"], columns["row"]
    counts = np.bincount(codes, minlength=len(names))
    epoch = next((code for code, name in enumerate(names) if name.lower() == "epoch" and counts[code]), None)
    if epoch is not None:
        counts[epoch] = 0
    if not counts.any():
        return rows[:0]
    own = codes == counts.argmax()
    falls = np.diff(columns["step"][own]) < 0
    if epoch is not None:
        epochs = np.interp(rows[own], rows[codes == epoch], columns["value"][codes == epoch])
        falls &= ~(epochs[1:] > epochs[:-1])
    found: NDArray[np.int64] = rows[own][1:][falls]
    return found if len(found) <= _MOST_RESTARTS else found[:0]


def _segment(path: str, names: list[str], columns: Columns) -> Segment:
    codes, times, values = columns["code"], columns["time"], columns["value"]
    steps, scalars = columns["step"].astype(np.int64), {}
    for start, end in pairwise([*np.flatnonzero(np.diff(codes, prepend=-1)).tolist(), len(codes)]):
        block = b"".join(column[start:end].tobytes() for column in (steps, times, values))
        scalars[names[codes[start]]] = PointBlock(
            Kind.SCALAR, end - start, int((~np.isfinite(values[start:end])).sum()), block
        )
    span = float(np.fmin.reduce(times, initial=math.inf)), float(np.fmax.reduce(times, initial=-math.inf))
    series = {(tag, Kind.SCALAR): one for tag, one in scalars.items()}
    return Segment(
        path, None, 0.0, *span, series, scalars, len(codes), sum(one.non_finite for one in scalars.values()), {}
    )
