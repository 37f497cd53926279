"""Shapes, and logs of them from the real writers."""

import numpy as np
from tensorboardX import SummaryWriter


def tube(centres, radius, around):
    """Returns the vertices and faces of a tube along a closed curve."""
    along = len(centres)
    forward = np.roll(centres, -1, 0) - np.roll(centres, 1, 0)
    side = np.cross(forward, [0, 0, 1])
    up = np.cross(side, forward)
    side, up = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True) for vectors in (side, up))
    angles = np.linspace(0, 2 * np.pi, around, endpoint=False)[:, None]
    offsets = np.cos(angles) * side[:, None] + np.sin(angles) * up[:, None]
    vertices = centres[:, None] + np.reshape(radius, (*np.shape(radius), 1)) * offsets
    a = np.arange(along * around).reshape(along, around)
    b, d = np.roll(a, -1, 0), np.roll(a, -1, 1)
    c = np.roll(b, -1, 1)
    return vertices.reshape(-1, 3).astype(np.float32), np.stack([a, b, c, a, c, d], -1).reshape(-1, 3).astype(np.int32)


def torus(along=24, around=12, radius=0.7):
    turn = np.linspace(0, 2 * np.pi, along, endpoint=False)
    return tube(np.column_stack([2 * np.cos(turn), 2 * np.sin(turn), 0 * turn]), radius, around)


def knot(along=240, around=24, ripple=0.0):
    turn = np.linspace(0, 2 * np.pi, along, endpoint=False)
    centres = [np.sin(turn) + 2 * np.sin(2 * turn), np.cos(turn) - 2 * np.cos(2 * turn), -np.sin(3 * turn)]
    waves = np.outer(np.sin(36 * turn), np.sin(np.linspace(0, 8 * np.pi, around, endpoint=False)))
    return tube(np.column_stack(centres), 0.5 + ripple * waves, around)


def scan(count, noise=0.002):
    """Returns points on a hilly ground with a ball above it, as a scanner would see them."""
    rng = np.random.default_rng(0)
    x, z = rng.uniform(-2, 2, (2, count - count // 5))
    ground = np.column_stack([x, 0.25 * np.sin(3 * x) * np.cos(2.5 * z) - 0.5, z])
    ball = rng.normal(size=(count // 5, 3))
    ball = 0.75 * ball / np.linalg.norm(ball, axis=1, keepdims=True) + [0, 0.55, 0]
    return (np.vstack([ground, ball]) + rng.normal(0, noise, (count, 3))).astype(np.float32)


def colours_of(vertices):
    return (70 + 185 * (vertices - vertices.min(0)) / np.ptp(vertices, axis=0)).astype(np.uint8)


def log_meshes(folder, *calls):
    """Each call is a dict of the arguments of `add_mesh`. Arrays without a batch get one."""
    with SummaryWriter(str(folder)) as writer:
        for call in calls:
            batched = {name: value[None] if np.ndim(value) == 2 else value for name, value in call.items()}
            writer.add_mesh(**{"tag": "m", "global_step": 0, **batched})
    return folder


def write_large(folder, count):
    """Writes a surface of `count` faces and a cloud of `count` points, unless the folder exists."""
    if not folder.exists():
        vertices, faces = knot(count // 400, 200, 0.06)
        for tag, points, rest in (("surface", vertices, {"faces": faces}), ("cloud", scan(count), {})):
            calls = [{"tag": tag, "vertices": points * (1 + step), "global_step": step} for step in range(3)]
            log_meshes(folder / tag, *({**call, **rest, "colors": colours_of(points)} for call in calls))
    return str(folder)
