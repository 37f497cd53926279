"""The axes that the facets of a chart share, in the window and in pictures."""

import math

from tbdesk.charts.figure import Unit
from tbdesk.charts.scale import Scale
from tbdesk.charts.ticks import round_step

_MIN_PART_OF_A_SHARED_X = 0.75
_MAX_ROUNDING_OF_X = 0.08


def common_x(scales: list[Scale], unit: Unit) -> Scale | None:
    """Returns one x range for facets of about the same length, and None for others."""
    x = covering(scales)
    if x is None:
        return None
    lengths = (abs(x.pixel(scale.high) - x.pixel(scale.low)) for scale in scales)
    if min(lengths) < _MIN_PART_OF_A_SHARED_X * abs(x.end - x.start):
        return None
    if x.log or unit is not Unit.COUNT:
        return x
    # A small plot has room for only two or three ticks, so the last one matters.
    step = round_step((x.high - x.low) / 3)
    rounded = math.ceil(x.high / step) * step
    return x._replace(high=rounded) if rounded - x.high <= _MAX_ROUNDING_OF_X * (x.high - x.low) else x


def covering(scales: list[Scale]) -> Scale | None:
    """Returns None if only some of the scales are logarithmic."""
    if len({scale.log for scale in scales}) > 1:
        return None
    return Scale(min(scale.low for scale in scales), max(scale.high for scale in scales), scales[0].log)
