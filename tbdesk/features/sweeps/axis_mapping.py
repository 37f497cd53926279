"""Where values of any kind lie on an axis that runs from 0 to 1."""

import math
from typing import Any

import numpy as np

from tbdesk.charts.figure import Unit
from tbdesk.charts.numbers import value_text
from tbdesk.charts.scale import Scale, is_resolvable
from tbdesk.charts.ticks import ticks
from tbdesk.features.sweeps.model import Dimension
from tbdesk.model.text import natural_key

_MOST_LISTED, _LOG_RATIO = 8, 100


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) <= 1.79e308


def cell_label(value: Any, digits: int = 4) -> str:
    if value is None:
        return "–"
    if _is_number(value) and (len(exact := f"{value:g}") <= 6 and float(exact) == value and "e" not in exact):
        return exact
    return value_text(value, digits) if isinstance(value, float) else str(value)[:200]


class AxisMapping:
    """Numbers keep their distances. Texts, NaN and blanks get a place each, below them."""

    def __init__(self, dimension: Dimension) -> None:
        values = dimension.values
        numbers = sorted({float(value) for value in values if _is_number(value)})
        names = sorted({cell_label(value) for value in values if not _is_number(value)}, key=natural_key)
        self.can_be_log = len(numbers) > 1 and numbers[0] > 0
        self.is_log = self.can_be_log and (numbers[-1] >= _LOG_RATIO * numbers[0]) != dimension.is_flipped
        floor = min(0.5, 0.14 * len(names)) if len(numbers) > 1 else 1.0
        spread = [*names, *map(cell_label, numbers[:1] if len(numbers) == 1 else ())]
        gaps = len(spread) - (len(numbers) < 2)
        places = {name: floor * index / gaps if gaps else 0.5 for index, name in enumerate(spread)}
        self.ticks = [(share, name) for name, share in places.items()]
        if len(numbers) > 1:
            scale = Scale(numbers[0], numbers[-1], self.is_log, floor, 1)
            marked = [(number, cell_label(number)) for number in numbers]
            if len(numbers) > _MOST_LISTED:
                is_wide = is_resolvable(numbers[0], numbers[-1])
                marked = [*ticks(scale, Unit.NUMBER, (1 - floor) / 6, lambda _: 0)] if is_wide else marked[:1]
            self.ticks += [(scale.pixel(number), label) for number, label in marked]

        def share_of(value: Any) -> float:
            if not _is_number(value):
                return places[cell_label(value)]
            return scale.pixel(value) if len(numbers) > 1 else places[spread[-1]]

        self.shares = np.array(list(map(share_of, values)))
        self.heat = np.where(
            [_is_number(value) for value in values], (self.shares - floor) / (1 - floor or math.inf), np.nan
        )
        """From 0 to 1 among the numbers, and NaN for the rest."""
        self.title = dimension.title + " (log)" * self.is_log
