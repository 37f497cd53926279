"""A saved picture's legend and captions. Any thread may use it."""

import math
from collections.abc import Iterable, Sequence

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QFontMetricsF, QPainter

from tbdesk.charts.clipping import Box
from tbdesk.charts.figure import Figure
from tbdesk.charts.picture import LegendPlace, PictureOptions
from tbdesk.charts.shapes import Polyline, Shape
from tbdesk.model.text import natural_key
from tbdesk.ui.charts.legend_rows import LegendEntry, paint_sample
from tbdesk.ui.charts.pens import PaintStyle, PaintTarget
from tbdesk.ui.charts.plot import chart_font, fitted, wrapped

_MAX_ENTRIES = 64
_MAX_ENTRIES_TO_MOVE = 6
_MAX_ENTRIES_TO_MOVE_FROM_A_SHEET = 24
_MAX_CAPTION_LINES = 3
_SWATCH_WIDTH = 26
_SWATCH_ROOM = 32
_SPACING = 18
_ROW_HEIGHT = 17
_MARGIN = 14


class Legend:
    """Call `add` for each chart, and then `complete`."""

    def __init__(self, options: PictureOptions) -> None:
        self.place, self._has_captions = options.legend, options.has_captions
        self._lines: set[tuple[str, int]] = set()
        self._colours: set[tuple[str, int]] = set()
        self._captions: dict[str, None] = {}
        self._font = chart_font(PaintTarget.VECTOR)
        self._metrics = QFontMetricsF(self._font)

    def add(self, figure: Figure) -> None:
        if not figure.has_legend and self.place is not LegendPlace.NONE:
            self._lines.update((layer.label, layer.slot) for layer in figure.layers if figure.legend is None)
            self._colours.update(figure.legend or ())
        if self._has_captions:
            self._captions.update(dict.fromkeys(figure.captions))

    def complete(self, shared: Sequence[LegendEntry], notes: Sequence[str]) -> None:
        """`shared` and `notes` are what all charts would otherwise repeat above their plots."""
        labels = {label for label, _ in self._lines}
        listed = self._lines | {entry for entry in self._colours if entry[0] not in labels}
        in_order = sorted(listed, key=lambda entry: (natural_key(entry[0]), entry[1]))
        self._all_entries = [*shared, *(LegendEntry(label, slot) for label, slot in in_order)]
        self._entries = self._first_entries(_MAX_ENTRIES)
        self._notes = notes
        widths = [self._metrics.horizontalAdvance(fitted(entry.label, self._metrics, 2000)) for entry in self._entries]
        self._entry_width = _SWATCH_ROOM + max(widths, default=0) + _SPACING
        if shared and self.place is LegendPlace.INSIDE:
            self.place = LegendPlace.BELOW

    def is_too_large_for(self, chart_width: float, plot_height: float, is_only_chart: bool) -> bool:
        """A legend too large for a corner goes below the charts, unless its many rows would squeeze them."""
        count = len(self._all_entries)
        if self.place is not LegendPlace.INSIDE or not count:
            return False
        is_too_wide = self._entry_width > chart_width * 2 / 3
        if is_only_chart:
            return is_too_wide and count <= _MAX_ENTRIES_TO_MOVE
        return (is_too_wide or count * _ROW_HEIGHT > plot_height / 2) and count <= _MAX_ENTRIES_TO_MOVE_FROM_A_SHEET

    def height(self, width: float) -> float:
        """Returns the height of the entries and captions below the charts."""
        rows = self._grid(width)[1] + len(self._wrapped([*self._notes, *self._captions], width))
        return rows * _ROW_HEIGHT + 10 if rows else 0

    def _wrapped(self, texts: Iterable[str], width: float) -> list[str]:
        return [line for text in texts for line in wrapped(text, self._metrics, width - 12, _MAX_CAPTION_LINES)]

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
        for texts, colour in ((self._notes, paint_style.theme.warning), (self._captions, paint_style.theme.muted)):
            painter.setPen(QColor(colour))
            for text in self._wrapped(texts, area.width()):
                left = area.center().x() - self._metrics.horizontalAdvance(text) / 2
                painter.drawText(QPointF(left, area.top() + (rows + 0.85) * _ROW_HEIGHT), text)
                rows += 1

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
        self, painter: QPainter, left: float, top: float, width: float, entry: LegendEntry, paint_style: PaintStyle
    ) -> None:
        middle = top + _ROW_HEIGHT / 2
        paint_sample(painter, left, middle, entry._replace(length=_SWATCH_WIDTH), paint_style)
        painter.setPen(QColor(paint_style.theme.text))
        text = fitted(entry.label, self._metrics, width - _SWATCH_ROOM - _SPACING + 1)
        painter.drawText(QPointF(left + _SWATCH_ROOM, middle + self._metrics.capHeight() / 2), text)

    def _first_entries(self, count: int) -> list[LegendEntry]:
        """Returns at most `count` entries. If some are left out, the last entry says how many."""
        rest = len(self._all_entries) - count + 1
        if rest > 1:
            return [*self._all_entries[: count - 1], LegendEntry(f"and {rest:,} more", None)]
        return [*self._all_entries]

    def _grid(self, width: float) -> tuple[int, int]:
        """Returns the number of columns and rows of entries below the charts."""
        count = len(self._entries) if self.place is LegendPlace.BELOW else 0
        rows = math.ceil(count / max(1, int((width - 2 * _MARGIN + _SPACING) / self._entry_width)))
        return math.ceil(count / max(1, rows)), rows
