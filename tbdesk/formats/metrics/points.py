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

MAX_TAGS = 100_000
_MAX_RESTARTS = 64
_MIN_TIME = 3e8  # Seconds since 1970. A smaller number is a duration.


def clock_time(value: Any) -> float:
    """Returns seconds since 1970, or NaN for any other value, such as the seconds since the start."""
    if isinstance(value, str):
        with suppress(ValueError, OverflowError, OSError):
            return datetime.fromisoformat(value).timestamp() if "-" in value and ":" in value else math.nan
    elif isinstance(value, int | float) and _MIN_TIME < value < 1e19:
        return next(value / unit for unit in (1, 1e3, 1e6, 1e9) if value / unit < 1e10)
    return math.nan


def point_columns(rows: Any, steps: Any, times: Any, codes: Any, values: Any) -> Columns:
    """Only cells that have a value are stored. `rows` are line numbers."""
    columns: Columns = {"row": np.asarray(rows, np.int64), "code": np.asarray(codes, np.int32)}
    for name, column in (("step", steps), ("time", times), ("value", values)):
        columns[name] = np.asarray(column, np.float64)
    return columns


class TagCodes:
    def __init__(self) -> None:
        self._codes: dict[str, int] = {}

    def code(self, tag: str) -> int:
        """Returns -1 for a new tag once there are too many."""
        if tag not in self._codes and len(self._codes) < MAX_TAGS:
            self._codes[tag] = len(self._codes)
        return self._codes.get(tag, -1)

    def segments(self, path: str, columns: Columns, step_name: str, problems: list[str]) -> tuple[Segment, ...]:
        if (columns["code"] < 0).any():
            problems.append(f"only its first {MAX_TAGS:,} tags were read")
        names = list(map(encodable_text, self._codes))
        steps = columns["step"]
        if (steps % 1).any():
            problems.append(
                f"{quoted(step_name)} has fractions, so row numbers are used as steps; it can be chosen as the x axis"
            )
            _, firsts, row_indices = np.unique(columns["row"], return_index=True, return_inverse=True)
            added = {name: column[firsts] for name, column in columns.items()}
            added |= {"code": np.full(len(firsts), len(names)), "value": steps[firsts], "step": np.arange(len(firsts))}
            columns = {
                name: np.r_[row_indices if name == "step" else column, added[name]] for name, column in columns.items()
            }
            names = [*names, step_name]
        order = np.lexsort((columns["row"], columns["code"]))[(columns["code"] < 0).sum() :]
        columns = {name: column[order] for name, column in columns.items()}
        launches = _restart_rows(columns, names).searchsorted(columns["row"], "right")
        return tuple(
            _segment(path, names, {name: column[launches == number] for name, column in columns.items()})
            for number in range(int(launches.max(initial=0)) + 1)
        )


def _restart_rows(columns: Columns, names: list[str]) -> NDArray[np.int64]:
    """Returns the rows where the step of the longest curve goes back, except at a new epoch or if it does so often."""
    codes, rows = columns["code"], columns["row"]
    counts = np.bincount(codes, minlength=len(names))
    epoch = next((code for code, name in enumerate(names) if name.lower() == "epoch" and counts[code]), None)
    if epoch is not None:
        counts[epoch] = 0
    if not counts.any():
        return rows[:0]
    is_longest = codes == counts.argmax()
    goes_back = np.diff(columns["step"][is_longest]) < 0
    if epoch is not None:
        epochs = np.interp(rows[is_longest], rows[codes == epoch], columns["value"][codes == epoch])
        goes_back &= ~(epochs[1:] > epochs[:-1])
    restarts: NDArray[np.int64] = rows[is_longest][1:][goes_back]
    return restarts if len(restarts) <= _MAX_RESTARTS else restarts[:0]


def _segment(path: str, names: list[str], columns: Columns) -> Segment:
    codes, times, values = columns["code"], columns["time"], columns["value"]
    steps = columns["step"].astype(np.int64)
    scalars = {}
    for start, end in pairwise([*np.flatnonzero(np.diff(codes, prepend=-1)).tolist(), len(codes)]):
        block = b"".join(column[start:end].tobytes() for column in (steps, times, values))
        scalars[names[codes[start]]] = PointBlock(
            Kind.SCALAR, end - start, int((~np.isfinite(values[start:end])).sum()), block
        )
    span = float(np.fmin.reduce(times, initial=math.inf)), float(np.fmax.reduce(times, initial=-math.inf))
    series = {(tag, Kind.SCALAR): points for tag, points in scalars.items()}
    return Segment(
        path, None, 0.0, *span, series, scalars, len(codes), sum(points.non_finite for points in scalars.values()), {}
    )
