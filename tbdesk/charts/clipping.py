"""Clips polylines to a box. Qt overflows on distant points, and its SVG writer ignores clip regions."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.series.reduction import Floats


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def contains(self, x: Floats, y: Floats) -> NDArray[np.bool_]:
        return (x >= self.left) & (x <= self.right) & (y >= self.top) & (y <= self.bottom)

    def grown(self, margin: float) -> "Box":
        return Box(self.left - margin, self.top - margin, self.right + margin, self.bottom + margin)


def clip_line(x: Floats, y: Floats, joined: NDArray[np.bool_], box: Box) -> tuple[Floats, Floats, NDArray[np.bool_]]:
    """`joined[i]` says whether point i is joined to the next, in the arguments and in the result."""
    inside = box.contains(x, y)
    if inside.all():
        return x, y, joined
    x0, y0, dx, dy = x[:-1], y[:-1], np.diff(x), np.diff(y)
    enter, leave = np.zeros(len(dx)), np.ones(len(dx))
    visible = joined[:-1].copy()
    for start, delta, low, high in ((x0, dx, box.left, box.right), (y0, dy, box.top, box.bottom)):
        moves = delta != 0
        visible &= moves | ((start >= low) & (start <= high))
        with np.errstate(all="ignore"):
            a, b = (low - start) / delta, (high - start) / delta
        enter = np.where(moves, np.maximum(enter, np.minimum(a, b)), enter)
        leave = np.where(moves, np.minimum(leave, np.maximum(a, b)), leave)
    (segments,) = np.nonzero(visible & (enter <= leave))
    fractions = np.stack([enter[segments], leave[segments]], axis=1)
    new_x = (x0[segments, None] + fractions * dx[segments, None]).clip(box.left, box.right)
    new_y = (y0[segments, None] + fractions * dy[segments, None]).clip(box.top, box.bottom)
    # Copy end points that are inside the box. Computing them from a distant start would lose precision.
    ends_inside = inside[segments + 1]
    new_x[ends_inside, 1], new_y[ends_inside, 1] = x[segments + 1][ends_inside], y[segments + 1][ends_inside]
    continues = np.zeros(len(segments), np.bool_)
    continues[:-1] = (np.diff(segments) == 1) & ends_inside[:-1]
    emitted = np.stack([np.ones(len(segments), np.bool_), ~continues], axis=1)
    new_joined = np.broadcast_to(np.array([True, False]), emitted.shape)[emitted]
    return new_x[emitted], new_y[emitted], new_joined
