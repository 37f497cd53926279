"""Reduces lines for a report. Every point that is kept is one of the line, and each stretch keeps its extremes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tbdesk.charts.plain_lines import PlainLine
from tbdesk.charts.scale import Scale
from tbdesk.report.packing import ChartPacker
from tbdesk.series.reduction import Floats, Indices
from tbdesk.series.thinning import thinned

MIN_POINTS = 100
MAX_POINTS = 20_000


def points_per_line(sizes: Sequence[int], total: float) -> int:
    """Returns the largest limit at which the lines have `total` points. Short lines leave their share to long ones."""
    for index, size in enumerate(ordered := sorted(sizes)):
        share = total / (len(ordered) - index)
        if size > share:
            return int(min(max(share, MIN_POINTS), MAX_POINTS))
        total -= size
    return MAX_POINTS


def in_view(line: PlainLine, x: Scale) -> slice:
    """Includes one more point on each side, so that the line reaches the edges."""
    start, stop = int(line.x.searchsorted(x.low)), int(line.x.searchsorted(x.high, "right"))
    return slice(max(0, start - 1), min(len(line.x), stop + 1))


def kept_points(line: PlainLine, x: Scale, limit: int) -> Indices:
    part = in_view(line, x)
    if part.stop - part.start <= limit:
        return np.arange(part.start, part.stop)
    columns = [column[part] for column in _columns(line)]
    count = max(2, limit // (2 + 2 * len(columns)))  # A bin keeps its ends, and two extremes of each column.
    positions = line.x[part]
    # The bins cover only this line, so that a short run beside a long one keeps its shape.
    covered = x._replace(low=max(x.low, positions.item(0)), high=min(x.high, positions.item(-1)), start=0, end=1)
    if covered.low < covered.high:
        starts = positions.searchsorted(covered.values(np.arange(count) / count))
    else:
        starts = np.arange(count) * len(positions) // count
    starts = np.unique(np.r_[0, starts[starts < len(positions)]])
    kept: Indices = part.start + thinned(columns, starts)
    return kept


def _columns(line: PlainLine) -> list[Floats]:
    return [line.values, *([] if line.smoothed is None else [line.smoothed]), *(line.band or ())]


def packed_line(line: PlainLine, kept: Indices, has_steps: bool, packer: ChartPacker) -> dict[str, Any]:
    """`has_steps` says whether the chart's samples count anything."""
    x, steps = line.x[kept], line.steps[kept]
    arrays = {
        "x": x,
        "values": line.values[kept],
        "smoothed": None if line.smoothed is None else line.smoothed[kept],
        "steps": steps if has_steps and (steps >= 0).all() and (steps != x).any() else None,
        "lower": line.band[0][kept] if line.band else None,
        "upper": line.band[1][kept] if line.band else None,
        "runs": None if line.runs is None else line.runs[kept],
    }
    switches = {"dots": not line.is_connected, "abandoned": line.is_abandoned, "stepped": line.is_stepped}
    return {
        "arrays": {name: packer.array(array) for name, array in arrays.items() if array is not None},
        **{name: True for name, is_set in switches.items() if is_set},
    }
