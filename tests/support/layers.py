"""A training whose gradient norms blow up, starting in one layer."""

import numpy as np

from tbdesk.writers import SummaryWriter


def write_blow_up(folder, layers=12, steps=300, first=7, at=200):
    """The other layers follow, two steps later for each layer of distance. From `at` + 60 on, all are NaN."""
    random = np.random.default_rng(0)
    with SummaryWriter(folder) as writer:
        for step in range(steps):
            is_lost = step >= at + 60
            writer.add_scalar("loss", np.nan if is_lost else 1 + 3 * np.exp(-step / 80), step)
            for layer in range(layers):
                since = step - at - 2 * abs(layer - first)
                norm = 10.0 ** (layer % 4 - 2) * random.lognormal(0, 0.05) * (4 * 1.07**since if since >= 0 else 1)
                writer.add_scalar(f"grad_norm/layer{layer}", np.nan if is_lost else norm, step)
    return folder
