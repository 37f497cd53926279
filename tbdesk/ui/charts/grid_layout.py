"""Where each heading and chart of a grid lies. Arithmetic only."""

from bisect import bisect_right
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from PySide6.QtCore import QRect

from tbdesk.charts.board import SectionLayout
from tbdesk.workspace.charts import ChartSize

Sections = Sequence[tuple[str, list[str]]]

MARGIN = 12
_GAP, _NARROWEST, _LOWEST, _LOWEST_SHARED = 11, 305, 220, 180
_LEAST = 120
_USUAL = ChartSize()


class GridItem(NamedTuple):
    """A chart, or, with no key, its section's heading."""

    section: str
    key: str | None = None


class GridRow(NamedTuple):
    top: int
    height: int
    section: str
    keys: Sequence[str]
    """Empty for a heading."""
    columns: int = 1
    spans: Sequence[int] = ()
    """How many of the columns each chart takes."""

    @property
    def items(self) -> list[GridItem]:
        return [GridItem(self.section, key) for key in self.keys] or [GridItem(self.section)]


class GridLayout:
    def __init__(
        self,
        sections: Sections,
        collapsed: Collection[str],
        width: int,
        height: int,
        heading: int,
        columns: int | None = None,
        forms: Mapping[str, SectionLayout] | None = None,
        sizes: Mapping[str, ChartSize] | None = None,
    ) -> None:
        """Given the most `columns`, the charts share the height instead of keeping their shape."""
        room = width - 2 * MARGIN
        # A few charts get the room that more would have shared.
        fullest = max((len(keys) for _, keys in sections), default=1)
        fitting = max(1, (room + _GAP) // (_NARROWEST + _GAP))
        usual = max(1, min(fitting, columns or max(fullest, min(2, len(sections))), fullest if columns else 99))
        self._width = room
        is_alone = len(sections) == 1 and fullest <= 2
        tallest = height - heading - MARGIN if is_alone else (height - 2 * heading) // 2 - _GAP
        usual_height = max(_LOWEST, min(round((room + _GAP) / usual * 0.8), tallest))
        if columns:
            shared = (height - MARGIN + _GAP // 2) // max(1, -(-fullest // usual)) - _GAP
            usual_height = max(_LOWEST_SHARED if columns == 1 else _LOWEST + 20, shared)
        self.sizes = {name: len(keys) for name, keys in sections}
        self.columns, self.cell = usual, ((room + _GAP) / usual, usual_height)
        self.rows: list[GridRow] = []
        top = 0
        for name, keys in sections:
            has_heading = bool(name or len(sections) > 1)
            if has_heading:
                self.rows.append(GridRow(top, heading, name, ()))
            top += heading if has_heading else _GAP // 2
            across, chart_height = usual, usual_height
            if forms and (form := forms.get(name)):
                across = max(1, min(fitting, form.columns, len(keys)))
                # The next section's heading stays in view, to show that there is more.
                free = height - (heading * min(2, len(sections)) if has_heading else MARGIN)
                chart_height = min(max(form.lowest, free // -(-len(keys) // across) - _GAP + 2), form.highest)
            if name not in collapsed or not has_heading:
                for own, spans, share in _packed(keys, across, sizes or {}):
                    self.rows.append(GridRow(top, max(_LEAST, round(chart_height * share)), name, own, across, spans))
                    top += self.rows[-1].height + _GAP
                top -= _GAP - 4
        self.height = top + MARGIN - 4

    def row_at(self, y: int) -> int:
        return max(0, bisect_right(self.rows, y, key=lambda row: row.top) - 1)

    def between(self, top: int, bottom: int) -> Iterator[tuple[GridItem, QRect]]:
        for row in self.rows[self.row_at(top) : self.row_at(bottom) + 1]:
            for column, item in enumerate(row.items):
                yield item, self.rect(row, column)

    def rect(self, row: GridRow, column: int) -> QRect:
        if not row.keys:
            return QRect(MARGIN, row.top, self._width, row.height)
        pitch = (self._width + _GAP) / row.columns
        left, right = round(sum(row.spans[:column]) * pitch), round(sum(row.spans[: column + 1]) * pitch) - _GAP
        return QRect(MARGIN + left, row.top, right - left, row.height)

    def find(self, item: GridItem) -> tuple[int, int] | None:
        """Its row and column."""
        for index, row in enumerate(self.rows):
            if row.section == item.section and (item.key in row.keys if row.keys else item.key is None):
                return index, row.items.index(item)
        return None

    def neighbour(self, item: GridItem, dx: int, dy: int) -> GridItem:
        index, column = self.find(item) or (0, 0)
        if not 0 <= column + dx < len(self.rows[index].items):
            dy, column = dx, 0 if dx > 0 else self._width
        else:
            column += dx
        if not 0 <= index + dy < len(self.rows):
            return item
        items = self.rows[index + dy].items
        return items[min(column, len(items) - 1)]


def _packed(
    keys: list[str], across: int, sizes: Mapping[str, ChartSize]
) -> Iterator[tuple[list[str], list[int], float]]:
    """Each row's charts, their widths, and the height of the highest of those that were given one."""
    if sizes.keys().isdisjoint(keys):  # As for nearly all of thousands.
        ones = [1] * across
        yield from ((keys[at : at + across], ones[: len(keys) - at], 1) for at in range(0, len(keys), across))
        return
    row: list[str] = []
    spans, heights = list[int](), list[float]()
    for key in keys:
        size = sizes.get(key, _USUAL)
        if sum(spans) + (span := min(size.columns, across)) > across:
            yield row, spans, max(heights, default=1)
            row, spans, heights = [], [], []
        row.append(key)
        spans.append(span)
        heights += [size.height] * (size.height != 1)
    if row:
        yield row, spans, max(heights, default=1)
