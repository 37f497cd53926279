"""The manual's picture of the Meshes panel."""

import time
from pathlib import Path

import numpy as np

from tests.support.meshes import colours_of, knot, log_meshes, scan


def write_reconstructions(folder):
    """Three runs whose surfaces and point clouds become less noisy, each at its own rate."""
    rng = np.random.default_rng(0)
    vertices, faces = knot(200, 20)
    for run, noise in {"chamfer": 0.3, "chamfer+normals": 0.08, "sdf": 0.005}.items():
        calls = []
        for step in range(0, 5001, 1000):
            left = noise / (1 + step / 1000)
            points = scan(60_000, left)
            surface = vertices + rng.normal(0, left, vertices.shape)
            calls.append({"tag": "surface", "vertices": surface, "faces": faces, "global_step": step})
            calls.append({"tag": "cloud", "vertices": points, "colors": colours_of(points), "global_step": step})
        log_meshes(folder / run, *calls)
    return folder


def take_meshes(screen, scratch, images, workspace):
    box = screen.window_box()
    logs = write_reconstructions(Path(scratch, "reconstruction"))
    view = {"panels": {"meshes": {"charts": {"cloud": {"camera": {"centre": [0, 0, 0], "span": 4.2}}}}}}
    screen.drop(workspace(Path(scratch, "meshes.tbdesk"), logs, view, front="meshes"))
    time.sleep(5)
    screen.point(box[0] + 100, box[1] + 600)
    screen.screen().crop(box).save(images / "meshes.png", optimize=True)
    screen.do("key", "ctrl+w")
