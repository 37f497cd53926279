"""Principal components, computed in blocks so that the vectors are never copied and the work can be stopped."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.model.pausing import Pausable
from tbdesk.series.reduction import Floats

_VALUES_AT_ONCE = 1 << 21
_MAX_DIMENSIONS_FOR_COVARIANCE = 1024
_EXTRA_DIRECTIONS = 30
_ITERATIONS = 8


class PrincipalComponents(NamedTuple):
    coordinates: Floats
    """A row for each point. It is NaN if the point has a NaN or an infinity."""
    directions: Floats
    """A column for each component."""
    variance_ratios: Floats


def row_blocks(vectors: NDArray[Any]) -> Iterator[slice]:
    rows = max(1, _VALUES_AT_ONCE // vectors.shape[1])
    return (slice(start, start + rows) for start in range(0, len(vectors), rows))


class _CentredVectors:
    """Gives the vectors less their mean, with zeros for the points that are not finite."""

    def __init__(self, vectors: NDArray[Any]) -> None:
        self.vectors = vectors
        self.is_finite = np.ones(len(vectors), bool)
        self.unit = 1.0
        """Extreme values are divided by this, since their squares would not fit into a float."""
        self._mean = np.zeros(vectors.shape[1], vectors.dtype)

    def measure(self) -> Pausable[None]:
        largest = 0.0
        for rows in row_blocks(self.vectors):
            block = self.vectors[rows]
            ends = float(block.min()), float(block.max())
            if not np.isfinite(ends).all():
                self.is_finite[rows] = np.isfinite(block).all(axis=1)
                ends = 0.0, float(np.abs(block[self.is_finite[rows]]).max(initial=0))
            largest = max(largest, -ends[0], ends[1])
            yield
        if largest and not 1e-10 < largest < 1e10:
            self.unit = largest
        total = np.zeros(self.vectors.shape[1])
        for rows in row_blocks(self.vectors):
            block = self._scaled(rows)
            total += np.ones(len(block), block.dtype) @ block  # Four times as fast as a sum in float64.
            yield
        self._mean[:] = total / max(1, int(self.is_finite.sum()))

    def blocks(self) -> Iterator[tuple[slice, NDArray[Any]]]:
        for rows in row_blocks(self.vectors):
            block = self._scaled(rows) - self._mean
            block[~self.is_finite[rows]] = 0
            yield rows, block

    def projected(self, directions: Floats) -> Pausable[Floats]:
        """The mean is taken from the result, which saves a pass over all vectors."""
        narrow = directions.astype(self.vectors.dtype)
        coordinates = np.empty((len(self.vectors), directions.shape[1]))
        for rows in row_blocks(self.vectors):
            coordinates[rows] = self._scaled(rows) @ narrow
            yield
        coordinates -= self._mean.astype(np.float64) @ narrow
        return coordinates

    def _scaled(self, rows: slice) -> NDArray[Any]:
        block = self.vectors[rows]
        if not self.is_finite[rows].all():
            block = np.where(self.is_finite[rows, None], block, 0)
        return block if self.unit == 1 else block / block.dtype.type(self.unit)


def principal_components(vectors: NDArray[Any], count: int) -> Pausable[PrincipalComponents]:
    """The vectors are centred, but not scaled. Components beyond the vectors' dimensions are zero."""
    centred = _CentredVectors(vectors)
    yield from centred.measure()
    dimensions = vectors.shape[1]
    basis = None if dimensions <= _MAX_DIMENSIONS_FOR_COVARIANCE else (yield from _leading_subspace(centred, count))
    size = dimensions if basis is None else basis.shape[1]
    covariance, total = np.zeros((size, size)), 0.0
    for _, block in centred.blocks():
        reduced = block if basis is None else block @ basis
        product = reduced.T @ reduced
        covariance += product
        total += float(np.trace(product, dtype=float) if basis is None else np.square(block).sum(dtype=float))
        yield
    variances, found = np.linalg.eigh(covariance)
    yield
    kept = min(count, size)
    directions, ratios = np.zeros((dimensions, count)), np.zeros(count)
    directions[:, :kept] = found[:, : -kept - 1 : -1] if basis is None else basis @ found[:, : -kept - 1 : -1]
    ratios[:kept] = variances[: -kept - 1 : -1].clip(0) / (total or 1)
    # The sign of a direction is arbitrary. Making its largest entry positive gives the same picture every time.
    directions *= np.where(directions[np.abs(directions).argmax(axis=0), np.arange(count)] < 0, -1, 1)
    coordinates = yield from centred.projected(directions)
    if 1e-30 < centred.unit < 1e30:  # Beyond that, the coordinates could not be drawn.
        coordinates *= centred.unit
    coordinates[~centred.is_finite] = np.nan
    return PrincipalComponents(coordinates, directions, ratios)


def _leading_subspace(centred: _CentredVectors, count: int) -> Pausable[NDArray[Any]]:
    """Randomised subspace iteration, for vectors whose covariance matrix would be too large."""
    vectors = centred.vectors
    basis = np.random.default_rng(0).normal(size=(vectors.shape[1], count + _EXTRA_DIRECTIONS)).astype(vectors.dtype)
    for _ in range(_ITERATIONS):
        product = np.zeros(basis.shape)
        for _, block in centred.blocks():
            product += block.T @ (block @ basis)
            yield
        basis = np.linalg.qr(product)[0].astype(vectors.dtype)
    return basis
