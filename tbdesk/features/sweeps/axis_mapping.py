"""Maps values of any type to positions on an axis from 0 to 1."""

import math
from typing import Any

import numpy as np

from tbdesk.charts.figure import Unit
from tbdesk.charts.numbers import value_text
from tbdesk.charts.scale import Scale, is_resolvable
from tbdesk.charts.ticks import ticks
from tbdesk.features.sweeps.model import Dimension
from tbdesk.model.caching import cached_per_object
from tbdesk.model.pacing import paced
from tbdesk.model.text import natural_key
from tbdesk.runs.table import HPARAM

_MAX_LABELLED_VALUES = 8
_LOG_RATIO = 100


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) <= 1.79e308


def cell_label(value: Any, digits: int = 4) -> str:
    if value is None:
        return "–"
    if _is_number(value):
        if _is_short(float(value)) and not float(value).is_integer():
            value = float(f"{value:.3g}")
        text = f"{value:g}"
        if len(text) <= 6 and float(text) == value and "e" not in text:
            return text
    return value_text(value, digits) if isinstance(value, float) else str(value)[:200]


def _labelled_numbers(numbers: list[float], scale: Scale, is_chosen: bool) -> list[tuple[float, str]]:
    """The few values of a grid, such as 16, 64 and 256, label themselves. All other numbers get round ticks."""
    is_grid = is_chosen and len(numbers) <= _MAX_LABELLED_VALUES and all(map(_is_short, numbers))
    if is_grid:
        return [(number, cell_label(number)) for number in numbers]
    if not is_resolvable(numbers[0], numbers[-1]):
        return [(numbers[0], cell_label(numbers[0]))]
    return [*ticks(scale, Unit.NUMBER, (scale.end - scale.start) / 6, lambda _: 0)]


def _is_short(number: float) -> bool:
    """Allows for the rounding of a float32."""
    return number.is_integer() or math.isclose(float(f"{number:.3g}"), number, rel_tol=1e-7)


class AxisMapping:
    """Numbers are placed to scale. Each text, NaN and blank gets a position of its own below the numbers."""

    def __init__(self, dimension: Dimension) -> None:
        values = dimension.values
        numbers = sorted({float(value) for value in paced(values) if _is_number(value)})
        names = sorted({cell_label(value) for value in paced(values) if not _is_number(value)}, key=natural_key)
        self.can_be_log = len(numbers) > 1 and numbers[0] > 0
        self.is_log = self.can_be_log and (numbers[-1] >= _LOG_RATIO * numbers[0]) != dimension.is_flipped
        numbers_start = min(0.5, 0.14 * len(names)) if len(numbers) > 1 else 1.0
        categories = [*names, *map(cell_label, numbers[:1] if len(numbers) == 1 else ())]
        gaps = len(categories) if len(numbers) > 1 else len(categories) - 1
        positions = {name: numbers_start * index / gaps if gaps else 0.5 for index, name in enumerate(categories)}
        self.ticks = [(position, name) for name, position in positions.items()]
        self.numbers_start = numbers_start
        self.number_ticks: list[tuple[float, str]] = []
        self.scale: Scale | None = None
        if len(numbers) > 1:
            scale = self.scale = Scale(numbers[0], numbers[-1], self.is_log, numbers_start, 1)
            labelled = _labelled_numbers(numbers, scale, is_chosen=dimension.id.startswith(HPARAM))
            self.number_ticks = [(scale.pixel(number), label) for number, label in labelled]
            self.ticks += self.number_ticks

        def position_of(value: Any) -> float:
            if not _is_number(value):
                return positions[cell_label(value)]
            return scale.pixel(value) if len(numbers) > 1 else positions[categories[-1]]

        self.shares = np.array(list(map(position_of, paced(values))))
        self.heat = np.where(
            [_is_number(value) for value in paced(values)],
            (self.shares - numbers_start) / (1 - numbers_start or math.inf),
            np.nan,
        )
        """Each value's position from 0 to 1 among the numbers, or NaN if it is not a number."""
        self.title = f"{dimension.title} (log)" if self.is_log else dimension.title


@cached_per_object
def mapping_of(dimension: Dimension) -> AxisMapping:
    return AxisMapping(dimension)
