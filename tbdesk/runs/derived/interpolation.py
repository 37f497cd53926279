"""Gives the values of one series at the steps of another, and reads only the chunks around those steps."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tbdesk.model.chunks import Chunk, even_steps_of, size_of, steps_of, times_of, values_of
from tbdesk.runs.derived.chunk import Kept
from tbdesk.series.reduction import Floats

_POINTS_AT_ONCE = 1 << 19
Steps = NDArray[np.int64]


class StepInterpolator:
    def __init__(self, chunks: Sequence[Chunk]) -> None:
        """Needs at least one chunk."""
        self._chunks = chunks
        summaries = [chunk.summary for chunk in chunks]
        self._lows = np.array([summary.low_step for summary in summaries])
        self._highs = np.array([summary.high_step for summary in summaries])
        self._known_steps = np.sort(np.concatenate([self._lows, self._highs]))
        self.step_range: tuple[int, int] = self._known_steps.item(0), self._known_steps.item(-1)
        self._last_sorted: tuple[list[Chunk], _StepLine] | None = None

    def fingerprint(self, low: int, high: int) -> bytes:
        """Differs whenever the values between these steps do. All steps here must be within `step_range`."""
        return b"".join(chunk.fingerprint for chunk in self._around(low, high))

    def at_points_of(self, chunks: Sequence[Chunk], kept: Kept) -> Floats:
        """Like `at`. Tags that were logged together usually have the same even steps, which then need not be read."""
        if isinstance(kept, slice) and (steps := even_steps_of(chunks)) and (steps := steps[kept]):
            near = self._around(steps[0], steps[-1])
            own = even_steps_of(near)
            if own and own.step == steps.step and steps[0] in own:
                start = own.index(steps[0])
                return values_of(near)[start : start + len(steps)]
        return self.at(steps_of(chunks)[kept], chunks, kept)

    def at(self, steps: Steps, chunks: Sequence[Chunk] = (), kept: Kept | None = None) -> Floats:
        """Interpolates linearly, and averages the values of a step that has several.

        If the steps are those of the `kept` points of `chunks`, such a step instead gives the value nearest in time.
        """
        values = np.empty(len(steps))
        times = None
        for index, near in self._groups(steps, np.arange(len(steps))):
            line = self._line_of(near)
            if line.has_repeats and times is None and kept is not None:
                times = times_of(chunks)[kept]
            values[index] = line.at(steps[index], None if times is None else times[index])
        return values

    def _groups(self, steps: Steps, index: NDArray[np.intp]) -> list[tuple[NDArray[np.intp], list[Chunk]]]:
        """Divides the steps so that few points are needed at once, as when a sparse tag meets a very long one."""
        if not len(steps):
            return []
        low, high = int(steps.min()), int(steps.max())
        near = self._around(low, high)
        middle = (low + high) // 2
        if size_of(near) <= _POINTS_AT_ONCE or low == high:
            return [(index, near)]
        is_low = steps <= middle
        halves = self._around(low, int(steps[is_low].max())), self._around(int(steps[~is_low].min()), high)
        if 2 * sum(map(size_of, halves)) > 3 * size_of(near) + _POINTS_AT_ONCE:  # The steps start again and again.
            return [(index, near)]
        return self._groups(steps[is_low], index[is_low]) + self._groups(steps[~is_low], index[~is_low])

    def _around(self, low: int, high: int) -> list[Chunk]:
        known = self._known_steps
        below, above = known[known.searchsorted(low, "right") - 1], known[known.searchsorted(high)]
        return [
            self._chunks[index] for index in np.flatnonzero((self._highs >= below) & (self._lows <= above)).tolist()
        ]

    def _line_of(self, chunks: list[Chunk]) -> "_StepLine":
        """If the steps start again with each epoch, every call needs all chunks. They are then sorted only once."""
        last_sorted = self._last_sorted
        if last_sorted and last_sorted[0] == chunks:
            return last_sorted[1]
        line = _StepLine(chunks)
        if line.has_repeats and size_of(chunks) > _POINTS_AT_ONCE:
            self._last_sorted = chunks, line
        return line


class _StepLine:
    """Some points in order of step, with one value for each step."""

    def __init__(self, chunks: Sequence[Chunk]) -> None:
        self._steps, self._values = steps, values = steps_of(chunks), values_of(chunks)
        self.has_repeats = False
        if (steps[1:] > steps[:-1]).all():
            return
        self._steps, ranks = np.unique(steps, return_inverse=True)
        self._values = np.bincount(ranks, values) / np.bincount(ranks)
        self.has_repeats = len(self._steps) < len(steps)
        times = times_of(chunks)
        has_time = np.isfinite(times)
        keys = _pairs(ranks[has_time], times[has_time])
        order = keys.argsort(kind="stable")
        self._keys, self._values_by_key = keys[order], values[has_time][order]

    def at(self, steps: Steps, times: Floats | None) -> Floats:
        origin = max(0, self._steps.item(0))  # As floats, steps above 2**53 would be inexact.
        values: Floats = np.interp(steps - origin, self._steps - origin, self._values)
        if times is None or not self.has_repeats or not len(self._keys):
            return values
        ranks = self._steps.searchsorted(steps)
        is_logged = self._steps[ranks] == steps
        following = self._keys.searchsorted(_pairs(ranks, times))
        best = np.full(len(steps), np.inf)
        for index in (np.maximum(following - 1, 0), np.minimum(following, len(self._keys) - 1)):
            keys = self._keys[index]
            distance = abs(keys.imag - times)
            is_better = is_logged & (keys.real == ranks) & (distance < best)
            values[is_better], best[is_better] = self._values_by_key[index[is_better]], distance[is_better]
        return values


def _pairs(first: NDArray[Any], second: Floats) -> NDArray[np.complex128]:
    """NumPy sorts and searches complex numbers by their real part, and then by their imaginary part."""
    pairs = first.astype(np.complex128)
    pairs.imag = second
    return pairs
