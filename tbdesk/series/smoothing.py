"""TensorBoard's smoothing: a debiased exponential moving average, in logged order."""

import numpy as np
from numpy.typing import NDArray

from tbdesk import kernel
from tbdesk.model.charts import check_weight


def smoothed(values: NDArray[np.float64], weight: float) -> NDArray[np.float64]:
    """NaN and infinity pass through and leave the average as it was."""
    check_weight(weight)
    result = np.array(values, np.float64, order="C")
    if weight and len(result):
        kernel.default().smooth(result.data, weight)
    return result
