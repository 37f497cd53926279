"""Turns a column of labels into colours, and chooses the columns to show."""

import math
from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.charts import palette
from tbdesk.features.embeddings.formats.labels import Labels
from tbdesk.features.embeddings.formats.text_layout import is_number
from tbdesk.model.colours import custom_colour_slot
from tbdesk.model.pacing import paced
from tbdesk.model.text import natural_key
from tbdesk.series.reduction import Floats

_MORE_HUES = "#8c564b #a6b800 #e7298a #17becf #7f7f9f #b15cff #2e7d32 #ff9d8a #c9a66b #1a5cff #6fd08c #b2182b #d4c400"
_CATEGORY_SLOTS = (*range(palette.HUES), *map(custom_colour_slot, _MORE_HUES.split()))
_SCALE_SLOTS = tuple(palette.heat_slot(step / 32) for step in range(33))
_SAMPLE_SIZE = 5000
_MIN_RATIO_FOR_LOG = 1000
_CLASS_NAMES = ("label", "class", "target", "category", "cluster")


class ColourScale(NamedTuple):
    low: float
    high: float
    is_log: bool
    slots: tuple[int, ...] = _SCALE_SLOTS


class PointColours(NamedTuple):
    column: str
    codes: NDArray[np.uint8]
    """Each point's index into `slots`."""
    slots: tuple[int, ...]
    entries: tuple[tuple[str, int], ...] = ()
    """The legend's labels and slots."""
    scale: ColourScale | None = None


def colours_by(labels: Labels, column: str, points: int) -> PointColours:
    if column not in labels:
        return PointColours("", np.zeros(points, np.uint8), (0,))
    texts = labels[column]
    counts = Counter(paced(texts))
    counts.pop("", None)
    if len(counts) > 2 and all(is_number(text) for text in paced(counts)):
        are_classes = len(counts) <= len(_CATEGORY_SLOTS) and all(float(text).is_integer() for text in counts)
        numbers = np.fromiter((float(text or "nan") for text in paced(texts)), float)
        if not are_classes and np.isfinite(numbers).any():
            return _by_number(column, numbers)
    return _by_category(column, texts, counts)


def _by_number(column: str, numbers: Floats) -> PointColours:
    is_finite = np.isfinite(numbers)
    values = numbers[is_finite]
    low, high = float(values.min()), float(values.max())
    is_log = low > 0 and high > _MIN_RATIO_FOR_LOG * low and float(np.median(values / high)) < 0.02
    values = np.log(values) if is_log else values / (max(-low, high) or 1)
    codes = np.full(len(numbers), len(_SCALE_SLOTS), np.uint8)
    codes[is_finite] = np.rint((values - values.min()) / (np.ptp(values) or 1) * (len(_SCALE_SLOTS) - 1))
    entries = () if is_finite.all() else (("No value", palette.PALE),)
    return PointColours(column, codes, (*_SCALE_SLOTS, palette.PALE), entries, ColourScale(low, high, is_log))


def _by_category(column: str, texts: list[str], counts: Counter[str]) -> PointColours:
    """If there are more categories than colours, the rarest share grey."""
    names = sorted((name for name, _ in counts.most_common(len(_CATEGORY_SLOTS))), key=natural_key)
    code_of = {name: code for code, name in enumerate(names)}
    codes = np.fromiter((code_of.get(text, len(names)) for text in paced(texts)), np.uint8)
    entries = list(zip(names, _CATEGORY_SLOTS, strict=False))
    if len(counts) > len(names):
        entries.append((f"{len(counts) - len(names):,} others", palette.PALE))
    elif counts.total() < len(texts):
        entries.append(("No value", palette.PALE))
    return PointColours(column, codes, (*_CATEGORY_SLOTS[: len(names)], palette.PALE), tuple(entries))


class ColumnChoice(NamedTuple):
    """The columns that are used unless the user chooses others. An empty name stands for none."""

    colour: str
    label: str


def automatic_columns(labels: Labels) -> ColumnChoice:
    """Colours by a column of classes, and labels by the column of text that tells most points apart."""
    classes, texts = {}, {}
    for name, column in labels.items():
        count = min(len(column), _SAMPLE_SIZE)
        distinct = {column[row] for row in np.random.default_rng(0).choice(len(column), count, False).tolist()} - {""}
        is_named_so = any(word in name.lower() for word in _CLASS_NAMES)
        if 1 < len(distinct) <= min(count / 2, math.inf if is_named_so else len(_CATEGORY_SLOTS)):
            classes[name] = is_named_so, len(distinct)
        if not all(map(is_number, distinct)) and (name not in classes or len(distinct) > len(_CATEGORY_SLOTS)):
            texts[name] = len(distinct)
    label = max((name for name in texts if texts[name] > 1), key=texts.__getitem__, default="")
    return ColumnChoice(max(classes, key=classes.__getitem__, default=""), label)
