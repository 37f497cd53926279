"""A layer's lines as arrays, for a renderer that zooms by itself."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.series.reduction import Floats


class PlainLine(NamedTuple):
    """Arrays of equal length. `x` is as the axis shows it, and never decreases."""

    x: Floats
    values: Floats
    smoothed: Floats | None
    steps: NDArray[np.int64]
    is_connected: bool = True
    is_abandoned: bool = False
    is_stepped: bool = False
    band: tuple[Floats, Floats] | None = None
    runs: NDArray[np.int64] | None = None
    """For a group, the number of its runs at each point."""
