"""The statistics of a group of long lines, one window of x at a time. They equal those of the whole lines."""

import hashlib
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.model.pausing import Pausable, finish
from tbdesk.runs.positions import SortedLine
from tbdesk.runs.spread import MAX_CELLS, RunLine, grid_of, max_grid_size
from tbdesk.series.smoothing import Average, smoothed_after
from tbdesk.series.windows import XWindow, windows_over

_WINDOW_WIDTH = 1 << 16
_MAX_POINTS_PER_WINDOW = 1 << 21
_MAX_REMEMBERED_COUNTS = 100_000
_counts: dict[bytes, tuple[int, int]] = {}
"""By a window's fingerprint: its distinct x, and its points. With these, new data does not recount old windows."""


class _GridSample(NamedTuple):
    """An even sample of all x, as `spread.grid_of` takes it."""

    total: int
    size: int
    ends: NDArray[Any]

    def of(self, x: NDArray[Any], rank: int) -> NDArray[Any]:
        """`x` are the values of one window, and `rank` is the number of values before them."""
        stride = (self.total - 1) / max(1, self.size - 1)
        numbers = np.arange(max(0, int(rank / stride) - 1), min(self.size, int((rank + len(x)) / stride) + 2))
        ranks = (numbers * stride).astype(np.intp)
        ranks[(numbers == self.size - 1) & (numbers > 0)] = self.total - 1
        is_sampled = np.isin(x, self.ends)
        is_sampled[ranks[(ranks >= rank) & (ranks < rank + len(x))] - rank] = True
        return x[is_sampled]


class GroupWindow:
    def __init__(self, lines: Sequence[SortedLine], window: XWindow, end: float) -> None:
        """The group's line stops at `end`."""
        self._lines = lines
        self._end = end
        self._window = window
        self._sample: tuple[_GridSample, int] | None = None
        digest = hashlib.sha256(repr(window).encode())
        for line in lines:
            digest.update(line.fingerprint(window) + b",")
        if end < window.high:
            digest.update(repr(end).encode())
        self.fingerprint = digest.digest()

    @property
    def is_after_the_end(self) -> bool:
        return self._window.low >= self._end

    def up_to_the_end(self, x: NDArray[Any]) -> NDArray[Any]:
        return x[x <= self._end] if self._end < self._window.high else x

    def read(self) -> tuple[list[RunLine], NDArray[Any]]:
        """Returns each line with its nearest points beyond the window, and the x at which to compute statistics."""
        lines = [line.around(self._window) for line in self._lines]
        x = self._union(lines)
        return lines, self._sample[0].of(x, self._sample[1]) if self._sample else x

    def counts(self) -> tuple[int, int]:
        """Returns the number of distinct x, and of points."""
        if (counts := _counts.get(self.fingerprint)) is None:
            lines = [line.around(self._window) for line in self._lines]
            counts = len(self._union(lines)), sum(int(self._window.contains(line.x).sum()) for line in lines)
            if len(_counts) > _MAX_REMEMBERED_COUNTS:
                _counts.clear()
            _counts[self.fingerprint] = counts
        return counts

    def take_sample(self, sample: _GridSample, rank: int) -> None:
        self._sample = sample, rank
        self.fingerprint += (
            repr((sample.total, sample.size, rank)).encode() + hashlib.sha256(sample.ends.tobytes()).digest()
        )

    def smoothed(self, line: RunLine, average: Average, weight: float) -> tuple[RunLine, Average]:
        """`line` is from `read`, and `average` from the window before. Also returns the average for the next one."""
        start, stop = np.count_nonzero(line.x <= self._window.low), np.count_nonzero(line.x <= self._window.high)
        before = np.where(np.isnan(line.y[:start]), np.nan, average[0])
        inside, average = smoothed_after(average, line.y[start:stop], weight)
        after, _ = smoothed_after(average, line.y[stop:], weight)
        return RunLine(line.x, np.concatenate([before, inside, after])), average

    def _union(self, lines: Sequence[RunLine]) -> NDArray[Any]:
        filled = [line for line in lines if len(line.x)] or lines[:1]
        x = finish(grid_of(filled, max_cells=len(filled) * sum(len(line.x) for line in filled))).x
        return x[self._window.contains(x)]


def group_windows(
    lines: Sequence[SortedLine], width: int = _WINDOW_WIDTH, max_cells: int = MAX_CELLS, ends_at_shortest: bool = False
) -> Pausable[tuple[list[GroupWindow], bool]]:
    """No line may be empty. Also returns whether there are so many distinct x that an even sample of them is used."""
    points_per_window = min(width * len(lines), _MAX_POINTS_PER_WINDOW)
    end = min(line.x_range[1] for line in lines if line.x_range) if ends_at_shortest else math.inf
    windows = []
    for window in windows_over([line.spans for line in lines], points_per_window):
        windows.append(GroupWindow(lines, window, end))
        yield
    # The sample is taken from the whole lines, so that ending early only takes points away.
    is_sampled = yield from _take_sample(lines, windows, max_cells)
    return [window for window in windows if not window.is_after_the_end], is_sampled


def _take_sample(lines: Sequence[SortedLine], windows: Sequence[GroupWindow], max_cells: int) -> Pausable[bool]:
    """Returns whether a sample is needed."""
    most_points = sum(int(line.spans.sizes.sum()) for line in lines)
    if max_grid_size(most_points, len(lines), max_cells) >= most_points:
        return False
    counts = []
    for group_window in windows:
        counts.append(group_window.counts())
        yield
    total, points = map(sum, zip(*counts, strict=True))
    size = max_grid_size(points, len(lines), max_cells)
    if total <= size:
        return False
    ends = np.array([end for line in lines for end in line.x_range or ()])
    sample = _GridSample(total, size, ends if len(ends) <= size else ends[:0])
    rank = 0
    for group_window, (count, _) in zip(windows, counts, strict=True):
        group_window.take_sample(sample, rank)
        rank += count
    return True
