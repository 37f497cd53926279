"""TensorBoard's smoothing: a debiased exponential moving average, in logged order."""

import numpy as np
from numpy.typing import NDArray

from tbdesk import kernel

MAX_WEIGHT = 0.999


def smoothed(values: NDArray[np.float64], weight: float) -> NDArray[np.float64]:
    """NaN and infinity pass through and leave the average as it was."""
    if not 0 <= weight <= MAX_WEIGHT:
        raise ValueError(f"the smoothing weight must be from 0 to {MAX_WEIGHT}, not {weight}")
    result = np.array(values, np.float64, order="C")
    if weight and len(result):
        kernel.default().smooth(result.data, weight)
    return result
