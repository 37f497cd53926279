"""Keeps the few points of each block of a line that decide how the block looks when it is a pixel wide."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tbdesk.series.reduction import Floats, Indices


def thinned(lines: Sequence[Floats], starts: Indices) -> Indices:
    """Returns the indices to keep of some equally long lines. `starts` has the index of each block's first point.

    A block keeps its first and last point. For each line it keeps the lowest and highest finite value, the lowest
    positive one for a log axis, and the first NaN, infinity and negative infinity.
    """
    size = len(lines[0])
    sizes = np.diff(starts, append=size)
    keep = np.zeros(size, np.bool_)
    keep[starts] = keep[starts + sizes - 1] = True
    for y in lines:
        lowest, highest = _extremes(y, starts, sizes, is_lowest=True), _extremes(y, starts, sizes, is_lowest=False)
        if not (np.isfinite(y[lowest]).all() and np.isfinite(y[highest]).all()):
            for is_of_kind in (np.isnan(y), y == np.inf, y == -np.inf):
                keep[_firsts(is_of_kind, starts)] = True
            finite = np.isfinite(y)
            lowest = _extremes(np.where(finite, y, np.inf), starts, sizes, is_lowest=True)
            highest = _extremes(np.where(finite, y, -np.inf), starts, sizes, is_lowest=False)
        keep[lowest] = keep[highest] = True
        if ((y[lowest] <= 0) & (y[highest] > 0)).any():
            keep[_extremes(np.where(y > 0, y, np.inf), starts, sizes, is_lowest=True)] = True
    return np.flatnonzero(keep)


def _extremes(y: Floats, starts: Indices, sizes: Indices, is_lowest: bool) -> Indices:
    """Returns the index of each block's first extreme. If a block has a NaN, that counts as the extreme."""
    find = np.argmin if is_lowest else np.argmax
    if (sizes[:-1] == sizes[0]).all():  # Blocks of one size are several times faster.
        whole_blocks = y[: starts[-1]].reshape(-1, sizes[0])
        return starts + np.append(find(whole_blocks, axis=1), find(y[starts[-1] :]))
    extremes = (np.minimum if is_lowest else np.maximum).reduceat(y, starts)
    return _firsts((y == extremes.repeat(sizes)) | np.isnan(y), starts)


def _firsts(mask: NDArray[np.bool_], starts: Indices) -> Indices:
    """Returns the first true index of each block that has one."""
    indices = np.flatnonzero(mask)
    places = indices.searchsorted(starts)
    return indices[places[places < len(indices)]]
