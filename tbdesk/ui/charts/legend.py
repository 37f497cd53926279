"""A saved picture's legend and captions. Any thread may use it."""

import math
from collections.abc import Iterable

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QFontMetricsF, QPainter

from tbdesk.charts.clipping import Box
from tbdesk.charts.figure import Figure
from tbdesk.charts.picture import LegendPlace, PictureOptions
from tbdesk.charts.shapes import Polyline, Shape
from tbdesk.model.text import natural_key
from tbdesk.ui.charts.pens import PaintStyle, PaintTarget, paint_swatch
from tbdesk.ui.charts.plot import chart_font, fitted

_MAX_ENTRIES = 64
_MAX_ENTRIES_TO_MOVE = 6
_SWATCH_WIDTH = 26
_SWATCH_ROOM = 32
_SPACING = 18
_ROW_HEIGHT = 17
_MARGIN = 14
_Entry = tuple[str, int | None]


class Legend:
    def __init__(self, figures: Iterable[Figure], options: PictureOptions) -> None:
        self.place = options.legend
        entries: set[tuple[str, int]] = set()
        colours: set[tuple[str, int]] = set()
        self._captions: dict[str, None] = {}
        for figure in figures:
            if not figure.has_legend and self.place is not LegendPlace.NONE:
                entries.update((layer.label, layer.slot) for layer in figure.layers if figure.legend is None)
                colours.update(figure.legend or ())
            if options.has_captions:
                self._captions.update(dict.fromkeys(figure.captions))
        labels = {label for label, _ in entries}
        entries.update(entry for entry in colours if entry[0] not in labels)
        self._all_entries = sorted(entries, key=lambda entry: (natural_key(entry[0]), entry[1]))
        self._entries = self._first_entries(_MAX_ENTRIES)
        self._font = chart_font(PaintTarget.VECTOR)
        self._metrics = QFontMetricsF(self._font)
        widths = [self._metrics.horizontalAdvance(fitted(label, self._metrics, 2000)) for label, _ in self._entries]
        self._entry_width = _SWATCH_ROOM + max(widths, default=0) + _SPACING

    def move_below_if_wide(self, chart_width: float) -> None:
        """A legend too wide for a corner goes below the chart, unless its many rows would squeeze the chart."""
        if (
            self.place is LegendPlace.INSIDE
            and self._entry_width > chart_width * 2 / 3
            and len(self._all_entries) <= _MAX_ENTRIES_TO_MOVE
        ):
            self.place = LegendPlace.BELOW

    def height(self, width: float) -> float:
        """Returns the height of the entries and captions below the charts."""
        rows = self._grid(width)[1] + len(self._captions)
        return rows * _ROW_HEIGHT + 10 if rows else 0

    def side_width(self, width: float) -> float:
        return min(self._entry_width, width / 3) if self.place is LegendPlace.RIGHT and self._entries else 0

    def paint_below(self, painter: QPainter, area: QRectF, paint_style: PaintStyle) -> None:
        columns, rows = self._grid(area.width())
        width = min(self._entry_width, area.width() - 2 * _MARGIN)
        start = area.center().x() - (columns * width - _SPACING) / 2
        painter.setFont(self._font)
        for index, entry in enumerate(self._entries if rows else ()):
            self._paint_entry(
                painter,
                start + index // rows * width,
                area.top() + index % rows * _ROW_HEIGHT,
                width,
                entry,
                paint_style,
            )
        painter.setPen(QColor(paint_style.theme.muted))
        for row, caption in enumerate(self._captions, rows):
            text = fitted(caption, self._metrics, area.width() - 4)
            left = area.center().x() - self._metrics.horizontalAdvance(text) / 2
            painter.drawText(QPointF(left, area.top() + (row + 0.85) * _ROW_HEIGHT), text)

    def paint_within(
        self, painter: QPainter, area: QRectF, paint_style: PaintStyle, shapes: Iterable[Shape] = ()
    ) -> None:
        """Paints as many entries as fit, in a corner of `area`. An automatic corner covers the least of `shapes`."""
        entries = self._first_entries(max(1, min(_MAX_ENTRIES, int(area.height() / _ROW_HEIGHT))))
        width = min(self._entry_width, area.width())
        lefts = {"right": area.right() - width + _SPACING - 4, "left": area.left() + 4}
        tops = {"upper": area.top(), "lower": area.bottom() - len(entries) * _ROW_HEIGHT}
        corners = {f"{down}-{across}": (lefts[across], tops[down]) for down in tops for across in lefts}
        left, top = corners.get(self.place, corners["upper-left"])
        if self.place is LegendPlace.INSIDE:
            lines = [shape for shape in shapes if isinstance(shape, Polyline)]
            boxes = (Box(x, y, x + width - _SPACING, y + len(entries) * _ROW_HEIGHT) for x, y in corners.values())
            left, top = min(boxes, key=lambda box: sum(box.contains(line.x, line.y).mean() for line in lines))[:2]
        if entries and self.place is not LegendPlace.RIGHT:
            background = QColor(paint_style.theme.card)
            background.setAlphaF(0.8)
            painter.fillRect(QRectF(left - 3, top, width - _SPACING + 6, len(entries) * _ROW_HEIGHT), background)
        painter.setFont(self._font)
        for row, entry in enumerate(entries):
            self._paint_entry(painter, left, top + row * _ROW_HEIGHT, width, entry, paint_style)

    def _paint_entry(
        self, painter: QPainter, left: float, top: float, width: float, entry: _Entry, paint_style: PaintStyle
    ) -> None:
        label, slot = entry
        middle = top + _ROW_HEIGHT / 2
        if slot is not None:
            paint_swatch(
                painter, QPointF(left + _SWATCH_WIDTH / 2, middle), slot, paint_style.colour(slot), _SWATCH_WIDTH
            )
        painter.setPen(QColor(paint_style.theme.text))
        text = fitted(label, self._metrics, width - _SWATCH_ROOM - _SPACING + 1)
        painter.drawText(QPointF(left + _SWATCH_ROOM, middle + self._metrics.capHeight() / 2), text)

    def _first_entries(self, count: int) -> list[_Entry]:
        """Returns at most `count` entries. If some are left out, the last entry says how many."""
        rest = len(self._all_entries) - count + 1
        return [*self._all_entries[: count - 1], (f"and {rest:,} more", None)] if rest > 1 else [*self._all_entries]

    def _grid(self, width: float) -> tuple[int, int]:
        """Returns the number of columns and rows of entries below the charts."""
        count = len(self._entries) if self.place is LegendPlace.BELOW else 0
        rows = math.ceil(count / max(1, int((width - 2 * _MARGIN + _SPACING) / self._entry_width)))
        return math.ceil(count / max(1, rows)), rows
