"""Which points lie inside a drawn outline."""

import numpy as np
from numpy.typing import NDArray

from tbdesk.series.reduction import Floats


def inside_outline(x: Floats, y: Floats, outline: Floats) -> NDArray[np.bool_]:
    """`outline` has a row for each corner. A point is inside if a ray from it crosses an odd number of edges."""
    order = np.argsort(y)
    x, y = x[order], y[order]
    is_inside = np.zeros(len(x), bool)
    for (x0, y0), (x1, y1) in zip(outline.tolist(), np.roll(outline, 1, axis=0).tolist(), strict=True):
        if y0 != y1:
            level = slice(*np.searchsorted(y, sorted((y0, y1))))
            is_inside[order[level]] ^= x[level] < x0 + (y[level] - y0) * (x1 - x0) / (y1 - y0)
    return is_inside
