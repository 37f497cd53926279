"""A value of the run table as the window and a report show it."""

from typing import Any

from tbdesk.charts.numbers import brief_duration, short_count, value_text
from tbdesk.model.text import printable
from tbdesk.runs.table import AGE, DIFFERENCE, POINTS, TIME_LEFT, RunColumn, cell_text


def shown_text(column: RunColumn, value: Any, max_length: int = 200) -> str:
    if column.id in (AGE, TIME_LEFT) and value is not None:
        return brief_duration(value) + (" ago" if column.id == AGE else "")
    if column.id.startswith(DIFFERENCE) and value is not None:
        return ("+" if value > 0 else "") + value_text(value, 4)
    if isinstance(value, float) and not (value.is_integer() and abs(value) < 1e15):
        return value_text(value, 5) if column.metric else f"{value:.6g}".replace("e-0", "e-")
    return short_count(value) if column.id == POINTS else printable(cell_text(value)[:max_length])
