"""A random forest, and how much worse it predicts unseen runs when it is not told one hyperparameter.

The inputs are small whole numbers, so a split needs only a histogram. Many trees grow together, a level at a time.
scikit-learn could do this, but with SciPy it would make the app almost half as large again.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.series.reduction import Floats, Indices

_MAX_DEPTH = 7
_MIN_TREES, _MAX_TREES = 30, 200
_CELLS_IN_ALL = 1_500_000  # Of trees × runs × inputs. A large sweep needs fewer trees.
_CELLS_AT_ONCE = 150_000  # NumPy holds the GIL during some of these calls, so each must be short.


class ForestScores(NamedTuple):
    """All are shares of the target's variance, and are measured on runs that a tree was not grown on."""

    explained: float
    losses: Floats
    """For each input, how much the squared error grows when its values are shuffled."""
    errors: Floats
    """The standard error of each loss."""


class _Trees(NamedTuple):
    """Each array has a row for each tree. Node n has the children 2n and 2n + 1 in the next level."""

    levels: list[tuple[Indices, Indices]]
    """The input that each node tests, and the highest code that goes to its first child."""
    leaves: Floats


def forest_scores(codes: Indices, is_category: NDArray[np.bool_], target: Floats, units: Indices) -> ForestScores:
    """`codes` has a row for each run and a column for each input. The same data always gives the same scores.

    Runs with the same number in `units` are repeats: a tree sees all of them or none.
    """
    random = np.random.default_rng(0)
    runs, inputs = codes.shape
    unit_count = int(units.max()) + 1
    target = (target - target.mean()) / target.std()
    depth = min(_MAX_DEPTH, math.ceil(math.log2(runs)) + 1)
    tree_count = min(max(_CELLS_IN_ALL // codes.size, _MIN_TREES), _MAX_TREES)
    batch = max(1, _CELLS_AT_ONCE // max(codes.size, 2 ** (depth - 1) * inputs * (int(codes.max()) + 1)))
    votes, totals, shuffled_totals = np.zeros(runs), np.zeros(runs), np.zeros((inputs, runs))
    for start in range(0, tree_count, batch):
        draws = random.multinomial(unit_count, np.full(unit_count, 1 / unit_count), min(batch, tree_count - start))
        weights = draws[:, units].astype(float)
        ordered = _with_ordered_categories(codes, is_category, target, weights)
        trees = _grow(ordered, target, weights, depth, random)
        tree, run = np.nonzero(weights == 0)
        unseen = ordered[tree, run]
        votes += np.bincount(run, minlength=runs)
        totals += np.bincount(run, _predict(trees, tree, unseen), runs)
        for column in range(inputs):
            unseen[:, column] = ordered[tree, random.integers(runs, size=len(run)), column]
            shuffled_totals[column] += np.bincount(run, _predict(trees, tree, unseen), runs)
            unseen[:, column] = ordered[tree, run, column]
    tested = votes > 0
    squared_errors = (totals[tested] / votes[tested] - target[tested]) ** 2
    losses = (shuffled_totals[:, tested] / votes[tested] - target[tested]) ** 2 - squared_errors
    by_unit = np.array([np.bincount(units[tested], row - row.mean()) for row in losses])
    errors = np.sqrt((by_unit**2).sum(axis=1)) / tested.sum()
    return ForestScores(1 - float(squared_errors.mean()), losses.mean(axis=1), errors)


def _with_ordered_categories(
    codes: Indices, is_category: NDArray[np.bool_], target: Floats, weights: Floats
) -> Indices:
    """Returns the codes for each tree. It numbers categories by their mean among its own runs, to split them well."""
    ordered = np.repeat(codes[None], len(weights), axis=0)
    for column in np.flatnonzero(is_category):
        is_member = np.eye(codes[:, column].max() + 1)[codes[:, column]]
        means = (weights * target) @ is_member / np.maximum(weights @ is_member, 1)
        ordered[:, :, column] = means.argsort(axis=1).argsort(axis=1)[:, codes[:, column]]
    return ordered


def _grow(codes: Indices, target: Floats, weights: Floats, depth: int, random: np.random.Generator) -> _Trees:
    tree_count, runs, inputs = codes.shape
    bins = int(codes.max()) + 1
    min_leaf = min(1 + runs // 30, 3)
    tree, run = np.nonzero(weights)
    rows, weight = codes[tree, run], weights[tree, run]
    weighted = weight * target[run]
    cells = rows + np.arange(inputs) * bins
    cell_weights, cell_targets = weight.repeat(inputs), weighted.repeat(inputs)
    node = np.zeros(len(run), np.intp)
    levels = []
    for level in range(depth):
        width = 2**level
        used, place = np.unique(tree * width + node, return_inverse=True)
        index = (place[:, None] * (inputs * bins) + cells).ravel()
        shape = len(used), inputs, bins
        sizes, sums = (
            np.bincount(index, values, math.prod(shape)).reshape(shape).cumsum(axis=2)
            for values in (cell_weights, cell_targets)
        )
        gains = _gains(sizes, sums, min_leaf).reshape(len(used), -1)
        gains *= 1 + 1e-6 * random.random(gains.shape)  # Equal splits get equal chances, whatever the inputs' order.
        best = gains.argmax(axis=1)
        tested, limits = np.zeros(tree_count * width, np.intp), np.zeros(tree_count * width, np.intp)
        tested[used] = best // bins
        limits[used] = np.where(gains.max(axis=1) > 1e-12, best % bins, bins)  # No code exceeds `bins`: no split.
        node = 2 * node + (rows[np.arange(len(run)), tested[used[place]]] > limits[used[place]])
        levels.append((tested.reshape(-1, width), limits.reshape(-1, width)))
    leaf, leaf_count = tree * 2**depth + node, tree_count * 2**depth
    means = np.bincount(leaf, weighted, leaf_count) / np.maximum(np.bincount(leaf, weight, leaf_count), 1)
    return _Trees(levels, means.reshape(tree_count, -1))


def _gains(sizes: NDArray[np.number], sums: NDArray[np.number], min_leaf: int) -> Floats:
    """Returns how much each split lowers the squared error. The arguments describe the first child of each split."""
    total_size, total_sum = sizes[:, :, -1:], sums[:, :, -1:]
    others = total_size - sizes
    gains: Floats = (sums - total_sum * sizes / total_size) ** 2 * total_size / np.maximum(sizes * others, 1)
    gains[np.minimum(sizes, others) < min_leaf] = 0
    return gains


def _predict(trees: _Trees, tree: Indices, rows: Indices) -> Floats:
    """Returns what `tree[n]` predicts for `rows[n]`."""
    node, row = np.zeros(len(tree), np.intp), np.arange(len(tree))
    for tested, limits in trees.levels:
        node = 2 * node + (rows[row, tested[tree, node]] > limits[tree, node])
    predictions: Floats = trees.leaves[tree, node]
    return predictions
