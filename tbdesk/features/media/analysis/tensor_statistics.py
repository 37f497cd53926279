"""Summary statistics of a tensor's values."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def statistics_of(array: NDArray[Any]) -> dict[str, float]:
    """Min, Max, Mean and Std (of the population) cover the finite values. Complex values count as their magnitudes."""
    if array.dtype.kind == "O":
        return {}
    statistics: dict[str, float] = {}
    with np.errstate(all="ignore"):
        values = (abs(array) if array.dtype.kind == "c" else array).astype(np.float64).ravel()
        finite = values[np.isfinite(values)]
        if len(finite):
            measures = {"Min": finite.min(), "Max": finite.max(), "Mean": finite.mean(), "Std": finite.std()}
            statistics = {name: float(value) for name, value in measures.items()}
    masks = {"Zeros": finite == 0, "NaN": np.isnan(values), "Infinite": np.isinf(values)}
    return statistics | {name: int(mask.sum()) for name, mask in masks.items()}
