"""The functions that use earlier points. Each gives the same bits however the series is divided into chunks."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from tbdesk.expressions.syntax import Call, Number
from tbdesk.model.chunks import Chunk, size_of, times_of, values_of
from tbdesk.model.pacing import paced
from tbdesk.runs.derived.chunk import ALL, ComputedValues, DerivedChunk, batches_of, kept_by
from tbdesk.series.reduction import Floats
from tbdesk.series.smoothing import NO_AVERAGE, smoothed_after


class EarlierPoints(NamedTuple):
    """What a function knows about the points before the next one."""

    size: int = 0
    chunks: Sequence[Chunk] = ()
    """The last of them. There are as many as the function needs."""
    state: Any = None
    fingerprint: bytes = b""

    def after(self, batch: Sequence[Chunk], result: DerivedChunk, needed: int) -> Self:
        chunks = [*self.chunks, *batch]
        start = len(chunks)
        while start and needed > 0:
            start -= 1
            needed -= chunks[start].size
        size = self.size + size_of(batch)
        return self._replace(size=size, chunks=chunks[start:], state=result.state, fingerprint=result.fingerprint)


def applied(call: Call, chunks: Sequence[Chunk], earlier: EarlierPoints) -> tuple[list[Chunk], EarlierPoints]:
    """Applies a series function to the next chunks of its first argument. May raise OSError."""
    setting = next((operand.value for operand in call.operands[1:] if isinstance(operand, Number)), 0.0)
    needed = int(setting) - 1 if call.function.startswith("rolling") else 1
    results: list[Chunk] = []
    for batch in paced(batches_of(chunks, needed)):
        key = f"{call.function} {setting}".encode() + earlier.fingerprint
        result = DerivedChunk(batch, key, partial(_quietly, _FUNCTIONS[call.function], batch, earlier, setting))
        earlier = earlier.after(batch, result, needed)
        if result.size:
            results.append(result)
    return results, earlier


_Function = Callable[[Sequence[Chunk], EarlierPoints, float], ComputedValues]


def _quietly(function: _Function, batch: Sequence[Chunk], earlier: EarlierPoints, setting: float) -> ComputedValues:
    with np.errstate(all="ignore"):
        return function(batch, earlier, setting)


def _cumulative(
    operation: np.ufunc, neutral: float, batch: Sequence[Chunk], earlier: EarlierPoints, _: float
) -> ComputedValues:
    """As in pandas, a NaN stays at its own point and does not affect the later ones."""
    values = np.concatenate([chunk.values() for chunk in batch])
    is_nan = np.isnan(values) if any(chunk.summary.non_finite for chunk in batch) else slice(0)
    values[is_nan] = neutral
    if earlier.size:
        values[0] = operation(earlier.state, values[0])
    operation.accumulate(values, out=values)
    state = values.item(-1)
    values[is_nan] = np.nan
    return ComputedValues(values, ALL, state)


def _changes(values: Floats, previous: float | None) -> Floats:
    if previous is None:
        return np.diff(values)
    changes = np.empty(len(values))
    changes[0] = values[0] - previous
    np.subtract(values[1:], values[:-1], out=changes[1:])
    return changes


def _diff(batch: Sequence[Chunk], earlier: EarlierPoints, _: float) -> ComputedValues:
    previous = earlier.chunks[-1].summary.last if earlier.size else None
    return ComputedValues(_changes(values_of(batch), previous), ALL if earlier.size else slice(1, None))


def _rate(batch: Sequence[Chunk], earlier: EarlierPoints, _: float) -> ComputedValues:
    """Where the clock has not advanced, there is no point. That change counts towards the next point instead."""
    values, times = values_of(batch), times_of(batch)
    if earlier.state is None:
        has_time = np.isfinite(times)
        if not has_time.any():
            return ComputedValues(np.empty(0), slice(0))
        first = int(has_time.argmax())
        last_value, last_time = values.item(first), times.item(first)
    else:
        last_value, last_time = earlier.state
    seconds = _changes(times, last_time)
    kept = kept_by((seconds > 0) & np.isfinite(seconds))
    if kept is not ALL:
        times = np.where(np.isfinite(times), times, -np.inf)
        kept = kept_by(times > np.maximum.accumulate(np.append(last_time, times[:-1])))
        values, times = values[kept], times[kept]
        if not len(values):
            return ComputedValues(values, kept, (last_value, last_time))
        seconds = _changes(times, last_time)
    return ComputedValues(_changes(values, last_value) / seconds, kept, (values.item(-1), times.item(-1)))


def _ema(batch: Sequence[Chunk], earlier: EarlierPoints, weight: float) -> ComputedValues:
    values, average = smoothed_after(earlier.state or NO_AVERAGE, values_of(batch), weight)
    return ComputedValues(values, ALL, average)


def _rolling(is_std: bool, batch: Sequence[Chunk], earlier: EarlierPoints, setting: float) -> ComputedValues:
    """The series is cut into blocks of the window's size, so that a window is the end of one and the start of the next.

    Unlike a difference of running sums, this loses no precision after a huge value.
    """
    size = size_of(batch)
    width = min(int(setting), earlier.size + size)
    history = min(earlier.size, width - 1)
    start = width + earlier.size % width  # The place of the batch's first point. The first block only holds history.
    blocks = np.zeros((-(-(start + size) // width), width))
    blocks.ravel()[start : start + size] = values_of(batch)
    if history:
        blocks.ravel()[start - history : start] = values_of(earlier.chunks)[-history:]
    before, current = blocks[:-1], blocks[1:]
    if is_std:  # A block's first value is in all its windows. Distances from it keep the squares small.
        before, current = before - current[:, :1], current - current[:, :1]
    if earlier.size < width:
        before[0] = 0
    wanted = slice(start - width, start - width + size)
    counts: Any = (
        width if earlier.size >= width else np.arange(earlier.size + 1, earlier.size + size + 1).clip(1, width)
    )
    sums = _window_sums(before, current)[wanted]
    if not is_std:
        return ComputedValues(sums / counts)
    squares = _window_sums(before * before, current * current)[wanted]
    deviations = np.sqrt(np.maximum(squares - sums * sums / counts, 0) / (counts - 1))
    kept = ALL if earlier.size else slice(1, None)
    return ComputedValues(deviations[kept], kept)


def _window_sums(before: Floats, current: Floats) -> Floats:
    sums = current.cumsum(axis=1)
    sums[:, :-1] += before[:, :0:-1].cumsum(axis=1)[:, ::-1]
    return sums.ravel()


_FUNCTIONS: dict[str, _Function] = {
    "cumsum": partial(_cumulative, np.add, 0.0),
    "cummin": partial(_cumulative, np.minimum, np.inf),
    "cummax": partial(_cumulative, np.maximum, -np.inf),
    "diff": _diff,
    "rate": _rate,
    "ema": _ema,
    "rolling_mean": partial(_rolling, False),
    "rolling_std": partial(_rolling, True),
}
