"""A real search over AdamW's settings, on the same task as the other trainings."""

from itertools import product
from pathlib import Path

import numpy as np

from tbdesk.demo.network import STEPS, Network, Optimizer, held_out_spirals, initial_weights, spirals
from tbdesk.demo.run_log import open_run, wall_time
from tbdesk.demo.training import Recipe

_BATCH = 16
_EVALUATE_EVERY = 50
_LEARNING_RATES = (0.0002, 0.0005, 0.001, 0.003, 0.01, 0.03)
_WEIGHT_DECAYS = (0.001, 0.03, 0.3, 1.0)
_WARMUPS = (10, 50, 200)


def write_sweep(folder: Path) -> None:
    random = np.random.default_rng(0)
    recipes = [
        Recipe("adamw", lr, seed=0, weight_decay=weight_decay, warmup=int(random.choice(_WARMUPS)))
        for lr, weight_decay in product(_LEARNING_RATES, _WEIGHT_DECAYS)
    ]
    results = _train_together(recipes, random)
    for number, recipe in enumerate(recipes):
        with open_run(folder / f"trial{number + 1}") as writer:
            writer.add_hparams(recipe._asdict(), {}, name=".")
            # The curves have tags of their own, so that their many lines do not hide those of the other runs.
            for step, (losses, accuracies) in results.items():
                writer.add_scalar("sweep/loss", losses[number], step, wall_time(step))
                writer.add_scalar("sweep/accuracy", accuracies[number], step, wall_time(step))
            writer.add_scalar("eval/loss", losses[number], step, wall_time(step))
            writer.add_scalar("eval/accuracy", accuracies[number], step, wall_time(step))


def _train_together(recipes: list[Recipe], random: np.random.Generator) -> dict[int, tuple[list[float], list[float]]]:
    """Returns the held-out loss and accuracy of each recipe, by step."""
    inputs, labels = spirals(random, STEPS * _BATCH)
    held_out = held_out_spirals()
    network = Network(np.tile(initial_weights(random), (len(recipes), 1)))
    settings = np.array([(recipe.lr, recipe.weight_decay, recipe.warmup) for recipe in recipes])
    optimizer = Optimizer(network, "adamw", *np.hsplit(settings, 3))
    results = {}
    for step in range(STEPS):
        batch = slice(step * _BATCH, (step + 1) * _BATCH)
        network.backpropagate(inputs[batch], labels[batch])
        optimizer.update(step)
        if step % _EVALUATE_EVERY == 0:
            losses, accuracies = network.evaluate(*held_out)
            results[step] = losses.tolist(), accuracies.tolist()
    return results
