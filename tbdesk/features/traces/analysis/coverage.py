"""Measures how much time a set of spans covers. Time where spans overlap counts once."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tbdesk.features.traces.model import Ints


class Coverage:
    def __init__(self, starts: Ints, ends: Ints) -> None:
        order = starts.argsort(kind="stable")
        starts = starts[order]
        latest_ends = np.maximum.accumulate(ends[order])
        follows_gap = starts[1:] > latest_ends[:-1]
        self._starts = np.r_[-(2**62), starts[:1], starts[1:][follows_gap]]
        self._lengths = np.r_[-(2**62), latest_ends[:-1][follows_gap], latest_ends[-1:]] - self._starts
        self._covered_before = np.cumsum(self._lengths) - self._lengths

    def until(self, times: NDArray[Any]) -> Ints:
        """Returns the covered time up to each of `times`."""
        last = (self._starts.searchsorted(times, "right") - 1).clip(0)
        covered: Ints = self._covered_before[last] + (times - self._starts[last]).clip(0, self._lengths[last])
        return covered
