"""A mesh of triangles, or a point cloud."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class MeshMaterial(NamedTuple):
    """What the logged configuration says about the look of a mesh."""

    colour: tuple[int, ...] | None = None
    """Red, green and blue, for a mesh without colours of its own."""
    point_size: float | None = None
    """In the units of the vertices, unless `is_size_in_pixels`."""
    is_size_in_pixels: bool = False
    shows_edges: bool = False
    is_lit: bool = True


class Mesh(NamedTuple):
    """Each array has three columns. All vertices are finite, and all faces point to vertices that exist."""

    vertices: NDArray[np.float32]
    faces: NDArray[np.int32]
    """A point cloud has none."""
    colours: NDArray[np.uint8] | None = None
    """One for each vertex."""
    material: MeshMaterial = MeshMaterial()

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in (self.vertices, self.faces, self.colours) if array is not None)
