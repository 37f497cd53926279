"""What a tensor's values come to."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def statistics_of(array: NDArray[Any]) -> dict[str, float]:
    """Of the finite values; for complex ones, of their magnitudes. The deviation is the population's."""
    if array.dtype.kind == "O":
        return {}
    with np.errstate(all="ignore"):
        values = (abs(array) if array.dtype.kind == "c" else array).astype(np.float64).ravel()
        finite = values[np.isfinite(values)]
        found = (
            {"Min": finite.min(), "Max": finite.max(), "Mean": finite.mean(), "Std": finite.std()}
            if len(finite)
            else {}
        )
    counts = {"Zeros": finite == 0, "NaN": np.isnan(values), "Infinite": np.isinf(values)}
    return {name: float(value) for name, value in found.items()} | {
        name: int(mask.sum()) for name, mask in counts.items()
    }
