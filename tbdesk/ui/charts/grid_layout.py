"""Computes the position of each heading and chart in a grid. No widgets are involved."""

import math
from bisect import bisect_right
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from PySide6.QtCore import QRect

from tbdesk.charts.board import SectionLayout
from tbdesk.workspace.charts import ChartSize

Sections = Sequence[tuple[str, list[str]]]

MARGIN = 12
_GAP = 11
_MIN_WIDTH = 305
_MIN_HEIGHT = 220
_MIN_SHARED_HEIGHT = 180
_MIN_RESIZED_HEIGHT = 120
_MAX_WIDENING = 3
_DEFAULT_SIZE = ChartSize()


class GridItem(NamedTuple):
    """A chart, or a section's heading if `key` is None."""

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
        heading_height: int,
        columns: int | None = None,
        section_layouts: Mapping[str, SectionLayout] | None = None,
        sizes: Mapping[str, ChartSize] | None = None,
    ) -> None:
        """If `columns` limits the number of columns, the charts share the height instead of keeping their shape."""
        room = width - 2 * MARGIN
        sizes = {key: size for key, size in (sizes or {}).items() if size != _DEFAULT_SIZE}
        max_charts = max((len(keys) for _, keys in sections), default=1)
        max_columns = max(1, (room + _GAP) // (_MIN_WIDTH + _GAP))
        if columns:
            default_columns = max(1, min(max_columns, columns, max_charts))
        else:
            default_columns = max(1, min(max_columns, max(max_charts, min(2, len(sections))), 99))
            if len(sections) == 1 and 2 < max_charts <= default_columns:  # One row would leave the lower half empty.
                default_columns = math.ceil(max_charts / 2)
        self._width = room
        is_alone = len(sections) == 1 and max_charts <= 2
        max_height = height - heading_height - MARGIN if is_alone else (height - 2 * heading_height) // 2 - _GAP
        default_height = max(_MIN_HEIGHT, min(round((room + _GAP) / default_columns * 0.8), max_height))
        if columns:
            shared = (height - MARGIN + _GAP // 2) // max(1, math.ceil(max_charts / default_columns)) - _GAP
            default_height = max(_MIN_SHARED_HEIGHT if columns == 1 else _MIN_HEIGHT + 20, shared)
        self.sizes = {name: len(keys) for name, keys in sections}
        self.columns = default_columns
        self.cell = (room + _GAP) / default_columns, default_height
        self.rows: list[GridRow] = []
        top = 0
        for name, keys in sections:
            has_heading = bool(name or len(sections) > 1)
            if has_heading:
                self.rows.append(GridRow(top, heading_height, name, ()))
            top += heading_height if has_heading else _GAP // 2
            row_columns, chart_height = default_columns, default_height
            fills_rows = False
            if section_layouts and (layout := section_layouts.get(name)):
                fitting = (room + _GAP) // ((layout.min_width or _MIN_WIDTH) + _GAP)
                row_columns = max(1, min(fitting, layout.columns, len(keys)))
                # The next section's heading stays in view, to show that there is more.
                free = height - (heading_height * min(2, len(sections)) if has_heading else MARGIN)
                chart_height = min(
                    max(layout.min_height, free // math.ceil(len(keys) / row_columns) - _GAP + 2), layout.max_height
                )
            elif not columns and sizes.keys().isdisjoint(keys):
                row_columns = _filling_columns(len(keys), default_columns)
                fills_rows = row_columns < len(keys) <= 2 * row_columns  # In a longer section, a gap is hardly seen.
            if name not in collapsed or not has_heading:
                for row_keys, spans, factor in _pack_rows(keys, row_columns, sizes):
                    row_height = max(_MIN_RESIZED_HEIGHT, round(chart_height * factor))
                    used_columns = len(row_keys) if fills_rows else row_columns
                    self.rows.append(GridRow(top, row_height, name, row_keys, used_columns, spans))
                    top += row_height + _GAP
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
        """Returns the item's row and column."""
        for index, row in enumerate(self.rows):
            if row.section == item.section and (item.key in row.keys if row.keys else item.key is None):
                return index, row.items.index(item)
        return None

    def neighbour(self, item: GridItem, dx: int, dy: int) -> GridItem:
        index, column = self.find(item) or (0, 0)
        if not 0 <= column + dx < len(self.rows[index].items):
            # Wrap to the start of the next row, or to the end of the previous one.
            dy = dx
            column = 0 if dx > 0 else self._width
        else:
            column += dx
        if not 0 <= index + dy < len(self.rows):
            return item
        items = self.rows[index + dy].items
        return items[min(column, len(items) - 1)]


def _filling_columns(charts: int, most: int) -> int:
    """Returns the fewest columns that need no more rows, so that the charts fill them. Four make two rows of two."""
    rows = math.ceil(charts / most) or 1
    return max(math.ceil(charts / rows), math.ceil(most / _MAX_WIDENING))


def _pack_rows(
    keys: list[str], row_columns: int, sizes: Mapping[str, ChartSize]
) -> Iterator[tuple[list[str], list[int], float]]:
    """Yields each row's keys, their widths in columns, and the largest custom height factor, or 1 if there is none."""
    if sizes.keys().isdisjoint(keys):  # The fast path, for sections without resized charts.
        ones = [1] * row_columns
        yield from ((keys[at : at + row_columns], ones[: len(keys) - at], 1) for at in range(0, len(keys), row_columns))
        return
    row: list[str] = []
    spans: list[int] = []
    heights: list[float] = []
    for key in keys:
        size = sizes.get(key, _DEFAULT_SIZE)
        span = min(size.columns, row_columns)
        if sum(spans) + span > row_columns:
            yield row, spans, max(heights, default=1)
            row, spans, heights = [], [], []
        row.append(key)
        spans.append(span)
        if size.height != 1:
            heights.append(size.height)
    if row:
        yield row, spans, max(heights, default=1)
