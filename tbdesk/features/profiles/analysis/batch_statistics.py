"""Figures for a stretch of batches."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.features.profiles.model import Batches
from tbdesk.model.pausing import Pausable
from tbdesk.series.reduction import Floats


class TimeStatistics(NamedTuple):
    mean: float
    median: float
    p95: float


class BatchStatistics(NamedTuple):
    batches: int
    times: dict[str, TimeStatistics]
    """By the name of a column of Batches."""
    empty_share: float | None
    per_second: float | None


def batch_statistics(
    batches: Batches, seconds: Floats | None, x: Floats, low: float, high: float
) -> Pausable[BatchStatistics]:
    """Of the batches whose `x` is from `low` to `high`."""
    chosen = (x >= low) & (x <= high)
    times = {}
    for name in ("pipeline_ms", "push_ms", "batch_ms"):
        if len(values := _known(getattr(batches, name), chosen)):
            yield
            times[name] = TimeStatistics(
                float(values.mean()), *map(float, np.percentile(values, [50, 95], overwrite_input=True))
            )
            yield
    depths, moments = _known(batches.depth, chosen), _known(seconds, chosen)
    elapsed = float(np.ptp(moments)) if len(moments) else 0
    empty_share = float((depths == 0).mean()) if len(depths) else None
    return BatchStatistics(int(chosen.sum()), times, empty_share, (len(moments) - 1) / elapsed if elapsed else None)


def _known(column: Floats | None, chosen: NDArray[np.bool_]) -> Floats:
    return np.empty(0) if column is None else column[chosen & ~np.isnan(column)]
