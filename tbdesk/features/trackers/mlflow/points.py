"""Sorts the rows of MLflow's table of metrics into runs and tags."""

import sys
from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tbdesk.features.trackers.following.names import as_name
from tbdesk.model.chunks import PointArrays
from tbdesk.storage.sqlite.scanning import Columns

METRIC_COLUMNS = ("run_uuid", "key", "value", "step", "timestamp", "is_nan")
_NUMBERS = {int, float}


class PendingPoints:
    """Many runs may log at once, so rows are collected until each series has enough of them to be worth an append."""

    def __init__(self) -> None:
        self.size = 0
        self.bad_rows = 0
        self._series_numbers: defaultdict[tuple[Any, Any], int] = defaultdict(count().__next__)
        self._batches: list[tuple[NDArray[Any], ...]] = []

    def add(self, columns: Columns) -> None:
        """Takes row ids, and then METRIC_COLUMNS."""
        _, run_ids, keys, values, steps, times, nan_flags = columns
        if not ({*map(type, steps), *map(type, times)} == {int} and set(map(type, values)) <= _NUMBERS):
            rows = [row for row in map(_checked_row, zip(*columns[1:], strict=True)) if row]
            self.bad_rows += len(values) - len(rows)
            if not rows:
                return
            run_ids, keys, values, steps, times, nan_flags = zip(*rows, strict=True)
        size = len(values)
        numbers = np.fromiter(map(self._series_numbers.__getitem__, zip(run_ids, keys, strict=True)), np.int32, size)
        value_array = np.fromiter(values, np.float64, size)
        # MLflow stores an infinity as the largest number, and NaN as 0 with a flag.
        is_largest = np.abs(value_array) == sys.float_info.max
        value_array[is_largest] = np.copysign(np.inf, value_array[is_largest])
        if any(nan_flags):
            value_array[[flag in (1, b"1") for flag in nan_flags]] = np.nan
        seconds = np.fromiter(times, np.float64, size) / 1000
        self._batches.append((numbers, np.fromiter(steps, np.int64, size), seconds, value_array))
        self.size += size

    def take(self) -> Iterator[tuple[str, str, PointArrays]]:
        """Yields a run's id, a tag and its points, in the order of their rows."""
        if not self._batches:
            return
        numbers, *arrays = map(np.concatenate, zip(*self._batches, strict=True))
        series = list(self._series_numbers)
        self._series_numbers, self._batches, self.size = defaultdict(count().__next__), [], 0
        points = PointArrays(*arrays).at(np.argsort(numbers, kind="stable"))
        start = 0
        for (run_id, key), end in zip(series, np.cumsum(np.bincount(numbers)).tolist(), strict=True):
            yield as_name(run_id), as_name(key), points.at(slice(start, end))
            start = end


def _checked_row(row: tuple[Any, ...]) -> tuple[Any, ...] | None:
    """The oldest databases have no steps."""
    run_id, key, value, step, milliseconds, is_nan = row
    if type(value) not in _NUMBERS or not (step is None or type(step) is int):
        return None
    return run_id, key, value, step or 0, milliseconds if type(milliseconds) in _NUMBERS else np.nan, is_nan
