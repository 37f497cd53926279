"""Draws a point cloud as discs. A point is darker where nearer ones lie beside it, which shows the cloud's shape."""

import math

import numpy as np
from numpy.typing import NDArray

from tbdesk.features.meshes.rendering.depth import (
    AT_ONCE,
    NUMBER_BITS,
    NUMBER_MASK,
    Integers,
    ProjectedPoints,
    packed,
)
from tbdesk.model.meshes import Mesh
from tbdesk.model.pausing import Pausable

_MAX_OVERDRAW = 12  # Discs are made smaller if they would cover the picture more often than this.
_DARKEST = 0.5
_FAR_BRIGHTNESS = 0.8


def fill_points(size: tuple[int, int], points: ProjectedPoints, radius: float) -> Pausable[Integers]:
    """Returns the depth buffer."""
    margin = math.ceil(radius)  # It takes the parts of the discs that lie outside the picture.
    width, height = size[0] + 4 * margin, size[1] + 4 * margin
    buffer = np.zeros(width * height, np.int64)
    for start in range(0, len(points.x), AT_ONCE):
        x, y, z = (values[start : start + AT_ONCE] for values in points[:3])
        columns, rows = np.rint(x).astype(np.int64) + 2 * margin, np.rint(y).astype(np.int64) + 2 * margin
        is_inside = (columns >= margin) & (columns < width - margin) & (rows >= margin) & (rows < height - margin)
        kept = np.flatnonzero(is_inside)
        np.maximum.at(buffer, rows[kept] * width + columns[kept], points.levels(z[kept]) << NUMBER_BITS | start + kept)
        yield
    centres = np.flatnonzero(buffer)
    values = buffer[centres]
    radius = min(radius, math.sqrt(_MAX_OVERDRAW * len(buffer) / math.pi / max(len(centres), 1)))
    down, across = np.mgrid[-margin : margin + 1, -margin : margin + 1]
    disc = (down * width + across)[down**2 + across**2 <= radius**2]
    at_once = math.ceil(2 * AT_ONCE / len(disc))
    for start in range(0, len(centres), at_once):
        places = centres[start : start + at_once, None] + disc
        np.maximum.at(buffer, places.ravel(), np.repeat(values[start : start + at_once], len(disc)))
        yield
    return buffer.reshape(height, width)[2 * margin : -2 * margin, 2 * margin : -2 * margin].copy()


def shade_points(
    buffer: Integers, mesh: Mesh, points: ProjectedPoints, colour: tuple[int, ...], reach: int
) -> Pausable[NDArray[np.uint32]]:
    """`reach` is how many pixels away a nearer point still darkens a pixel."""
    flat, width = buffer.ravel(), buffer.shape[1]
    pixels = np.zeros(len(flat), np.uint32)
    depth = points.z.max(initial=1)
    for start in range(0, len(flat), 2 * AT_ONCE):
        places = start + np.flatnonzero(flat[start : start + 2 * AT_ONCE])
        own = flat[places]
        rise, empty_sides = np.zeros(len(places)), np.zeros(len(places))
        for offset in (-reach, reach, -reach * width, reach * width):
            beside = flat.take(places + offset, mode="clip")
            rise += np.maximum(beside - own, 0) >> NUMBER_BITS
            empty_sides += beside == 0
        slope = rise / (points.levels_per_pixel * reach)
        # The rim against the background keeps white points visible on white.
        brightness = (_DARKEST + (1 - _DARKEST) / (1 + slope / 4)) * (1 - 0.07 * empty_sides)
        numbers = own & NUMBER_MASK
        brightness *= 1 - (1 - _FAR_BRIGHTNESS) * (1 - points.z[numbers] / depth) if depth > 1 else 1
        colours = np.array(colour)[:, None] if mesh.colours is None else mesh.colours[numbers].T
        pixels[places] = packed(colours * np.minimum(1.1 * brightness, 1))
        yield
    return pixels.reshape(buffer.shape)
