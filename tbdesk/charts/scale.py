"""The mapping between an axis's values and its pixels."""

import math
import sys
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tbdesk.charts.clipping import Box
from tbdesk.series.reduction import Floats

MAX_FLOAT = sys.float_info.max
_MAX_DISTANCE = 1e9  # In axis lengths. More distant points are drawn at this distance.


class Scale(NamedTuple):
    """Linear scales compute with halved values, so that even the full range of float64 does not overflow."""

    low: float
    high: float
    log: bool = False
    start: float = 0.0
    end: float = 1.0

    def _origin_and_length(self) -> tuple[float, float]:
        low, high = (math.log10(self.low), math.log10(self.high)) if self.log else (self.low / 2, self.high / 2)
        return low, (high - low) or 5e-324

    def pixels(self, values: NDArray[Any]) -> Floats:
        origin, length = self._origin_and_length()
        with np.errstate(all="ignore"):
            fractions = ((np.log10(values) if self.log else values * 0.5) - origin) / length
        fractions = np.minimum(np.maximum(fractions, -_MAX_DISTANCE), _MAX_DISTANCE)
        result: Floats = fractions * (self.end - self.start) + self.start
        return result

    def pixels_within(self, values: NDArray[Any]) -> Floats:
        """A faster form of `pixels`, for values that are within the axis range."""
        if self.log or not 1e-300 < self.high - self.low < 1e300:
            return self.pixels(values)
        result: Floats = values - float(self.low)
        result *= (self.end - self.start) / (self.high - self.low)
        result += self.start
        return result

    def pixel(self, value: float) -> float:
        """Returns NaN for a value that the axis cannot show."""
        if not math.isfinite(value) or (self.log and value <= 0):
            return math.nan
        origin, length = self._origin_and_length()
        fraction = ((math.log10(value) if self.log else value / 2) - origin) / length
        return min(max(fraction, -_MAX_DISTANCE), _MAX_DISTANCE) * (self.end - self.start) + self.start

    def values(self, pixels: Floats) -> Floats:
        origin, length = self._origin_and_length()
        with np.errstate(all="ignore"):
            transformed = origin + (pixels - self.start) / (self.end - self.start) * length
            if self.log:
                return (10.0**transformed).clip(5e-324, MAX_FLOAT)
            return (transformed * 2).clip(-MAX_FLOAT, MAX_FLOAT)

    def value(self, pixel: float) -> float:
        return float(self.values(np.array([pixel]))[0])

    def between(self, first: float, second: float) -> Self:
        """Returns this scale zoomed to the range between two pixels."""
        low, high = sorted((self.value(first), self.value(second)))
        return self._replace(low=low, high=high)

    def zoomed(self, pivot: float, factor: float) -> Self:
        return self.between(pivot + (self.start - pivot) / factor, pivot + (self.end - pivot) / factor)

    def shifted(self, pixels: float) -> Self:
        return self.between(self.start - pixels, self.end - pixels)


def is_resolvable(low: float, high: float) -> bool:
    """Returns whether the range has enough distinct float64 values to be drawn."""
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
    """The pixels that a line needs per point for every point to get a marker."""
    marks_dense_lines: bool = False
    """Whether denser lines get markers too, on as many points as fit."""
    right: Scale | None = None

    @property
    def box(self) -> Box:
        return Box(self.x.start, min(self.y.end, self.y.start), self.x.end, max(self.y.end, self.y.start))


def make_frame(x: Scale, y: Scale, density: float, marks_beyond: bool) -> Frame:
    """`density` is the number of device pixels per logical pixel."""
    columns = x.values(np.linspace(x.start, x.end, max(1, round((x.end - x.start) * density)) + 1))
    columns[0], columns[-1] = x.low, math.nextafter(x.high, math.inf)
    return Frame(x, y, np.maximum.accumulate(columns), marks_beyond)
