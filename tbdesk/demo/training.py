"""Really trains the network with three optimizers, and logs scalars, histograms, images, text and an embedding."""

import math
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tbdesk.demo.embedding import write_embedding
from tbdesk.demo.network import (
    CLASSES,
    STEPS,
    Array,
    Labels,
    Network,
    Optimizer,
    held_out_spirals,
    initial_weights,
    loss_and_accuracy,
    spirals,
)
from tbdesk.demo.run_log import open_run, wall_time
from tbdesk.writers import SummaryWriter

_BATCH = 192
_EVALUATE_EVERY = 10
_LOG_MEDIA_EVERY = 50
_EMBEDDED_STEPS = (0, 50, 100, 150, 200, 300, 400, 600, 900, 1200)
_COLOURS = np.array([(0, 114, 178), (230, 159, 0), (0, 158, 115)], np.uint8)


class Recipe(NamedTuple):
    optimizer: str
    lr: float
    seed: int
    precision: str = "float32"
    weight_decay: float = 0.01
    warmup: int = 50


_RECIPES = {
    **{f"adamw/seed{seed}": Recipe("adamw", 0.006, seed) for seed in range(2)},
    **{f"lion/seed{seed}": Recipe("lion", 0.001, seed, weight_decay=0.03) for seed in range(2)},
    "sgd/seed0": Recipe("sgd", 0.008, 0),
    # As this network grows confident, its half-precision softmax overflows, which gives the user a real NaN to find.
    "sgd/fp16": Recipe("sgd", 0.03, 1, "float16"),
}
_EMBEDDED_RUN = "adamw/seed0"


def write_trainings(folder: Path) -> None:
    for name, recipe in _RECIPES.items():
        with open_run(folder / name) as writer, np.errstate(all="ignore"):
            logits = _train(recipe, writer)
        if name == _EMBEDDED_RUN:
            points, labels = held_out_spirals()
            radii = [f"{radius:.2f}" for radius in np.hypot(points[:, 0], points[:, 1])]
            columns = {"spiral": ["ABC"[label] for label in labels], "radius": radii}
            write_embedding(folder / name, "logits", logits, columns)


def _train(recipe: Recipe, writer: SummaryWriter) -> dict[int, Array]:
    """Returns the logits of the held-out points, at some of the steps."""
    random = np.random.default_rng(recipe.seed)
    inputs, labels = spirals(random, STEPS * _BATCH)
    held_out = held_out_spirals()
    network = Network(initial_weights(random), recipe.precision)
    optimizer = Optimizer(network, recipe.optimizer, recipe.lr, recipe.weight_decay, recipe.warmup)
    writer.add_hparams(recipe._asdict(), {}, name=".")
    logits = {}
    start = time.perf_counter()
    for step in range(STEPS):
        batch = slice(step * _BATCH, (step + 1) * _BATCH)
        loss, accuracy = loss_and_accuracy(network.backpropagate(inputs[batch], labels[batch]), labels[batch])
        optimizer.update(step)
        values = {"train/loss": loss, "train/accuracy": accuracy, "train/grad_norm": np.linalg.norm(network.gradient)}
        if step % _EVALUATE_EVERY == 0:
            values["eval/loss"], values["eval/accuracy"] = network.evaluate(*held_out)
            values["eval/weight_norm"] = np.linalg.norm(network.weights)
            values["optimizer/lr"] = optimizer.lr_at(step)
            if step:
                values["optimizer/samples_per_second"] = step * _BATCH / (time.perf_counter() - start)
        for tag, value in values.items():
            writer.add_scalar(tag, float(value), step, wall_time(step))
        if step % _LOG_MEDIA_EVERY == 0 or not math.isfinite(loss):
            _log_media(writer, network, held_out, step)
        if not math.isfinite(loss):
            break
        if step in _EMBEDDED_STEPS:
            logits[step] = network.logits(held_out[0])
    return logits


def _log_media(writer: SummaryWriter, network: Network, held_out: tuple[Array, Labels], step: int) -> None:
    moment = wall_time(step)
    for number, layer in enumerate(network.layers, 1):
        writer.add_histogram(f"weights/layer{number}", layer, step, bins=30, walltime=moment)
    y, x = np.mgrid[2:-2:64j, -2:2:64j].reshape(2, -1)
    plane = np.stack([x, y, np.ones(len(y))], 1).astype(np.float32)
    regions = _COLOURS[network.classes(plane)].reshape(64, 64, 3)
    writer.add_image("decision_regions", regions, step, moment, dataformats="HWC")
    predictions, labels = network.classes(held_out[0]), held_out[1]
    counts = np.bincount(labels * CLASSES + predictions, minlength=CLASSES**2).reshape(CLASSES, CLASSES)
    rows = [f"| {name} | {' | '.join(map(str, row))} |" for name, row in zip("ABC", counts, strict=True)]
    table = "\n".join(["| True spiral | Predicted A | B | C |", "|---|---|---|---|", *rows])
    summary = f"**{np.trace(counts)}** of {len(labels)} held-out points are classified correctly."
    writer.add_text("confusion", f"{summary}\n\n{table}", step, moment)
