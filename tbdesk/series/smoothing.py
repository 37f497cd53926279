"""TensorBoard's smoothing: a debiased exponential moving average, in logged order."""

import numpy as np
from numpy.typing import NDArray

from tbdesk import kernel
from tbdesk.model.charts import check_weight

Average = tuple[float, float]
"""The average so far, and the weight that its start still has."""
NO_AVERAGE: Average = (0.0, 1.0)


def smoothed(values: NDArray[np.float64], weight: float) -> NDArray[np.float64]:
    """NaN and infinity pass through and leave the average as it was."""
    return smoothed_after(NO_AVERAGE, values, weight)[0]


def smoothed_after(average: Average, values: NDArray[np.float64], weight: float) -> tuple[NDArray[np.float64], Average]:
    """Smooths the next part of a series. The result is the same to the last bit however the series is divided."""
    check_weight(weight)
    result = np.array(values, np.float64, order="C")
    if weight and len(result):
        average = kernel.default().smooth(result.data, weight, average)
    return result, average
