"""A sweep as in a paper on reinforcement learning: algorithms × environments × seeds."""

import json

import numpy as np

from tests.support import wire

ALGORITHMS = {"ppo": 0.7, "sac": 1.0, "td3": 0.88}
ENVIRONMENTS = {
    "Ant": 5000,
    "HalfCheetah": 11000,
    "Hopper": 3400,
    "Humanoid": 6000,
    "Pendulum": 1000,
    "Reacher": 40,
    "Swimmer": 120,
    "Walker2d": 4500,
}


def write_run(folder, points, **hparams):
    """`points` maps each tag to its steps and values."""
    records = (wire.scalar(int(step), float(value), tag) for tag, line in points.items() for step, value in line)
    wire.write(folder, b"".join(records))
    if hparams:
        (folder / "params.json").write_text(json.dumps(hparams))


def write_rl_sweep(folder, environments=8, seeds=5, points=100):
    """The runs are named `ALGORITHM/ENVIRONMENT/seedN`. Each ends up to two points before step one million."""
    rng = np.random.default_rng(0)
    for algo, quality in ALGORITHMS.items():
        for env, best in list(ENVIRONMENTS.items())[:environments]:
            level, rate = quality * rng.uniform(0.8, 1.15), rng.uniform(2, 7)
            for seed in range(seeds):
                steps = np.linspace(0, 1e6, points + 1)[: points + 1 - seed % 3]
                progress = 1 - np.exp(-rate * steps / 1e6)
                returns = best * (level * rng.normal(1, 0.09) * progress + rng.normal(0, 0.03, len(steps)))
                lines = {"episode/return": returns, "train/loss": 1.05 - progress}
                logged = {tag: zip(steps, values, strict=True) for tag, values in lines.items()}
                write_run(folder / algo / env / f"seed{seed}", logged, algo=algo, env=env, seed=seed)
    return folder
