"""Keeps the few points of each block of a line that decide how the block looks when it is a pixel wide."""

from collections.abc import Sequence

import numpy as np

from tbdesk import kernel
from tbdesk.series.reduction import Floats, Indices


def thinned(lines: Sequence[Floats], starts: Indices) -> Indices:
    """Returns the indices to keep of some equally long lines. `starts` has the index of each block's first point.

    A block keeps its first and last point. For each line it keeps the lowest and highest finite value, the lowest
    positive one for a log axis, and the first NaN, infinity and negative infinity.
    """
    marks = np.zeros(len(lines[0]), np.uint8)
    block_starts = np.ascontiguousarray(starts, np.int64)
    for y in lines:
        kernel.default().mark_extremes(np.ascontiguousarray(y, np.float64).data, block_starts.data, marks.data)
    return np.flatnonzero(marks.view(np.bool_))
