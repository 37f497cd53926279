"""Hyperparameters as inputs of a model: their values numbered, and those that always change together joined."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tbdesk.expressions.tokens import as_number
from tbdesk.features.sweeps.axis_mapping import cell_label
from tbdesk.model.launches import SEED_KEY
from tbdesk.model.pacing import paced
from tbdesk.model.run_configs import value_as_text
from tbdesk.model.text import natural_key
from tbdesk.series.reduction import Indices

NOT_SET = "not set"
_MAX_CATEGORIES = 60
_MIN_NAMES = 10
_MIN_CORRELATION = 0.85


class Factor(NamedTuple):
    names: tuple[str, ...]
    """Several if they always change together. The other fields describe the first."""
    levels: Indices
    """Each run's value, as an index into `words` followed by `numbers`."""
    words: list[str]
    """The values that have no order. The most common comes first."""
    numbers: list[float]
    """In rising order."""

    @property
    def size(self) -> int:
        return len(self.words) + len(self.numbers)

    @property
    def is_category(self) -> bool:
        return len(self.numbers) < 2

    def label(self, level: int) -> str:
        return self.words[level] if level < len(self.words) else cell_label(self.numbers[level - len(self.words)])

    def binned(self, count: int) -> Indices:
        """Returns the levels, with the numbers in at most `count` bins of about equally many runs.

        Only their order counts, so rates on a logarithmic scale need no special case. The rarest words share a bin.
        """
        word_bins = np.minimum(np.arange(len(self.words)), _MAX_CATEGORIES)
        number_bins = np.arange(len(self.numbers))
        if len(self.numbers) > count:
            sizes = np.bincount(self.levels)[len(self.words) :]
            shares = (sizes.cumsum() - sizes / 2) / sizes.sum()
            number_bins = np.unique((shares * count).astype(np.intp), return_inverse=True)[1]
        bins: Indices = np.concatenate([word_bins, number_bins + word_bins.max(initial=-1) + 1])[self.levels]
        return bins


def _number_or_word(value: Any) -> float | str:
    """YAML reads `1e-3` as text, so text that is a number counts as one."""
    if value is None:
        return NOT_SET
    text = value_as_text(value)
    number = None if text.lower() in ("true", "false") else as_number(value)
    return number if number is not None and math.isfinite(number) else text


def factor_of(name: str, values: Sequence[Any]) -> Factor:
    cells = [_number_or_word(value) for value in paced(values)]
    if SEED_KEY.search(name):  # The order of seeds means nothing.
        cells = list(map(value_as_text, cells))
    counts = Counter(cell for cell in cells if isinstance(cell, str))
    words = sorted(counts, key=lambda word: (-counts[word], natural_key(word)))
    numbers = sorted({cell for cell in cells if isinstance(cell, float)})
    places = {cell: level for level, cell in enumerate([*words, *numbers])}
    return Factor((name,), np.array([places[cell] for cell in cells], np.intp), words, numbers)


def _partition(levels: Indices) -> Indices:
    """Returns, for each run, the first run with the same level. So it does not depend on how levels are numbered."""
    _, first_runs, places = np.unique(levels, return_index=True, return_inverse=True)
    return first_runs[places]


def is_fixed_by(factor: Factor, other: Factor) -> bool:
    """Whether runs that have the same value of `other` always have the same value of `factor`."""
    return np.array_equal(factor.levels[_partition(other.levels)], factor.levels)


def is_a_name(factor: Factor, factors: Sequence[Factor]) -> bool:
    """Whether it only names a run, or a combination of other hyperparameters. It would take the credit for those."""
    if not factor.is_category:
        return False
    if factor.size > max(2, len(factor.levels) * 2 // 3):
        return True
    first_runs = _partition(factor.levels)
    implied = [
        other
        for other in factors
        if (other.size < factor.size or (not other.is_category and factor.size >= _MIN_NAMES))
        and np.array_equal(other.levels[first_runs], other.levels)
    ]
    combinations = set(zip(*(other.levels[np.unique(first_runs)].tolist() for other in implied), strict=True))
    return len(implied) > 1 and len(combinations) == factor.size


def joined(factors: Sequence[Factor]) -> list[Factor]:
    """Joins the factors that always change together, since no data can tell which of them had the effect."""
    result: list[Factor] = []
    by_partition: dict[bytes, list[int]] = {}
    for factor in factors:
        candidates = by_partition.setdefault(_partition(factor.levels).tobytes(), [])
        twin = next((index for index in candidates if _move_together(result[index], factor)), None)
        if twin is None:
            candidates.append(len(result))
            result.append(factor)
        else:
            result[twin] = result[twin]._replace(names=result[twin].names + factor.names)
    return result


def _move_together(first: Factor, second: Factor) -> bool:
    """Both divide the runs alike. So do all numbers of a random search, which therefore also need the same order."""
    if first.is_category or second.is_category:
        return True
    both = (first.levels >= len(first.words)) & (second.levels >= len(second.words))
    ours, theirs = first.levels[both], second.levels[both]
    return len(np.unique(ours - theirs)) <= 1 or len(np.unique(ours + theirs)) <= 1


def independent_units(factors: Sequence[Factor]) -> Indices:
    """Numbers the runs, so that the seeds of one configuration of a random search have the same number.

    There, even an irrelevant hyperparameter would predict one seed from another. In a grid, values repeat anyway.
    """
    settings = [factor for factor in factors if not SEED_KEY.search(factor.names[0])]
    if len(settings) > 1:
        configurations = np.unique([factor.levels for factor in settings], axis=1, return_inverse=True)[1].ravel()
        if any(len(factor.numbers) > max(3, 0.8 * (configurations.max() + 1)) for factor in settings):
            return configurations
    return np.arange(len(factors[0].levels))


def similar_factors(factor: Factor, factors: Sequence[Factor]) -> list[Factor]:
    """Returns the other numbers that mostly rise or fall with this one."""
    others = [other for other in factors if other is not factor and not (other.is_category or factor.is_category)]
    return [other for other in others if abs(np.corrcoef(factor.levels, other.levels)[0, 1]) > _MIN_CORRELATION]
