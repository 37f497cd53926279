"""Outlines for matplotlib's marker letters, of radius 1 and with y downwards."""

import math

Outline = tuple[tuple[float, float], ...]


def _ring(corners: int, turn: float = 0, radii: tuple[float, ...] = (1,), squeeze: float = 1) -> Outline:
    angles = [math.tau * (index / corners + turn) for index in range(corners)]
    scales = [radii[index % len(radii)] for index in range(corners)]
    return tuple((squeeze * r * math.sin(angle), -r * math.cos(angle)) for angle, r in zip(angles, scales, strict=True))


def _spokes(count: int, turn: float, thickness: float) -> Outline:
    corners = []
    for x, y in _ring(count, turn):
        across = -y * thickness, x * thickness
        root = thickness / math.tan(math.pi / count)
        corners += [
            (x - across[0], y - across[1]),
            (x + across[0], y + across[1]),
            (x * root + across[0], y * root + across[1]),
        ]
    return tuple(corners)


OUTLINES: dict[str, Outline] = {
    "o": _ring(16),
    ".": _ring(12, radii=(0.5,)),
    ",": _ring(4, 1 / 8, (0.35,)),
    **{letter: _ring(3, index / 4, (1.3,)) for index, letter in enumerate("^>v<")},
    **{letter: _spokes(3, index / 4, 0.2) for index, letter in enumerate("2413")},
    "s": _ring(4, 1 / 8, (1.3,)),
    "D": _ring(4, radii=(1.3,)),
    "d": _ring(4, radii=(1.3,), squeeze=0.6),
    "p": _ring(5, radii=(1.1,)),
    "h": _ring(6, radii=(1.1,)),
    "H": _ring(6, 1 / 12, (1.1,)),
    "8": _ring(8, 1 / 16),
    "*": _ring(10, radii=(1.4, 0.55)),
    "+": _spokes(4, 0, 0.2),
    "P": _spokes(4, 0, 0.4),
    "x": _spokes(4, 1 / 8, 0.2),
    "X": _spokes(4, 1 / 8, 0.4),
    "|": _spokes(2, 0, 0.2),
    "_": _spokes(2, 1 / 4, 0.2),
}
