"""Where each heading and chart of a grid lies. Arithmetic only."""

from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from PySide6.QtCore import QRect

Sections = Sequence[tuple[str, list[str]]]

MARGIN = 12
_GAP, _NARROWEST, _LOWEST, _LOWEST_SHARED = 11, 305, 220, 180


class Item(NamedTuple):
    """A chart, or, with no key, its section's heading."""

    section: str
    key: str | None = None


class Row(NamedTuple):
    top: int
    height: int
    section: str
    keys: Sequence[str]
    """Empty for a heading."""

    @property
    def items(self) -> list[Item]:
        return [Item(self.section, key) for key in self.keys] or [Item(self.section)]


class GridLayout:
    def __init__(
        self,
        sections: Sections,
        collapsed: Collection[str],
        width: int,
        height: int,
        heading: int,
        columns: int | None = None,
    ) -> None:
        """Given the most `columns`, the charts share the height instead of keeping their shape."""
        room = width - 2 * MARGIN
        # A few charts get the room that more would have shared.
        fullest = max((len(keys) for _, keys in sections), default=1)
        self._columns = max(
            1,
            min(
                (room + _GAP) // (_NARROWEST + _GAP),
                columns or max(fullest, min(2, len(sections))),
                fullest if columns else 99,
            ),
        )
        self._pitch = (room + _GAP) / self._columns
        self._width = room
        tallest = (
            height - heading - MARGIN if len(sections) == 1 and fullest <= 2 else (height - 2 * heading) // 2 - _GAP
        )
        chart_height = max(_LOWEST, min(round(self._pitch * 0.8), tallest))
        if columns:
            chart_height = max(
                _LOWEST_SHARED if columns == 1 else _LOWEST + 20,
                (height - MARGIN + _GAP // 2) // -(-fullest // self._columns) - _GAP,
            )
        self.sizes = {name: len(keys) for name, keys in sections}
        self.rows: list[Row] = []
        top = 0
        for name, keys in sections:
            if name or len(sections) > 1:
                self.rows.append(Row(top, heading, name, ()))
                top += heading
            else:
                top += _GAP // 2
            if name not in collapsed or not (name or len(sections) > 1):
                for start in range(0, len(keys), self._columns):
                    self.rows.append(Row(top, chart_height, name, keys[start : start + self._columns]))
                    top += chart_height + _GAP
                top -= _GAP - 4
        self.height = top + MARGIN - 4

    def row_at(self, y: int) -> int:
        return max(0, bisect_right(self.rows, y, key=lambda row: row.top) - 1)

    def between(self, top: int, bottom: int) -> Iterator[tuple[Item, QRect]]:
        for row in self.rows[self.row_at(top) : self.row_at(bottom) + 1]:
            for column, item in enumerate(row.items):
                yield item, self.rect(row, column)

    def rect(self, row: Row, column: int) -> QRect:
        if not row.keys:
            return QRect(MARGIN, row.top, self._width, row.height)
        left, right = round(column * self._pitch), round((column + 1) * self._pitch) - _GAP
        return QRect(MARGIN + left, row.top, right - left, row.height)

    def find(self, item: Item) -> tuple[int, int] | None:
        """Its row and column."""
        for index, row in enumerate(self.rows):
            if row.section == item.section and (item.key in row.keys if row.keys else item.key is None):
                return index, row.items.index(item)
        return None

    def neighbour(self, item: Item, dx: int, dy: int) -> Item:
        index, column = self.find(item) or (0, 0)
        if not 0 <= column + dx < len(self.rows[index].items):
            dy, column = dx, 0 if dx > 0 else self._columns
        else:
            column += dx
        if not 0 <= index + dy < len(self.rows):
            return item
        items = self.rows[index + dy].items
        return items[min(column, len(items) - 1)]
