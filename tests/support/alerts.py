"""Runs that go wrong in known ways."""

import math
import random

from tests.support import wire


def losses(changes=(), steps=range(400), tag="loss", since=wire.START):
    """A noisy, falling loss with one point a second from `since`. `changes` replaces the values at some steps."""
    rng, changes = random.Random(0), dict(changes)
    values = (changes.get(step, 1 + math.exp(-step / 100) + rng.gauss(0, 0.02)) for step in steps)
    return b"".join(
        wire.scalar(step, value, tag, since + step - steps[0]) for step, value in zip(steps, values, strict=True)
    )


def nan_from(step, end=400):
    return dict.fromkeys(range(step, end), math.nan)


def write_troubled(folder):
    wire.write(folder / "healthy", losses())
    wire.write(folder / "spiked", losses({200: 9, 201: 7, 202: 4}))
    wire.write(folder / "diverged", losses(nan_from(300), tag="accuracy") + losses(nan_from(300)))
    return folder
