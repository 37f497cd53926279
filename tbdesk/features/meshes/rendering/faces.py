"""Draws triangles: first which face is nearest at each pixel, and then that pixel's colour."""

import math

import numpy as np
from numpy.typing import NDArray

from tbdesk.features.meshes.rendering.depth import (
    AT_ONCE,
    NUMBER_BITS,
    NUMBER_MASK,
    Integers,
    ProjectedPoints,
    counting_within,
    packed,
    pieces,
)
from tbdesk.model.meshes import Mesh
from tbdesk.model.pausing import Pausable
from tbdesk.series.reduction import Floats

_LIGHT = np.array([-0.38, -0.52, 0.765])  # From above and from the left of the viewer.
_AMBIENT, _FROM_THE_LIGHT, _FROM_THE_VIEWER = 0.26, 0.52, 0.3
_EDGE_DARKNESS = 0.55
_COST_OF_A_ROW = 8  # In pixels that could be filled in the same time.
_FACES_TO_ESTIMATE = 4096


def stride_within(budget: float, faces: NDArray[np.int32], points: ProjectedPoints, size: tuple[int, int]) -> int:
    """Returns n such that drawing every nth face fills about `budget` pixels at most. It is 1 for any real surface."""
    some = faces[:: math.ceil(len(faces) / _FACES_TO_ESTIMATE)].T
    x, y = points.x[some], points.y[some]
    widths, heights = np.ptp(x.clip(0, size[0]), axis=0), np.ptp(y.clip(0, size[1]), axis=0)
    areas = np.abs((x[1] - x[0]) * (y[2] - y[0]) - (x[2] - x[0]) * (y[1] - y[0])) / 2
    costs = np.minimum(areas, widths * heights) + _COST_OF_A_ROW * heights * (widths > 0)
    return max(1, math.ceil(costs.mean() * len(faces) / budget))


def fill_faces(buffer: Integers, faces: NDArray[np.int32], points: ProjectedPoints) -> Pausable[None]:
    """A pixel belongs to a face if its centre does. Two faces that share an edge leave no gap."""
    height, width = buffer.shape
    for start in range(0, len(faces), AT_ONCE // 2):
        corners = np.ascontiguousarray(faces[start : start + AT_ONCE // 2].T, np.intp)
        x, y = points.x[corners], points.y[corners]
        first_rows, end_rows = _centres_within(y.min(0), y.max(0), height)
        first_columns, end_columns = _centres_within(x.min(0), x.max(0), width)
        kept = np.flatnonzero((end_rows > first_rows) & (end_columns > first_columns))
        from_the_top = np.take_along_axis(corners[:, kept], y[:, kept].argsort(0), 0)
        first_rows, row_counts = first_rows[kept], (end_rows - first_rows)[kept]
        yield
        for piece in pieces(2 * row_counts):
            counts = row_counts[piece]
            rows = np.repeat(first_rows[piece], counts) + counting_within(counts)
            sides = _sides(from_the_top[:, piece], counts, rows, points)
            yield from _fill_rows(buffer, np.repeat(start + kept[piece], counts), rows, sides, points)


def _centres_within(low: Floats, high: Floats, size: int) -> tuple[Integers, Integers]:
    """Returns the first pixel from `low`, and the first pixel from `high`, which no longer belongs to the range."""
    return np.ceil(low).clip(0, size).astype(np.int64), np.ceil(high).clip(0, size).astype(np.int64)


def _sides(corners: NDArray[np.intp], counts: Integers, rows: Integers, points: ProjectedPoints) -> list[Floats]:
    """Returns x and z where each row crosses the face's tallest edge, and then where it crosses the other edge."""
    top, middle, bottom = (np.repeat(corner, counts) for corner in corners)
    is_above = rows < points.y[middle]
    sides = []
    for upper, lower in ((top, bottom), (np.where(is_above, top, middle), np.where(is_above, middle, bottom))):
        y = points.y[upper]
        share = (rows - y) / (points.y[lower] - y)
        for values in (points.x, points.z):
            start = values[upper]
            sides.append(start + share * (values[lower] - start))
    return sides


def _fill_rows(
    buffer: Integers, numbers: Integers, rows: Integers, sides: list[Floats], points: ProjectedPoints
) -> Pausable[None]:
    x, z, other_x, other_z = sides
    width = buffer.shape[1]
    firsts, ends = _centres_within(np.minimum(x, other_x), np.maximum(x, other_x), width)
    kept = np.flatnonzero(ends > firsts)
    x, z, firsts, lengths = x[kept], z[kept], firsts[kept], (ends - firsts)[kept]
    rise, run = other_z[kept] - z, other_x[kept] - x
    first_values = points.levels(z + (firsts - x) / run * rise) << NUMBER_BITS | numbers[kept]
    slopes = rise / np.where(lengths > 1, run, np.inf)
    value_steps = (slopes * points.levels_per_pixel).astype(np.int64) << NUMBER_BITS
    first_places = rows[kept] * width + firsts
    for piece in pieces(lengths):
        counts = lengths[piece]
        offsets = counting_within(counts)
        values = np.repeat(first_values[piece], counts) + offsets * np.repeat(value_steps[piece], counts)
        np.maximum.at(buffer.ravel(), np.repeat(first_places[piece], counts) + offsets, values)
        yield


def shade_faces(
    buffer: Integers, mesh: Mesh, points: ProjectedPoints, colour: tuple[int, ...], edge_width: float
) -> Pausable[NDArray[np.uint32]]:
    """Faces are flat, and lit from both sides. `colour` is for a mesh that has none, and `edge_width` may be 0."""
    width = buffer.shape[1]
    pixels = np.zeros(buffer.shape, np.uint32)
    rows_at_once = math.ceil(AT_ONCE / width)
    for top in range(0, len(buffer), rows_at_once):
        strip = buffer[top : top + rows_at_once].ravel()
        if not len(places := np.flatnonzero(strip)):
            continue
        # A span is the pixels of one face that follow each other in a row. Most of the work is done once for each.
        numbers = strip[places] & NUMBER_MASK
        is_first = (np.diff(numbers, prepend=-1) != 0) | (np.diff(places, prepend=-2) != 1) | (places % width == 0)
        firsts = np.flatnonzero(is_first)
        lengths = np.diff(firsts, append=len(places))
        rows, columns = np.divmod(places[firsts], width)
        corners = np.ascontiguousarray(mesh.faces[numbers[firsts]].T, np.intp)
        with np.errstate(all="ignore"):  # A face may be so thin that its area rounds to 0.
            channels = _span_colours(mesh, points, corners, (columns, rows + top, lengths), colour, edge_width)
            pixels[top : top + rows_at_once].ravel()[places] = packed(channels)
        yield
    return pixels


def _span_colours(
    mesh: Mesh,
    points: ProjectedPoints,
    corners: NDArray[np.intp],
    spans: tuple[Integers, Integers, Integers],
    colour: tuple[int, ...],
    edge_width: float,
) -> NDArray[np.float32]:
    """`spans` has their first columns, their rows and their lengths. Returns a row for each channel."""
    columns, rows, lengths = spans
    x, y, z = points.x[corners] - columns, points.y[corners] - rows, points.z[corners]
    # Row n of these is the edge opposite corner n.
    following, preceding = [1, 2, 0], [2, 0, 1]
    dx, dy, dz = (values[preceding] - values[following] for values in (x, y, z))
    normal = np.array([dy[0] * dz[1] - dz[0] * dy[1], dz[0] * dx[1] - dx[0] * dz[1], dx[0] * dy[1] - dy[0] * dx[1]])
    doubled_area = normal[2]
    brightness = _brightness(normal) if mesh.material.is_lit else np.ones(len(rows))
    # How much each corner counts at the span's first pixel, and how that changes from one pixel to the next.
    weights, weight_steps = (x[following] * dy - y[following] * dx) / doubled_area, -dy / doubled_area
    offsets = counting_within(lengths).astype(np.float32)

    def along(first: Floats, step: Floats) -> NDArray[np.float32]:
        firsts, steps = (np.repeat(values.astype(np.float32), lengths, axis=-1) for values in (first, step))
        return firsts + steps * offsets

    if mesh.colours is None:
        channels = np.repeat(np.outer(colour, brightness).astype(np.float32), lengths, axis=1)
    else:
        lit = np.array([channel[corners] for channel in mesh.colours.T]) * brightness
        channels = along((lit * weights).sum(1), (lit * weight_steps).sum(1))
    if edge_width:
        heights = np.abs(doubled_area) / np.hypot(dx, dy)
        distances = along(weights * heights, weight_steps * heights).min(0)
        channels *= 1 - _EDGE_DARKNESS * (edge_width / 2 + 0.5 - distances).clip(0, 1)
    return channels


def _brightness(normal: Floats) -> Floats:
    facing = normal / np.copysign(np.sqrt((normal * normal).sum(0)), normal[2])
    brightness: Floats = _AMBIENT + _FROM_THE_LIGHT * np.maximum(_LIGHT @ facing, 0) + _FROM_THE_VIEWER * facing[2]
    return brightness
