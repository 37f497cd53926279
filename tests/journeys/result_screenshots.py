"""The manual's picture of the results table."""

from itertools import product
from pathlib import Path

import numpy as np

from tbdesk.writers import SummaryWriter


def write_benchmark(folder):
    """Made-up returns of three methods on five tasks, with five seeds each."""
    random = np.random.default_rng(1)
    scales = {"Ant": 4200, "HalfCheetah": 9000, "Hopper": 3100, "Swimmer": 90, "Walker2d": 4000}
    for algo, (env, scale) in product(("PPO", "SAC", "TD3"), scales.items()):
        level = scale * random.uniform(0.6, 1.1)
        for seed in range(5):
            final = level * random.normal(1, 0.08)
            with SummaryWriter(folder / algo / env / f"seed{seed}") as writer:
                writer.add_hparams({"algo": algo, "env": env, "seed": seed}, {}, name=".")
                for step in range(40):
                    writer.add_scalar("episode/return", final * (1 - 0.85**step), step * 25_000)
    return folder


def take_results(screen, scratch, images, workspace):
    left, top, right, bottom = screen.window_box()

    view = {"runs": {"grouping": {"pattern": "^([^/]+)/", "facets": {"keys": ["env"]}}}}
    benchmark = write_benchmark(Path(scratch, "benchmark"))
    screen.drop(workspace(Path(scratch, "benchmark.tbdesk"), benchmark, view, front="results"))
    screen.point(left + 150, bottom - 12)
    screen.wait_until_still().crop((left, top, right, top + 330)).save(images / "results.png", optimize=True)
    screen.do("key", "ctrl+w")
