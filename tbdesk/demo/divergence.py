"""Made-up numbers of a deeper network, whose gradients blow up in one layer and then in its neighbours."""

import math
from pathlib import Path

import numpy as np

from tbdesk.demo.run_log import open_run, wall_time

_LAYERS = 9
_FIRST_LAYER = 6
_FIRST_STEP = 560
_NAN_STEP = 760
_DELAY = 20
"""The steps that the growth takes to reach the next layer."""
_LOG_EVERY = 4


def write_divergence(folder: Path) -> None:
    random = np.random.default_rng(0)
    with open_run(folder) as writer:
        for step in range(0, _NAN_STEP + 20, _LOG_EVERY):
            rise = 0.8 * (max(0, step - _FIRST_STEP) / (_NAN_STEP - _FIRST_STEP)) ** 4
            values = {"train/loss": (0.22 + 0.9 * math.exp(-step / 170) + rise) * random.lognormal(0, 0.04)}
            for layer in range(1, _LAYERS + 1):
                since = step - _FIRST_STEP - _DELAY * abs(layer - _FIRST_LAYER)
                growth = 3 * 1.03**since if since >= 0 else 1
                usual = 0.2 / layer * (1 + math.exp(-step / 100))
                values[f"grad_norm/layer{layer}"] = usual * growth * random.lognormal(0, 0.06)
            for tag, value in values.items():
                writer.add_scalar(tag, value if step < _NAN_STEP else math.nan, step, wall_time(step))
