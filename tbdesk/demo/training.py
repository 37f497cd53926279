"""A small network learns to tell three noisy spirals apart."""

import math
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.demo.embedding import write_embedding
from tbdesk.writers import SummaryWriter

Array = NDArray[np.float32]

STEPS = 1201
_BATCH = 192
_HIDDEN = 24
_CLASSES = 3
_WEIGHT_DECAY = 0.01
_EVALUATE_EVERY = 10
_LOG_MEDIA_EVERY = 50
_EMBEDDED_STEPS = (0, 50, 100, 150, 200, 300, 400, 600, 900, 1200)
_COLOURS = np.array([(0, 114, 178), (230, 159, 0), (0, 158, 115)], np.uint8)
_SHAPES = ((3, _HIDDEN), (_HIDDEN, _HIDDEN), (_HIDDEN, _CLASSES))


class Recipe(NamedTuple):
    name: str
    optimizer: str
    lr: float
    seed: int
    precision: str = "float32"


RECIPES = (
    *(Recipe(f"adamw/seed{seed}", "adamw", 0.006, seed) for seed in range(2)),
    *(Recipe(f"lion/seed{seed}", "lion", 0.001, seed) for seed in range(2)),
    Recipe("sgd/seed0", "sgd", 0.008, 0),
    # As this network grows confident, its half-precision softmax overflows, which gives the user a real NaN to find.
    Recipe("sgd/fp16", "sgd", 0.03, 1, "float16"),
)


def _spirals(random: np.random.Generator, count: int) -> tuple[Array, NDArray[np.int64]]:
    labels, radius = random.integers(0, _CLASSES, count), random.uniform(0.1, 2, count)
    angle = 2 * np.pi * labels / _CLASSES + 3 * radius + random.normal(0, 0.4, count)
    return np.stack([radius * np.cos(angle), radius * np.sin(angle), np.ones(count)], 1).astype(np.float32), labels


def _layers(flat: Array) -> list[Array]:
    ends = np.cumsum([rows * columns for rows, columns in _SHAPES])
    return [part.reshape(shape) for part, shape in zip(np.split(flat, ends[:-1]), _SHAPES, strict=True)]


class _Network:
    def __init__(self, random: np.random.Generator, precision: str) -> None:
        self._precision = precision
        initial = [random.normal(0, math.sqrt(1 / rows), rows * columns) for rows, columns in _SHAPES]
        self.weights = np.concatenate(initial).astype(np.float32)
        self.gradient = np.zeros_like(self.weights)
        self.layers, self._gradients = _layers(self.weights), _layers(self.gradient)

    def last_hidden_layer(self, inputs: Array) -> Array:
        for layer in self.layers[:-1]:
            inputs = np.maximum(inputs @ layer, 0)
        return inputs

    def classes(self, inputs: Array) -> NDArray[np.intp]:
        with np.errstate(all="ignore"):
            return np.asarray((self.last_hidden_layer(inputs) @ self.layers[-1]).argmax(axis=1))

    def evaluate(self, inputs: Array, labels: NDArray[np.int64]) -> tuple[float, float]:
        """Returns the loss and the accuracy. Stores the loss's gradient in `gradient`."""
        activations = [inputs]
        for layer in self.layers[:-1]:
            activations.append(np.maximum(activations[-1] @ layer, 0))
        odds = np.exp(activations[-1] @ self.layers[-1]).astype(self._precision).astype(np.float32)
        error = odds / odds.sum(axis=1, keepdims=True)
        rows = np.arange(len(labels))
        loss = -np.log(error[rows, labels] + 1e-7).mean()
        accuracy = (error.argmax(axis=1) == labels).mean()
        error[rows, labels] -= 1
        error /= len(labels)
        for activation, layer, gradient in reversed(list(zip(activations, self.layers, self._gradients, strict=True))):
            gradient[:] = activation.T @ error
            error = (error @ layer.T) * (activation > 0)
        return float(loss), float(accuracy)


def train(recipe: Recipe, writer: SummaryWriter, folder: Path) -> None:
    random = np.random.default_rng(recipe.seed)
    inputs, labels = _spirals(random, STEPS * _BATCH)
    held_out = _spirals(np.random.default_rng(99), 600)
    network = _Network(random, recipe.precision)
    gradient = network.gradient
    momentum, variance = np.zeros_like(gradient), np.zeros_like(gradient)
    update: NDArray[Any]
    writer.add_hparams({key: value for key, value in recipe._asdict().items() if key != "name"}, {}, name=".")
    hidden_layers = {}
    start = time.perf_counter()
    for step in range(STEPS):
        with np.errstate(all="ignore"):
            batch = slice(step * _BATCH, (step + 1) * _BATCH)
            loss, accuracy = network.evaluate(inputs[batch], labels[batch])
            lr = recipe.lr * min((step + 1) / 50, (1 + math.cos(math.pi * step / STEPS)) / 2)
            momentum = 0.9 * momentum + 0.1 * gradient
            if recipe.optimizer == "adamw":
                variance = 0.99 * variance + 0.01 * gradient**2
                update = momentum / (np.sqrt(variance / (1 - 0.99 ** (step + 1))) + 1e-8)
            elif recipe.optimizer == "lion":
                update = np.sign(0.9 * momentum + 0.1 * gradient)
            else:
                update = 10 * momentum
            network.weights -= lr * (update + _WEIGHT_DECAY * network.weights)
            values = {"train/loss": loss, "train/accuracy": accuracy, "train/grad_norm": np.linalg.norm(gradient)}
            if step % _EVALUATE_EVERY == 0:
                values["eval/loss"], values["eval/accuracy"] = network.evaluate(*held_out)
                values["eval/weight_norm"] = np.linalg.norm(network.weights)
                values["optimizer/lr"] = lr
                if step:
                    values["optimizer/samples_per_second"] = step * _BATCH / (time.perf_counter() - start)
        for tag, value in values.items():
            writer.add_scalar(tag, value, step)
        if step % _LOG_MEDIA_EVERY == 0 or not math.isfinite(loss):
            _log_media(writer, network, held_out, step)
        if not math.isfinite(loss):
            return
        if recipe == RECIPES[0] and step in _EMBEDDED_STEPS:
            hidden_layers[step] = network.last_hidden_layer(held_out[0])
    if hidden_layers:
        radii = [f"{radius:.2f}" for radius in np.hypot(held_out[0][:, 0], held_out[0][:, 1])]
        columns = {"spiral": ["ABC"[label] for label in held_out[1]], "radius": radii}
        write_embedding(folder, "hidden_layer", hidden_layers, columns)


def _log_media(writer: SummaryWriter, network: _Network, held_out: tuple[Array, NDArray[np.int64]], step: int) -> None:
    for number, layer in enumerate(network.layers, 1):
        writer.add_histogram(f"weights/layer{number}", layer, step, bins=30)
    y, x = np.mgrid[2:-2:64j, -2:2:64j].reshape(2, -1)
    plane = np.stack([x, y, np.ones(len(y))], 1).astype(np.float32)
    writer.add_image("decision_regions", _COLOURS[network.classes(plane)].reshape(64, 64, 3), step, dataformats="HWC")
    predictions, labels = network.classes(held_out[0]), held_out[1]
    counts = np.bincount(labels * _CLASSES + predictions, minlength=_CLASSES**2).reshape(_CLASSES, _CLASSES)
    rows = [f"| {name} | {' | '.join(map(str, row))} |" for name, row in zip("ABC", counts, strict=True)]
    table = "\n".join(["| True spiral | Predicted A | B | C |", "|---|---|---|---|", *rows])
    summary = f"**{np.trace(counts)}** of {len(labels)} held-out points are classified correctly."
    writer.add_text("confusion", f"{summary}\n\n{table}", step)
