"""Turns or mirrors a projection so that it resembles that of another step (orthogonal Procrustes)."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.features.embeddings.formats.labels import Labels
from tbdesk.model.pacing import paced
from tbdesk.series.reduction import Floats

_MAX_COLUMNS = 4


class PointLayout(NamedTuple):
    """The places of a step's points, and what tells which points of two steps are the same."""

    coordinates: Floats
    label_hashes: dict[str, NDArray[np.int64]]
    directions: Floats | None = None
    """For PCA: the direction in the original space of each axis of the picture."""

    def turned(self, rotation: Floats) -> "PointLayout":
        directions = None if self.directions is None else self.directions @ rotation
        return PointLayout(self.coordinates @ rotation, self.label_hashes, directions)


def label_hashes(labels: Labels) -> dict[str, NDArray[np.int64]]:
    names = list(labels)[:_MAX_COLUMNS]
    return {name: np.fromiter((hash(text) for text in paced(labels[name])), np.int64) for name in names}


def rotation_towards(layout: PointLayout, reference: PointLayout) -> Floats:
    """Matches the same rows or the same labels, whichever fits best. Each step may have other points, in any order."""
    targets = [reference.coordinates] if len(reference.coordinates) == len(layout.coordinates) else []
    for name, hashes in layout.label_hashes.items():
        if name in reference.label_hashes:
            targets.append(_centres_of_labels(hashes, reference.label_hashes[name], reference.coordinates))
    fits = [_best_rotation(layout.coordinates, target) for target in targets]
    rotation, similarity = max(fits, key=lambda fit: fit[1], default=(np.eye(layout.coordinates.shape[1]), 0.0))
    by_chance = min(0.5, 3 / math.sqrt(len(layout.coordinates)))
    own, other = layout.directions, reference.directions
    if similarity < by_chance and own is not None and other is not None and own.shape == other.shape:
        return _nearest_rotation(own.T @ other)[0]
    return rotation


def _centres_of_labels(hashes: NDArray[np.int64], others: NDArray[np.int64], coordinates: Floats) -> Floats:
    """Returns, for each hash, the mean of the other points that have it, or NaN."""
    is_drawn = np.isfinite(coordinates[:, 0])
    known, groups, sizes = np.unique(others[is_drawn], return_inverse=True, return_counts=True)
    if not len(known):
        return np.full((len(hashes), coordinates.shape[1]), np.nan)
    centres = np.stack([np.bincount(groups, column) / sizes for column in coordinates[is_drawn].T], axis=1)
    places = np.searchsorted(known, hashes).clip(max=len(known) - 1)
    return np.where((known[places] == hashes)[:, None], centres[places], np.nan)


def _best_rotation(source: Floats, target: Floats) -> tuple[Floats, float]:
    """Also returns how well the two then agree, from 0 to 1. Points without a partner lower that number."""
    both = np.isfinite(source[:, 0]) & np.isfinite(target[:, 0])
    if np.count_nonzero(both) < 2:
        return np.eye(source.shape[1]), 0.0
    source, target = (points[both] - points[both].mean(axis=0) for points in (source, target))
    rotation, agreement = _nearest_rotation(source.T @ target)
    size = float(np.linalg.norm(source) * np.linalg.norm(target))
    return rotation, float(both.mean()) * agreement / size if size else 0.0


def _nearest_rotation(matrix: Floats) -> tuple[Floats, float]:
    left, values, right = np.linalg.svd(matrix)
    return left @ right, float(values.sum())
