"""A mesh as an array of pixels. Any thread may call this."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.charts.camera import SceneProjection
from tbdesk.features.meshes.rendering.depth import AT_ONCE, Pixels, projected
from tbdesk.features.meshes.rendering.faces import fill_faces, shade_faces, stride_within
from tbdesk.features.meshes.rendering.points import fill_points, shade_points
from tbdesk.model.meshes import Mesh
from tbdesk.model.pausing import Pausable

_POINT_DIAMETERS = 1.5, 7
_MAX_LOGGED_DIAMETER = 40


class RenderQuality(NamedTuple):
    max_pixels: int
    """A larger picture is drawn at a lower resolution."""
    max_filled_pixels: int
    """Faces that overlap so much that they would fill more pixels than this are thinned."""
    smooths_edges: bool


DRAFT = RenderQuality(300_000, 3_000_000, False)
FINAL = RenderQuality(12_000_000, 400_000_000, True)


class MeshLook(NamedTuple):
    colour: tuple[int, ...]
    """For a mesh that has no colours, and none in its material."""
    shows_edges: bool = False


class MeshPicture(NamedTuple):
    pixels: Pixels
    """They cover the box of the projection."""
    drawn: int
    """The number of faces or points."""


def render(
    mesh: Mesh, projection: SceneProjection, look: MeshLook, density: float, quality: RenderQuality
) -> Pausable[MeshPicture]:
    """`density` is the number of the device's pixels in one of the projection's."""
    box = projection.box
    width, height = max(box.right - box.left, 1), max(box.bottom - box.top, 1)
    density = min(density, math.sqrt(quality.max_pixels / (width * height)))
    samples = 2 if quality.smooths_edges and 4 * width * height * density**2 <= quality.max_pixels else 1
    size = math.ceil(width * density) * samples, math.ceil(height * density) * samples
    density *= samples
    points = yield from projected(mesh.vertices, projection, density)
    colour = mesh.material.colour or look.colour
    if len(mesh.faces):
        mesh = mesh._replace(faces=mesh.faces[:: stride_within(quality.max_filled_pixels, mesh.faces, points, size)])
        buffer = np.zeros(size[::-1], np.int64)
        yield from fill_faces(buffer, mesh.faces, points)
        edge_width = 0.9 * density if look.shows_edges or mesh.material.shows_edges else 0
        pixels = yield from shade_faces(buffer, mesh, points, colour, edge_width)
    else:
        radius = _point_diameter(mesh, projection.scale) * density / 2
        buffer = yield from fill_points(size, points, radius)
        pixels = yield from shade_points(buffer, mesh, points, colour, max(1, round(density)))
    if samples == 2:
        pixels = yield from _halved(pixels)
    return MeshPicture(pixels.view(np.uint8).reshape(*pixels.shape, 4), len(mesh.faces) or len(mesh.vertices))


def _point_diameter(mesh: Mesh, scale: float) -> float:
    """Without a logged size, the points of a surface just about touch."""
    material, (smallest, largest) = mesh.material, _POINT_DIAMETERS
    if material.point_size is None:
        if len(mesh.vertices) < 2:
            return largest
        some = mesh.vertices[:: math.ceil(len(mesh.vertices) / 2000)].astype(float)
        spacing = 6 * math.sqrt(some.var(0).sum() / len(mesh.vertices))
        return min(max(spacing * scale, smallest), largest)
    logged = material.point_size if material.is_size_in_pixels else material.point_size * scale
    return min(max(logged, smallest), _MAX_LOGGED_DIAMETER)


def _halved(pixels: NDArray[np.uint32]) -> Pausable[NDArray[np.uint32]]:
    """Returns the mean of each two by two pixels."""
    height, width = pixels.shape
    halved = np.empty((height // 2, width // 2), np.uint32)
    rows_at_once = math.ceil(AT_ONCE / width)
    for top in range(0, len(halved), rows_at_once):
        strip = pixels[2 * top : 2 * (top + rows_at_once)]
        four = [np.ascontiguousarray(strip[row::2, column::2]).view(np.uint8) for row in (0, 1) for column in (0, 1)]
        total = four[0].astype(np.uint16) + four[1] + four[2] + four[3]
        halved[top : top + rows_at_once] = (total >> 2).astype(np.uint8).view(np.uint32)
        yield
    return halved


def render_whole(
    mesh: Mesh, projection: SceneProjection, look: MeshLook, density: float
) -> Pausable[tuple[MeshPicture, str]]:
    """Returns the final picture, and a message if it lacks a part of the mesh."""
    picture = yield from render(mesh, projection, look, density, FINAL)
    if picture.drawn < len(mesh.faces):
        return picture, f"The faces overlap too much to draw them all; {picture.drawn:,} are drawn."
    return picture, ""
