"""Divides the steps into columns, and sums up the magnitudes of a series in each. This may read files."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.model.chunks import Chunk
from tbdesk.model.pacing import paced
from tbdesk.series.reduction import Floats, Indices

_MAX_COLUMNS = 1024
_MAX_COLUMNS_PER_SUMMARY = 3
_MIN_SIZE_FOR_SUMMARY = 256


class StepColumns(NamedTuple):
    """Columns start at multiples of their width, which is a power of 2. So they stay in place while a log grows."""

    first: int
    width: int
    size: int

    @classmethod
    def over(cls, low: float, high: float) -> "StepColumns":
        width = 2 ** max(0, math.ceil(math.log2(max(1, high - low) / _MAX_COLUMNS)))
        first = math.floor(low / width)
        return cls(first, width, max(1, math.ceil(high / width) - first))

    @property
    def step_range(self) -> tuple[float, float]:
        return float(self.first * self.width), float((self.first + self.size) * self.width)

    def at(self, steps: Any) -> Indices:
        """Steps beyond the columns give -1 or `size`."""
        columns: Indices = (np.floor(np.asarray(steps, float) / self.width) - self.first).clip(-1, self.size)
        return columns.astype(np.intp)

    def step_of(self, column: int) -> int:
        return (self.first + column) * self.width


class RowCells(NamedTuple):
    peaks: Floats
    """The largest magnitude in each column: infinity if any value is not finite, and NaN if there is no value."""
    means: Floats
    """The mean magnitude of the finite values."""


class _ChunkCells(NamedTuple):
    steps: Floats
    """A step in each column that the chunk has points in."""
    peaks: Floats
    totals: Floats
    counts: Floats


class RowBinner:
    """Makes the cells of one row. It remembers the chunks that it had to read, until the columns' width changes."""

    def __init__(self) -> None:
        self._read: dict[tuple[int, bytes], _ChunkCells] = {}

    def cells(self, chunks: Sequence[Chunk], columns: StepColumns) -> RowCells:
        low, high = columns.step_range
        earlier, self._read = self._read, {}
        parts, summarised = [], []
        for chunk in paced(chunks):
            summary = chunk.summary
            if summary.high_step < low or summary.low_step >= high:
                continue
            is_narrow = summary.high_step - summary.low_step <= _MAX_COLUMNS_PER_SUMMARY * columns.width
            has_one_kind = summary.non_finite == summary.size or (
                not summary.non_finite and (summary.low >= 0 or summary.high <= 0)
            )
            if is_narrow and has_one_kind and summary.size >= _MIN_SIZE_FOR_SUMMARY:
                peak = math.inf if summary.non_finite else max(summary.high, -summary.low)
                count = summary.size - summary.non_finite
                summarised.append((summary.low_step, summary.high_step, peak, abs(summary.total), count))
            else:
                key = columns.width, chunk.fingerprint
                self._read[key] = earlier.get(key) or _read_cells(chunk, columns.width)
                parts.append(self._read[key])
        if summarised:
            lows, highs, *sums = np.array(summarised, float).T
            for offset in range(_MAX_COLUMNS_PER_SUMMARY + 1):
                parts.append(_ChunkCells(np.minimum(lows + offset * columns.width, highs), *sums))
        return _merged(parts, columns)


def held(peaks: Floats, columns: StepColumns, end: float) -> Floats:
    """Fills each empty column with the value before it, up to the step `end`, as a tag may be logged seldom."""
    numbers = np.arange(len(peaks))
    filled: Floats = peaks[np.maximum.accumulate(np.where(np.isnan(peaks), 0, numbers))]
    filled[np.isnan(peaks) & (numbers >= end / columns.width - columns.first)] = np.nan
    return filled


def _read_cells(chunk: Chunk, width: int) -> _ChunkCells:
    numbers, values = np.floor(chunk.steps() / float(width)), np.abs(chunk.values())
    if (numbers[1:] < numbers[:-1]).any():
        order = numbers.argsort(kind="stable")
        numbers, values = numbers[order], values[order]
    starts = np.flatnonzero(np.diff(numbers, prepend=-np.inf))
    is_finite = np.isfinite(values)
    with np.errstate(over="ignore"):
        totals = np.add.reduceat(np.where(is_finite, values, 0), starts)
    peaks = np.maximum.reduceat(np.where(is_finite, values, np.inf), starts)
    return _ChunkCells(numbers[starts] * width, peaks, totals, np.add.reduceat(is_finite.astype(float), starts))


def _merged(parts: Sequence[_ChunkCells], columns: StepColumns) -> RowCells:
    peaks = np.full(columns.size, np.nan)
    if not parts:
        return RowCells(peaks, peaks)
    steps, part_peaks, totals, counts = map(np.concatenate, zip(*parts, strict=True))
    places = columns.at(steps)
    inside: NDArray[np.bool_] = (places >= 0) & (places < columns.size)
    np.fmax.at(peaks, places[inside], part_peaks[inside])
    totals, counts = (np.bincount(places[inside], sums[inside], columns.size) for sums in (totals, counts))
    with np.errstate(all="ignore"):
        return RowCells(peaks, totals / counts)
