import random

from tests.support import wire

STEPS, SPIKE_AT, SPIKE = 100_000, 70_001, 50.0


def write_spiky(folder):
    rng = random.Random(0)
    values = (SPIKE if step == SPIKE_AT else rng.uniform(1, 2) for step in range(STEPS))
    return wire.write(folder, b"".join(wire.scalar(step, value) for step, value in enumerate(values)))
