"""Statistics for a range of batches."""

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
    """The key is the name of a column of Batches."""
    empty_share: float | None
    per_second: float | None


def batch_statistics(
    batches: Batches, seconds: Floats | None, x: Floats, low: float, high: float
) -> Pausable[BatchStatistics]:
    """Returns the statistics of the batches whose `x` is from `low` to `high`."""
    chosen = (x >= low) & (x <= high)
    times = {}
    for name in ("pipeline_ms", "push_ms", "batch_ms"):
        values = _chosen_values(getattr(batches, name), chosen)
        if len(values):
            yield
            times[name] = TimeStatistics(
                float(values.mean()), *map(float, np.percentile(values, [50, 95], overwrite_input=True))
            )
            yield
    depths, delivery_times = _chosen_values(batches.depth, chosen), _chosen_values(seconds, chosen)
    elapsed = float(np.ptp(delivery_times)) if len(delivery_times) else 0
    empty_share = float((depths == 0).mean()) if len(depths) else None
    return BatchStatistics(
        int(chosen.sum()), times, empty_share, (len(delivery_times) - 1) / elapsed if elapsed else None
    )


def _chosen_values(column: Floats | None, chosen: NDArray[np.bool_]) -> Floats:
    return np.empty(0) if column is None else column[chosen & ~np.isnan(column)]
