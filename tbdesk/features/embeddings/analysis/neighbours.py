"""A point's nearest neighbours in the original space."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.features.embeddings.analysis.pca import row_blocks
from tbdesk.features.embeddings.options import Distance
from tbdesk.model.pausing import Pausable
from tbdesk.series.reduction import Floats


class NearestPoints(NamedTuple):
    points: NDArray[np.intp]
    """The nearest comes first."""
    distances: Floats


def nearest_points(vectors: NDArray[Any], point: int, distance: Distance, count: int) -> Pausable[NearestPoints]:
    """The cosine distance is 1 minus the cosine. A vector of zeros has none, and so is nobody's neighbour."""
    own = vectors[point].astype(np.float64)
    distances = np.empty(len(vectors))
    for rows in row_blocks(vectors):
        block = vectors[rows].astype(np.float64)
        with np.errstate(all="ignore"):
            if distance is Distance.COSINE:
                distances[rows] = (1 - block @ own / (_lengths(block) * np.linalg.norm(own))).clip(0)
            else:
                block -= own
                distances[rows] = _lengths(block)
        yield
    distances[point] = np.nan
    nearest = np.argsort(distances, kind="stable")[:count]
    nearest = nearest[np.isfinite(distances[nearest])]
    return NearestPoints(nearest, distances[nearest])


def _lengths(block: Floats) -> Floats:
    lengths: Floats = np.sqrt(np.einsum("ij,ij->i", block, block))
    return lengths
