"""The mapping between an axis's values and its pixels."""

import math
import sys
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tbdesk.charts.clipping import Box
from tbdesk.series.reduction import Floats

LARGEST = sys.float_info.max
_FAR = 1e9  # In lengths of the axis. Anything further off is drawn as if it were there.


class Scale(NamedTuple):
    """Linear arithmetic is done on halves, so that a range as wide as float64's own does not overflow."""

    low: float
    high: float
    log: bool = False
    start: float = 0.0
    end: float = 1.0

    def _warped(self) -> tuple[float, float]:
        low, high = (math.log10(self.low), math.log10(self.high)) if self.log else (self.low / 2, self.high / 2)
        return low, (high - low) or 5e-324

    def pixels(self, values: NDArray[Any]) -> Floats:
        origin, length = self._warped()
        with np.errstate(all="ignore"):
            shares = ((np.log10(values) if self.log else values * 0.5) - origin) / length
        result: Floats = np.minimum(np.maximum(shares, -_FAR), _FAR) * (self.end - self.start) + self.start
        return result

    def pixels_within(self, values: NDArray[Any]) -> Floats:
        """As `pixels`, but quicker, for values that lie on the axis."""
        if self.log or not 1e-300 < self.high - self.low < 1e300:
            return self.pixels(values)
        result: Floats = values - float(self.low)
        result *= (self.end - self.start) / (self.high - self.low)
        result += self.start
        return result

    def pixel(self, value: float) -> float:
        """NaN for a value that the axis cannot show."""
        if not math.isfinite(value) or (self.log and value <= 0):
            return math.nan
        origin, length = self._warped()
        share = ((math.log10(value) if self.log else value / 2) - origin) / length
        return min(max(share, -_FAR), _FAR) * (self.end - self.start) + self.start

    def values(self, pixels: Floats) -> Floats:
        origin, length = self._warped()
        with np.errstate(all="ignore"):
            warped = origin + (pixels - self.start) / (self.end - self.start) * length
            return (10.0**warped).clip(5e-324, LARGEST) if self.log else (warped * 2).clip(-LARGEST, LARGEST)

    def value(self, pixel: float) -> float:
        return float(self.values(np.array([pixel]))[0])

    def between(self, first: float, second: float) -> Self:
        """The scale on which what now lies between two pixels fills the axis."""
        low, high = sorted((self.value(first), self.value(second)))
        return self._replace(low=low, high=high)

    def zoomed(self, pivot: float, factor: float) -> Self:
        return self.between(pivot + (self.start - pivot) / factor, pivot + (self.end - pivot) / factor)

    def shifted(self, pixels: float) -> Self:
        return self.between(self.start - pixels, self.end - pixels)


def is_resolvable(low: float, high: float) -> bool:
    """Whether float64 has enough numbers in the range to draw it."""
    return high / 2 - low / 2 > max(abs(low), abs(high)) * 1e-14 and high / 2 - low / 2 > 1e-305


class Frame(NamedTuple):
    """A chart's plotting area. `y` runs from the bottom pixel to the top one, unless it lists rows."""

    x: Scale
    y: Scale
    columns: Floats
    """The x value at each edge of the columns that lines are reduced to."""
    marks_beyond: bool
    """Whether values above and below the range are marked at its edge."""
    point_spacing: float = 12
    """The room that each point of a line needs to get a marker of its own."""
    marks_dense_lines: bool = False
    """Where there is less room, as many points as fit get one."""
    right: Scale | None = None

    @property
    def box(self) -> Box:
        return Box(self.x.start, min(self.y.end, self.y.start), self.x.end, max(self.y.end, self.y.start))


def make_frame(x: Scale, y: Scale, density: float, marks_beyond: bool) -> Frame:
    """`density` is the number of device pixels to a pixel."""
    columns = x.values(np.linspace(x.start, x.end, max(1, round((x.end - x.start) * density)) + 1))
    columns[0], columns[-1] = x.low, math.nextafter(x.high, math.inf)
    return Frame(x, y, np.maximum.accumulate(columns), marks_beyond)
