"""The numbers that stand for keys and colours in a report."""

from typing import Any

from tbdesk.charts import palette
from tbdesk.model.colours import is_baseline_slot


class LineStyles:
    """Numbers the keys and the slots of a whole report. A key is often a path, so only its number is written."""

    def __init__(self) -> None:
        self._keys: dict[str, int] = {}
        self._slots: dict[int, int] = {}

    def key(self, key: str) -> int:
        return self._keys.setdefault(key, len(self._keys))

    def style(self, slot: int) -> int:
        return self._slots.setdefault(slot, len(self._slots))

    def as_data(self) -> list[dict[str, Any]]:
        return [
            {
                "light": palette.colour(slot, dark=False),
                "dark": palette.colour(slot, dark=True),
                "dashes": palette.dashes(slot),
                "width": 1.8 if is_baseline_slot(slot) else 1,
            }
            for slot in self._slots
        ]
