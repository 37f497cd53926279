"""Finds where a series first goes wrong. This may read files."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from tbdesk.model.chunks import Chunk, size_of
from tbdesk.model.pausing import Pausable
from tbdesk.series.reduction import Floats
from tbdesk.series.spikes import high_points_in

GROWTH = 10


class AnomalyKind(StrEnum):
    SPIKE = "spike"
    GROWTH = "growth"
    NON_FINITE = "non_finite"


class LayerAnomaly(NamedTuple):
    step: int
    kind: AnomalyKind
    value: float
    later_peak: float | None = None
    """The highest value that follows, if that is far higher."""


def first_non_finite(chunks: Sequence[Chunk]) -> LayerAnomaly | None:
    for chunk in chunks:
        if chunk.summary.non_finite:
            values = chunk.values()
            index = int(np.isfinite(values).argmin())
            return LayerAnomaly(chunk.steps().item(index), AnomalyKind.NON_FINITE, values.item(index))
    return None


def lasting_growth(chunks: Sequence[Chunk], means: Floats, usual: float) -> LayerAnomaly | None:
    """Finds the point from which the series stays far above its usual level. `means` are those of its cells."""
    limit = GROWTH * usual
    finite = means[np.isfinite(means)]
    if not (len(finite) and finite[-1] > limit > 0):
        return None
    found = None
    for chunk in reversed(chunks):
        if chunk.summary.non_finite == chunk.size:
            continue
        values = chunk.values()
        low = np.flatnonzero(np.abs(values) <= limit)
        start = low[-1] + 1 if len(low) else 0
        if len(high := np.flatnonzero(np.isfinite(values[start:]))):
            index = start + high[0]
            found = LayerAnomaly(chunk.steps().item(index), AnomalyKind.GROWTH, values.item(index))
        if len(low):
            break
    return found


class SpikeSearch:
    """Finds the first spike of one line. When the line has grown, only its new chunks are searched."""

    def __init__(self) -> None:
        self._searched: list[bytes] = []
        self._found: tuple[int, LayerAnomaly] | None = None

    def first(self, chunks: Sequence[Chunk]) -> Pausable[LayerAnomaly | None]:
        fingerprints = [chunk.fingerprint for chunk in chunks]
        pairs = list(zip(self._searched, fingerprints, strict=False))
        same = next((number for number, (old, new) in enumerate(pairs) if old != new), len(pairs))
        start = size_of(chunks[:same])
        yield
        if self._found is None or self._found[0] >= start:
            high = next(high_points_in(chunks, start), None) if same < len(chunks) else None
            self._found = None if high is None else _spike_at(chunks, int(high.indices[0]))
        self._searched = fingerprints
        return self._found[1] if self._found else None


def _spike_at(chunks: Sequence[Chunk], index: int) -> tuple[int, LayerAnomaly]:
    number, inside = 0, index
    while inside >= chunks[number].size:
        inside -= chunks[number].size
        number += 1
    chunk = chunks[number]
    return index, LayerAnomaly(chunk.steps().item(inside), AnomalyKind.SPIKE, chunk.values().item(inside))
