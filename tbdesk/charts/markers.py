"""Outlines for matplotlib's marker letters, of radius 1 and with y downwards."""

import math

Outline = tuple[tuple[float, float], ...]


def _polygon(corners: int, turn: float = 0, radii: tuple[float, ...] = (1,), x_factor: float = 1) -> Outline:
    angles = [math.tau * (index / corners + turn) for index in range(corners)]
    scales = [radii[index % len(radii)] for index in range(corners)]
    return tuple(
        (x_factor * r * math.sin(angle), -r * math.cos(angle)) for angle, r in zip(angles, scales, strict=True)
    )


def _spokes(count: int, turn: float, thickness: float) -> Outline:
    """Returns a cross with `count` arms. `turn` is a fraction of a full rotation."""
    corners = []
    for x, y in _polygon(count, turn):
        offset = -y * thickness, x * thickness
        root = thickness / math.tan(math.pi / count)
        corners += [
            (x - offset[0], y - offset[1]),
            (x + offset[0], y + offset[1]),
            (x * root + offset[0], y * root + offset[1]),
        ]
    return tuple(corners)


OUTLINES: dict[str, Outline] = {
    "o": _polygon(16),
    ".": _polygon(12, radii=(0.5,)),
    ",": _polygon(4, 1 / 8, (0.35,)),
    **{letter: _polygon(3, index / 4, (1.3,)) for index, letter in enumerate("^>v<")},
    **{letter: _spokes(3, index / 4, 0.2) for index, letter in enumerate("2413")},
    "s": _polygon(4, 1 / 8, (1.3,)),
    "D": _polygon(4, radii=(1.3,)),
    "d": _polygon(4, radii=(1.3,), x_factor=0.6),
    "p": _polygon(5, radii=(1.1,)),
    "h": _polygon(6, radii=(1.1,)),
    "H": _polygon(6, 1 / 12, (1.1,)),
    "8": _polygon(8, 1 / 16),
    "*": _polygon(10, radii=(1.4, 0.55)),
    "+": _spokes(4, 0, 0.2),
    "P": _spokes(4, 0, 0.4),
    "x": _spokes(4, 1 / 8, 0.2),
    "X": _spokes(4, 1 / 8, 0.4),
    "|": _spokes(2, 0, 0.2),
    "_": _spokes(2, 1 / 4, 0.2),
}
