"""Sweeps whose result is a known function of their hyperparameters."""

import math

import numpy as np

from tbdesk.features.sweeps.model import Dimension, Sweep, Trial
from tbdesk.runs.table import HPARAM


def sweep_from(hparams, results, failed=()):
    trials = [Trial(f"run{row}", f"run{row}", f"run{row}", True, "", row in failed) for row in range(len(results))]
    offered = [Dimension(HPARAM + name, name, np.array(values, object).tolist()) for name, values in hparams.items()]
    result = Dimension("last(score)", "last(score)", np.array(results, object).tolist())
    return Sweep(trials, [*offered, result], offered, offered[0], result)


def random_search(seed, runs=60):
    """Returns a generator for the noise, and hyperparameters of every kind."""
    random = np.random.default_rng(seed)
    return random, {
        "lr": 10 ** random.uniform(-5, -1, runs),
        "dropout": random.uniform(0, 0.5, runs),
        "unused": random.uniform(0, 1, runs),
        "batch": random.choice([16.0, 64.0, 256.0], runs),
        "optimizer": random.choice(["adam", "lion", "sgd"], runs),
        "seed": random.integers(0, 10**6, runs).astype(float),
    }


def _with_noise(random, hparams, signal, noise=0.25):
    return hparams, signal + random.normal(0, noise * np.nanstd(signal), len(signal))


def optimum(seed, runs=60):
    random, hparams = random_search(seed, runs)
    return _with_noise(random, hparams, -((np.log10(hparams["lr"]) + 3) ** 2))


def slope(seed, runs=60):
    random, hparams = random_search(seed, runs)
    return _with_noise(random, hparams, -hparams["dropout"])


def category(seed, runs=60):
    random, hparams = random_search(seed, runs)
    gains = {"adam": 0.4, "lion": 1, "sgd": 0}
    return _with_noise(random, hparams, np.array([gains[name] for name in hparams["optimizer"]]))


def weak_switch(seed, runs=60):
    """A key with two values, in much noise. Keys with many values can fit that noise."""
    random, hparams = random_search(seed, runs)
    hparams["augment"] = random.random(runs) < 0.5
    return _with_noise(random, hparams, hparams["augment"].astype(float), noise=1)


def missing(seed, runs=60):
    random, hparams = random_search(seed, runs)
    is_set = random.random(runs) < 0.6
    hparams["clip"] = np.where(is_set, random.uniform(0.1, 5, runs), None)
    return _with_noise(random, hparams, np.where(is_set, 1.0, 0.0))


def correlated(seed, runs=60):
    """`follower` is close to `dropout`, but has no effect of its own."""
    random, hparams = random_search(seed, runs)
    hparams["follower"] = hparams["dropout"] + random.normal(0, 0.07, runs)
    return _with_noise(random, hparams, hparams["dropout"])


def exploding(seed, runs=60):
    """Two runs have an absurd result by chance."""
    hparams, results = slope(seed, runs)
    results[:2] = -1e6, -1e12
    return hparams, results


def diverging(seed, runs=60):
    random, hparams = random_search(seed, runs)
    return hparams, np.where(hparams["lr"] > 0.01, math.nan, random.normal(0, 1, runs))


def repeated(seed, runs=60):
    """Each configuration has three seeds, so even an irrelevant number tells which configuration a run has."""
    random, hparams = random_search(seed, runs // 3)
    hparams = {name: values.repeat(3) for name, values in hparams.items()} | {"seed": np.arange(runs) % 3.0}
    return _with_noise(random, hparams, -((np.log10(hparams["lr"]) + 3) ** 2))


def pure_noise(seed, runs=60):
    random, hparams = random_search(seed, runs)
    return hparams, random.normal(0, 1, runs)


PLANTED = {
    optimum: "lr",
    slope: "dropout",
    category: "optimizer",
    weak_switch: "augment",
    missing: "clip",
    correlated: "dropout",
    exploding: "dropout",
    diverging: "lr",
    repeated: "lr",
}
