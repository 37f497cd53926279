"""The depth buffer, in which each pixel keeps the nearest face or point.

A pixel is one integer: a depth level in the high bits, and the number of the face or point in the low ones. So the
greater of two pixels is the nearer one. An empty pixel is 0.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.charts.camera import SceneProjection
from tbdesk.model.pausing import Pausable
from tbdesk.series.reduction import Floats

NUMBER_BITS = 24
NUMBER_MASK = (1 << NUMBER_BITS) - 1
AT_ONCE = 1 << 15
"""Arrays of this length fit the processor's cache, and no call on them holds the GIL for long."""
_LEVELS = 1 << 32
_SPARE_LEVELS = 1 << 30  # Rounding must not take a pixel to 0.
_MAX_PIXEL = 1e12

Integers = NDArray[np.int64]
Pixels = NDArray[np.uint8]
"""Rows of red, green, blue and opacity. The colours are multiplied by the opacity."""


class ProjectedPoints(NamedTuple):
    """In pixels of the buffer. The centre of its first pixel is at 0."""

    x: Floats
    y: Floats
    z: Floats
    """It grows towards the viewer, from 0."""
    levels_per_pixel: float

    def levels(self, z: Floats) -> Integers:
        return (z * self.levels_per_pixel + _SPARE_LEVELS).astype(np.int64)


def projected(vertices: NDArray[np.float32], projection: SceneProjection, density: float) -> Pausable[ProjectedPoints]:
    """`density` is the number of the buffer's pixels in one pixel of the projection."""
    points = np.empty((3, len(vertices)))
    corner = np.array([[projection.box.left], [projection.box.top], [0]])
    for start in range(0, len(vertices), AT_ONCE):
        pixels = (projection.to_pixels(vertices[start : start + AT_ONCE]) - corner) * density - 0.5
        points[:, start : start + AT_ONCE] = np.nan_to_num(pixels).clip(-_MAX_PIXEL, _MAX_PIXEL)
        yield
    x, y, z = points
    z -= z.min(initial=_MAX_PIXEL)
    return ProjectedPoints(x, y, z, _LEVELS / z.max(initial=1))


def pieces(sizes: Integers) -> list[slice]:
    """Cuts a list of items into pieces whose sizes add up to about AT_ONCE."""
    if not len(sizes):
        return []
    ends = np.cumsum(sizes)
    cuts = sorted({0, *ends.searchsorted(np.arange(AT_ONCE, ends[-1], AT_ONCE)).tolist(), len(sizes)})
    return list(map(slice, cuts[:-1], cuts[1:]))


def counting_within(sizes: Integers) -> Integers:
    """Returns 0, 1, 0, 1, 2 for the sizes 2 and 3."""
    ends = np.cumsum(sizes)
    return np.arange(ends[-1]) - np.repeat(ends - sizes, sizes)


def packed(channels: Any) -> NDArray[np.uint32]:
    """Returns opaque pixels, each as one number. `channels` has a row for each of red, green and blue."""
    pixels = np.full((channels.shape[1], 4), 255, np.uint8)
    for number, channel in enumerate(channels):
        pixels[:, number] = channel.clip(0, 255)
    return pixels.view(np.uint32).ravel()
