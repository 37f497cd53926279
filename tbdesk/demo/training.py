"""A small network learns to tell three noisy spirals apart."""

import math
import time
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.writers import SummaryWriter

Array = NDArray[np.float32]

STEPS = 1201
_BATCH, _HIDDEN, _CLASSES, _EVALUATE_EVERY = 192, 24, 3, 10
_WEIGHT_DECAY = 0.01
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
    # As it grows confident, its half-precision softmax overflows: a real NaN to find.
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
        self._layers, self._gradients = _layers(self.weights), _layers(self.gradient)

    def evaluate(self, inputs: Array, labels: NDArray[np.int64]) -> tuple[float, float]:
        """The loss and the accuracy. Leaves the loss's gradient in `gradient`."""
        activations = [inputs]
        for layer in self._layers[:-1]:
            activations.append(np.maximum(activations[-1] @ layer, 0))
        odds = np.exp(activations[-1] @ self._layers[-1]).astype(self._precision).astype(np.float32)
        error = odds / odds.sum(axis=1, keepdims=True)
        rows = np.arange(len(labels))
        loss, accuracy = -np.log(error[rows, labels] + 1e-7).mean(), (error.argmax(axis=1) == labels).mean()
        error[rows, labels] -= 1
        error /= len(labels)
        for activation, layer, gradient in reversed(list(zip(activations, self._layers, self._gradients, strict=True))):
            gradient[:] = activation.T @ error
            error = (error @ layer.T) * (activation > 0)
        return float(loss), float(accuracy)


def train(recipe: Recipe, writer: SummaryWriter) -> None:
    random = np.random.default_rng(recipe.seed)
    inputs, labels = _spirals(random, STEPS * _BATCH)
    held_out = _spirals(np.random.default_rng(99), 600)
    network = _Network(random, recipe.precision)
    gradient = network.gradient
    momentum, variance = np.zeros_like(gradient), np.zeros_like(gradient)
    update: NDArray[Any]
    writer.add_hparams({key: value for key, value in recipe._asdict().items() if key != "name"}, {}, name=".")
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
            else:
                update = np.sign(0.9 * momentum + 0.1 * gradient) if recipe.optimizer == "lion" else 10 * momentum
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
        if not math.isfinite(loss):
            return
