"""The manual's pictures of the results table and of which hyperparameter mattered."""

import time
from itertools import product
from pathlib import Path

import numpy as np

from tbdesk.writers import SummaryWriter


def write_random_search(folder, runs=80):
    """Gradient descent on a noisy bowl. It diverges if the rate is too high, and `log_every` changes nothing."""
    random, curvature = np.random.default_rng(0), np.linspace(0.1, 2, 20)
    for number in range(runs):
        lr, batch = 10 ** random.uniform(-2.7, 0.4), int(random.choice([16, 64, 256]))
        schedule, log_every = str(random.choice(["constant", "cosine", "linear"])), int(random.choice([10, 20, 50]))
        hparams = {"lr": lr, "batch": batch, "schedule": schedule, "log_every": log_every, "seed": number % 3}
        progress = np.linspace(0, 1, 301)
        factors = {"constant": progress * 0 + 1, "cosine": np.cos(progress * np.pi / 2), "linear": 1 - progress}
        weights = np.ones(20)
        with SummaryWriter(folder / f"trial{number}") as writer:
            writer.add_hparams(hparams, {}, name=".")
            for step, factor in enumerate(factors[schedule]):
                weights = weights - lr * factor * (curvature * weights + random.normal(0, 6 / batch**0.5, 20))
                if np.abs(weights).max() > 1e6:
                    weights = weights * np.nan
                if step % log_every == 0:
                    writer.add_scalar("val/accuracy", 0.1 + 0.85 / (1 + curvature @ weights**2), step)
    return folder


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

    def take(name, path, height):
        screen.drop(path)
        screen.point(left + 150, bottom - 12)
        time.sleep(4)
        screen.screen().crop((left, top, right, top + height)).save(images / name, optimize=True)
        screen.do("key", "ctrl+w")

    search = write_random_search(Path(scratch, "random-search"))
    take("importance.png", workspace(Path(scratch, "search.tbdesk"), search, {}, front="hyperparameters"), bottom - top)
    view = {"runs": {"grouping": {"pattern": "^([^/]+)/", "facets": {"keys": ["env"]}}}}
    benchmark = write_benchmark(Path(scratch, "benchmark"))
    take("results.png", workspace(Path(scratch, "benchmark.tbdesk"), benchmark, view, front="results"), 330)
