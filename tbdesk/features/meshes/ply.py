"""Writes a mesh as binary PLY."""

from typing import BinaryIO

import numpy as np

from tbdesk.model.meshes import Mesh


def write_ply(mesh: Mesh, file: BinaryIO) -> None:
    header = ["ply", "format binary_little_endian 1.0", f"element vertex {len(mesh.vertices)}"]
    header += [f"property float {axis}" for axis in "xyz"]
    columns = [mesh.vertices.astype("<f4").view(np.uint8)]
    if mesh.colours is not None:
        header += [f"property uchar {channel}" for channel in ("red", "green", "blue")]
        columns.append(mesh.colours)
    if len(mesh.faces):
        header += [f"element face {len(mesh.faces)}", "property list uchar int vertex_indices"]
    file.write("\n".join([*header, "end_header\n"]).encode())
    file.write(np.hstack(columns).ravel().data)
    corner_counts = np.full((len(mesh.faces), 1), 3, np.uint8)
    file.write(np.hstack([corner_counts, mesh.faces.astype("<i4").view(np.uint8)]).ravel().data)
