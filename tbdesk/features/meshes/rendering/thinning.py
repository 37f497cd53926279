"""Makes a small mesh that looks like a large one. Do not call this on the GUI thread."""

import math

import numpy as np
from numpy.typing import NDArray

from tbdesk.model.meshes import Mesh

MAX_FACES = 20_000
MAX_POINTS = 100_000
_MAX_CELLS = 128


def thinned(mesh: Mesh) -> Mesh:
    """Returns the mesh itself if it is small enough."""
    if not len(mesh.faces):
        if len(mesh.vertices) <= MAX_POINTS:
            return mesh
        return _with_vertices(mesh, _random_part(len(mesh.vertices), MAX_POINTS))
    if len(mesh.faces) <= MAX_FACES and len(mesh.vertices) <= 3 * MAX_FACES:
        return mesh
    small, cells = mesh, _MAX_CELLS
    for _ in range(3):
        if len(small.faces) <= MAX_FACES or not len((merged := _merged(small, cells)).faces):
            break
        small = merged
        cells = max(8, math.floor(0.95 * cells * math.sqrt(MAX_FACES / len(small.faces))))
    # Only faces that form no surface are still too many.
    faces = small.faces[_random_part(len(small.faces), MAX_FACES)]
    used, corners = np.unique(faces, return_inverse=True)
    return _with_vertices(small, used)._replace(faces=corners.reshape(-1, 3).astype(np.int32))


def _random_part(total: int, count: int) -> NDArray[np.int64]:
    """Every nth item would show stripes in a scan."""
    return np.sort(np.random.default_rng(0).choice(total, min(count, total), replace=False, shuffle=False))


def _with_vertices(mesh: Mesh, kept: NDArray[np.integer]) -> Mesh:
    return mesh._replace(vertices=mesh.vertices[kept], colours=None if mesh.colours is None else mesh.colours[kept])


def _merged(mesh: Mesh, cells: int) -> Mesh:
    """Merges the vertices in each cell of a grid that is `cells` wide. Unlike dropping faces, this leaves no holes."""
    columns = [column.astype(float) for column in mesh.vertices.T]
    side = max(np.ptp(column) for column in columns) / (cells - 0.01) or 1
    cell = sum(((column - column.min()) / side).astype(np.intp) * cells**n for n, column in enumerate(columns))
    counts = np.bincount(cell)
    new_index = (np.cumsum(counts > 0) - 1)[cell]
    counts = counts[counts > 0]

    def means(values: NDArray[np.generic]) -> NDArray[np.float64]:
        return np.column_stack([np.bincount(new_index, column) / counts for column in values.T])

    a, b, c = (new_index[corner] for corner in mesh.faces.T)
    kept = (a != b) & (b != c) & (a != c)
    faces = np.column_stack([a[kept], b[kept], c[kept]]).astype(np.int32)
    colours = None if mesh.colours is None else means(mesh.colours).astype(np.uint8)
    return Mesh(means(mesh.vertices).astype(np.float32), faces, colours, mesh.material)
