"""Which values of a hyperparameter did well, and with which runs failed."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.features.sweeps.axis_mapping import cell_label
from tbdesk.features.sweeps.importance.factors import NOT_SET, Factor
from tbdesk.series.reduction import Floats, Indices

NO_SINGLE_DIRECTION = "depends on other hyperparameters"
_MAX_EXACT_NUMBERS = 9
_ROUNDS = 10
_MIN_RISE = 0.1  # Of the whole effect. A smaller rise in the middle of a range is not called an optimum.


class ValueRange(NamedTuple):
    """One value of a hyperparameter, or a range of its numbers."""

    label: str
    runs: int
    failed: int
    middle: float | None
    """None for a word."""


def bins_of(factor: Factor) -> Indices:
    """The values of a grid stay apart. Others are put in ranges, which are wider if there are few runs."""
    runs = len(factor.levels)
    if len(factor.numbers) <= min(_MAX_EXACT_NUMBERS, runs // 2):
        return factor.binned(_MAX_EXACT_NUMBERS)
    return factor.binned(min(max(round(math.sqrt(runs)), 3), _MAX_EXACT_NUMBERS))


def ranges_of(factor: Factor, bins: Indices, has_failed: NDArray[np.bool_]) -> list[ValueRange]:
    ranges = []
    for number in range(bins.max() + 1):
        levels = np.sort(factor.levels[bins == number])
        low, middle, high = levels[[0, len(levels) // 2, -1]] - len(factor.words)
        label = factor.label(levels[0])
        if low != high:
            label = "other values" if low < 0 else f"{_rough(factor.numbers[low])} to {_rough(factor.numbers[high])}"
        typical = None if low < 0 else factor.numbers[middle]
        if typical is not None and low != high:
            typical = _rounded(typical)
        ranges.append(ValueRange(label, len(levels), int(has_failed[bins == number].sum()), typical))
    return ranges


def _rounded(number: float) -> float:
    """Keeps two digits. For a momentum such as 0.9987, those are digits of its distance from 1."""
    if 0.9 < number < 1:
        return round(number, 1 - math.floor(math.log10(1 - number)))
    return float(f"{number:.2g}") if abs(number) < 1e300 else number


def _rough(number: float) -> str:
    return cell_label(_rounded(number))


def separate_effects(all_bins: Sequence[Indices], scores: Floats) -> tuple[list[Floats], float]:
    """Returns each bin's mean score, less the effects of the other factors, and the noise that remains."""
    effects = [np.zeros(bins.max() + 1) for bins in all_bins]
    residuals = scores - scores.mean()
    for _ in range(_ROUNDS):
        for bins, effect in zip(all_bins, effects, strict=True):
            change = np.bincount(bins, residuals) / np.bincount(bins)
            effect += change
            residuals -= change[bins]
    freedom = max(1, len(scores) - 1 - sum(len(effect) - 1 for effect in effects))
    return effects, math.sqrt((residuals**2).sum() / freedom)


def direction_of(ranges: Sequence[ValueRange], effect: Floats, noise: float) -> str:
    """Describes an effect, in which a higher number is better."""
    best, worst = int(effect.argmax()), int(effect.argmin())
    errors = noise / np.sqrt([entry.runs for entry in ranges])
    size = effect[best] - effect[worst]

    def is_above(first: int, second: int, certainty: float = 2) -> bool:
        rise = effect[first] - effect[second]
        return bool(rise > max(_MIN_RISE * size, certainty * math.hypot(errors[first], errors[second])))

    if size < 0.01 or not is_above(best, worst, certainty=1):
        return NO_SINGLE_DIRECTION
    ordered = [index for index, entry in enumerate(ranges) if entry.middle is not None]
    if len(ordered) < 2 or best not in ordered or np.ptp(effect[ordered]) < size / 2:
        if len(ordered) > 1 and best in ordered:  # The numbers are about as good as each other.
            return _naming("worst", ranges[worst])
        if len(ranges) == 2 or (len(ordered) > 1 and worst in ordered):
            return _naming("best", ranges[best])
        return f"{_naming('best', ranges[best])}, {_naming('worst', ranges[worst])}"
    lowest, highest = ordered[0], ordered[-1]
    worst = min(ordered, key=lambda index: effect[index])
    if is_above(best, lowest) and is_above(best, highest):
        return f"best near {cell_label(ranges[best].middle)}"
    # In a small sweep, even a large rise is uncertain, but "higher is better" would point away from the best runs.
    if all(is_above(best, end, certainty=1) and effect[best] - effect[end] > size / 4 for end in (lowest, highest)):
        return f"probably best near {cell_label(ranges[best].middle)}"
    if is_above(lowest, worst) and is_above(highest, worst) and abs(effect[highest] - effect[lowest]) < size / 2:
        return f"worst near {cell_label(ranges[worst].middle)}"
    return "higher is better" if effect[highest] > effect[lowest] else "lower is better"


def _naming(word: str, entry: ValueRange) -> str:
    return f"{word} if {NOT_SET}" if entry.label == NOT_SET else f"{word}: {entry.label}"


def failures_of(name: str, ranges: Sequence[ValueRange]) -> tuple[float, str]:
    """Finds the value with which runs failed most. Returns by how many standard deviations, and a sentence."""
    entry = max(ranges, key=lambda entry: (entry.failed / entry.runs, entry.failed))
    runs, failed = sum(other.runs for other in ranges), sum(other.failed for other in ranges)
    rate = failed / runs
    deviation = math.sqrt(entry.runs * rate * (1 - rate) * (runs - entry.runs) / (runs - 1))
    if entry.failed < 2 or not deviation:
        return 0, ""
    subject = f"without {name}" if entry.label == NOT_SET else f"with {name} {entry.label}"
    return (entry.failed - rate * entry.runs) / deviation, f"{entry.failed:,} of {entry.runs:,} runs {subject} failed."
