"""A small network that tells three noisy spirals apart, and its optimizers.

A stack of networks trains as one, which keeps the sweep quick. Each array then has one more axis in front.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float32]
Labels = NDArray[np.int64]

STEPS = 1201
CLASSES = 3
_HIDDEN = 24
_SHAPES = ((3, _HIDDEN), (_HIDDEN, _HIDDEN), (_HIDDEN, CLASSES))


def spirals(random: np.random.Generator, count: int) -> tuple[Array, Labels]:
    labels, radius = random.integers(0, CLASSES, count), random.uniform(0.1, 2, count)
    angle = 2 * np.pi * labels / CLASSES + 3 * radius + random.normal(0, 0.4, count)
    return np.stack([radius * np.cos(angle), radius * np.sin(angle), np.ones(count)], 1).astype(np.float32), labels


def held_out_spirals() -> tuple[Array, Labels]:
    return spirals(np.random.default_rng(99), 600)


def initial_weights(random: np.random.Generator) -> Array:
    layers = [random.normal(0, math.sqrt(1 / rows), rows * columns) for rows, columns in _SHAPES]
    return np.concatenate(layers).astype(np.float32)


def _layers(flat: Array) -> list[Array]:
    """Returns views, so a change of `flat` is a change of the layers."""
    ends = np.cumsum([rows * columns for rows, columns in _SHAPES])
    parts = np.split(flat, ends[:-1], axis=-1)
    return [part.reshape(*flat.shape[:-1], *shape) for part, shape in zip(parts, _SHAPES, strict=True)]


class Network:
    def __init__(self, weights: Array, precision: str = "float32") -> None:
        self._precision = precision
        self.weights = weights
        self.gradient = np.zeros_like(weights)
        self.layers, self._gradients = _layers(self.weights), _layers(self.gradient)

    def _activations(self, inputs: Array) -> list[Array]:
        """Returns the input of each layer."""
        activations = [inputs]
        for layer in self.layers[:-1]:
            activations.append(np.maximum(activations[-1] @ layer, 0))
        return activations

    def logits(self, inputs: Array) -> Array:
        return self._activations(inputs)[-1] @ self.layers[-1]

    def classes(self, inputs: Array) -> NDArray[np.intp]:
        return np.asarray(self.logits(inputs).argmax(axis=-1))

    def _probabilities(self, last_hidden_layer: Array) -> Array:
        odds = np.exp(last_hidden_layer @ self.layers[-1]).astype(self._precision, copy=False)
        # A product with ones adds up short rows several times faster than `sum`.
        return np.asarray(odds / (odds @ np.ones((CLASSES, 1), np.float32)))

    def evaluate(self, inputs: Array, labels: Labels) -> tuple[Any, Any]:
        """Returns the loss and the accuracy."""
        return loss_and_accuracy(self._probabilities(self._activations(inputs)[-1]), labels)

    def backpropagate(self, inputs: Array, labels: Labels) -> Array:
        """Stores the loss's gradient in `gradient`. Returns the predicted probabilities."""
        activations = self._activations(inputs)
        probabilities = self._probabilities(activations[-1])
        error = (probabilities - np.eye(CLASSES, dtype=np.float32)[labels]) / len(labels)
        for number in reversed(range(len(self.layers))):
            np.matmul(activations[number].swapaxes(-1, -2), error, out=self._gradients[number])
            if number:
                error = (error @ self.layers[number].swapaxes(-1, -2).copy()) * (activations[number] > 0)
        return probabilities


def loss_and_accuracy(probabilities: Array, labels: Labels) -> tuple[Any, Any]:
    losses = -np.log(probabilities[..., np.arange(len(labels)), labels] + 1e-7)
    is_right = probabilities.argmax(axis=-1) == labels
    return losses.sum(axis=-1) / len(labels), is_right.sum(axis=-1) / len(labels)


class Optimizer:
    """For a stack of networks, each setting is a column with a row for each network."""

    def __init__(self, network: Network, kind: str, lr: ArrayLike, weight_decay: ArrayLike, warmup: ArrayLike) -> None:
        self._network, self._kind = network, kind
        self._lr, self._weight_decay, self._warmup = (np.asarray(one, np.float32) for one in (lr, weight_decay, warmup))
        self._momentum, self._variance = np.zeros_like(network.weights), np.zeros_like(network.weights)

    def lr_at(self, step: int) -> Any:
        return self._lr * np.minimum((step + 1) / self._warmup, (1 + math.cos(math.pi * step / STEPS)) / 2)

    def update(self, step: int) -> None:
        gradient = self._network.gradient
        self._momentum += 0.1 * (gradient - self._momentum)
        change: NDArray[Any]
        if self._kind == "adamw":
            self._variance += 0.01 * (gradient * gradient - self._variance)
            change = self._momentum / (np.sqrt(self._variance / (1 - 0.99 ** (step + 1))) + 1e-8)
        elif self._kind == "lion":
            change = np.sign(0.9 * self._momentum + 0.1 * gradient)
        else:
            change = 10 * self._momentum
        self._network.weights -= self.lr_at(step) * (change + self._weight_decay * self._network.weights)
