"""Draws many dots into an array of pixels. QPainter would take a hundred times as long."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

_MAX_DOTS_WITH_SOFT_EDGES = 6000
_DOTS_AT_ONCE = 16_384


def dot_radius(count: int, area: float) -> float:
    """Returns a radius in pixels that keeps this many dots apart in an area of so many pixels."""
    return float(np.clip(0.26 * (area / max(count, 1)) ** 0.36, 1, 4))


@lru_cache(maxsize=64)
def _dot(radius: float, row_length: int) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """Returns the offsets of a dot's pixels, and how much of each the dot covers."""
    if radius < 1.25:
        return np.array([0, 1, row_length, row_length + 1]), np.ones(4)
    reach = int(radius + 0.5)
    down, across = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1)
    coverage = (radius + 0.5 - np.hypot(down, across)).clip(0, 1)
    return (down * row_length + across)[coverage > 0.1], coverage[coverage > 0.1]


class DotRaster:
    """An opaque picture, with a margin so that dots at its edge need no clipping."""

    def __init__(self, width: int, height: int, margin: int, background: int) -> None:
        self.margin = margin
        self.pixels = np.full((height + 2 * margin, width + 2 * margin), background, np.uint32)

    def draw(self, x: NDArray[Any], y: NDArray[Any], colours: NDArray[np.uint32], radius: float) -> None:
        """The centres must lie in the picture. Later dots cover earlier ones."""
        row_length, flat = self.pixels.shape[1], self.pixels.ravel()
        offsets, coverage = _dot(round(radius * 4) / 4, row_length)
        offsets = offsets + self.margin * (row_length + 1)
        centres = y.astype(np.intp) * row_length + x.astype(np.intp)
        is_solid = coverage > 0.5
        if len(centres) <= _MAX_DOTS_WITH_SOFT_EDGES:
            is_solid = coverage > 0.9
            edges = centres[:, None] + offsets[~is_solid]
            flat[edges] = _blended(flat[edges], colours[:, None], (coverage[~is_solid] * 256).astype(np.uint32))
        solid = offsets[is_solid]
        if radius < 1.25:  # Such small dots hardly overlap, and this order is twice as fast.
            for offset in solid.tolist():
                flat[offset:][centres] = colours
            return
        for start in range(0, len(centres), _DOTS_AT_ONCE):
            piece = slice(start, start + _DOTS_AT_ONCE)
            flat[(centres[piece, None] + solid).ravel()] = colours[piece].repeat(len(solid))


def _blended(below: NDArray[np.uint32], above: NDArray[np.uint32], share: NDArray[np.uint32]) -> NDArray[np.uint32]:
    """`share` is from 0 to 256. Red and blue are mixed in one step, as they lie 16 bits apart."""
    result = np.full(below.shape, 0xFF000000, np.uint32)
    for channels in (np.uint32(0xFF00FF), np.uint32(0x00FF00)):
        result |= ((above & channels) * share + (below & channels) * (256 - share)) >> 8 & channels
    return result
