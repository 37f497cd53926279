"""How much of the time some spans cover. Where they overlap, it counts once."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tbdesk.features.traces.model import Ints


class Coverage:
    def __init__(self, starts: Ints, ends: Ints) -> None:
        order = starts.argsort(kind="stable")
        starts, reach = starts[order], np.maximum.accumulate(ends[order])
        is_new = starts[1:] > reach[:-1]
        self._starts = np.r_[-(2**62), starts[:1], starts[1:][is_new]]
        self._lengths = np.r_[-(2**62), reach[:-1][is_new], reach[-1:]] - self._starts
        self._before = np.cumsum(self._lengths) - self._lengths

    def until(self, times: NDArray[Any]) -> Ints:
        last = (self._starts.searchsorted(times, "right") - 1).clip(0)
        covered: Ints = self._before[last] + (times - self._starts[last]).clip(0, self._lengths[last])
        return covered
