"""A saved picture's legend and captions. Any thread may use it."""

import math
from collections.abc import Iterable, Sequence

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QFontMetricsF, QPainter

from tbdesk.charts.figure import Figure
from tbdesk.charts.picture import LegendPlace, PictureOptions
from tbdesk.model.text import natural_key
from tbdesk.ui.charts.inner_legend import InnerLegend, LegendShape
from tbdesk.ui.charts.legend_rows import LegendEntry, paint_sample
from tbdesk.ui.charts.pens import PaintStyle, PaintTarget
from tbdesk.ui.charts.text import chart_font, draw_text, fitted, text_width, wrapped

_MAX_ENTRIES = 64
_MAX_INNER_COLUMNS = 4
_MAX_CAPTION_LINES = 3
_SWATCH_WIDTH = 22
_SWATCH_ROOM = 27
_SPACING = 14
_ROW_HEIGHT = 17
_INNER_ROW_HEIGHT = 15
_MARGIN = 8


class Legend:
    """Call `add` for each chart, and then `complete`."""

    def __init__(self, options: PictureOptions) -> None:
        self.place, self._has_captions = options.legend, options.has_captions
        self._explains_marks = options.explains_marks
        self._lines: dict[tuple[str, int], float] = {}
        """The place in the order of each label and slot. It is infinite unless the user gave one."""
        self._colours: dict[tuple[str, int], float] = {}
        self._captions: dict[str, None] = {}
        self._font = chart_font(PaintTarget.VECTOR)
        self._metrics = QFontMetricsF(self._font)

    def add(self, figure: Figure) -> None:
        if not figure.has_legend and self.place is not LegendPlace.NONE:
            for layer in figure.layers if figure.legend is None else ():
                self._lines[layer.label, layer.slot] = figure.places.get(layer.key, math.inf)
            for place, entry in enumerate(figure.legend or (), 1):
                self._colours[entry] = place if figure.places else math.inf
        if self._has_captions:
            self._captions.update(dict.fromkeys(figure.captions))
        elif self._explains_marks:
            self._captions.update(dict.fromkeys(figure.mark_captions))

    def complete(self, shared: Sequence[LegendEntry], notes: Sequence[str]) -> None:
        """`shared` and `notes` are what all charts would otherwise repeat above their plots."""
        labels = {label for label, _ in self._lines}
        listed = self._lines | {entry: place for entry, place in self._colours.items() if entry[0] not in labels}
        in_order = sorted(listed, key=lambda entry: (listed[entry], natural_key(entry[0]), entry[1]))
        self._all_entries = [*shared, *(LegendEntry(label, slot) for label, slot in in_order)]
        self._entries = self._first_entries(_MAX_ENTRIES)
        self._notes = notes
        labels_shown = (fitted(entry.label, self._metrics, 2000) for entry in self._entries)
        self._widths = [_SWATCH_ROOM + text_width(label, self._metrics) + _SPACING for label in labels_shown]
        self._entry_width = max(self._widths, default=0)
        if shared and self.place is LegendPlace.INSIDE:
            self.place = LegendPlace.BELOW

    @property
    def is_inside(self) -> bool:
        return bool(self._entries) and self.place not in (LegendPlace.BELOW, LegendPlace.RIGHT, LegendPlace.NONE)

    def inner_shapes(self) -> list[LegendShape]:
        """Returns the sizes that the whole legend can have inside a chart, starting with one column."""
        count = len(self._entries)
        all_rows = dict.fromkeys(math.ceil(count / columns) for columns in range(1, _MAX_INNER_COLUMNS + 1))
        return [
            LegendShape(rows, sum(self._column_widths(rows)) - _SPACING, rows * _INNER_ROW_HEIGHT) for rows in all_rows
        ]

    def height(self, width: float) -> float:
        """Returns the height of the entries and captions below the charts."""
        rows = self._rows_below(width) + len(self._wrapped([*self._notes, *self._captions], width))
        return rows * _ROW_HEIGHT + 10 if rows else 0

    def _wrapped(self, texts: Iterable[str], width: float) -> list[str]:
        return [line for text in texts for line in wrapped(text, self._metrics, width - 12, _MAX_CAPTION_LINES)]

    def side_width(self, width: float) -> float:
        return min(self._entry_width, width / 3) if self.place is LegendPlace.RIGHT and self._entries else 0

    def paint_below(self, painter: QPainter, area: QRectF, paint_style: PaintStyle) -> None:
        rows = self._rows_below(area.width())
        painter.setFont(self._font)
        if rows:
            widths = [min(width, area.width() - 2 * _MARGIN + _SPACING) for width in self._column_widths(rows)]
            corner = QPointF(area.center().x() - (sum(widths) - _SPACING) / 2, area.top())
            self._paint_columns(painter, corner, widths, rows, _ROW_HEIGHT, paint_style)
        for texts, colour in ((self._notes, paint_style.theme.warning), (self._captions, paint_style.theme.muted)):
            painter.setPen(QColor(colour))
            for text in self._wrapped(texts, area.width()):
                left = area.center().x() - self._metrics.horizontalAdvance(text) / 2
                painter.drawText(QPointF(left, area.top() + (rows + 0.85) * _ROW_HEIGHT), text)
                rows += 1

    def paint_within(self, painter: QPainter, area: QRectF, paint_style: PaintStyle) -> None:
        """Paints as many entries as fit in `area`, which is beside the charts."""
        entries = self._first_entries(max(1, min(_MAX_ENTRIES, int(area.height() / _ROW_HEIGHT))))
        width = min(self._entry_width, area.width())
        painter.setFont(self._font)
        for row, entry in enumerate(entries):
            self._paint_entry(painter, area.left() + 4, area.top() + row * _ROW_HEIGHT, width, entry, paint_style)

    def paint_inside(self, painter: QPainter, inner: InnerLegend, paint_style: PaintStyle) -> None:
        box, rows = inner
        background = QRectF(QPointF(box.left, box.top + 1), QPointF(box.right, box.bottom))
        painter.fillRect(background, QColor(paint_style.theme.card))  # Grid lines would run through the text.
        painter.setFont(self._font)
        corner = QPointF(box.left, box.top - (_ROW_HEIGHT - _INNER_ROW_HEIGHT) / 2)
        self._paint_columns(painter, corner, self._column_widths(rows), rows, _INNER_ROW_HEIGHT, paint_style)

    def _paint_columns(
        self, painter: QPainter, corner: QPointF, widths: list[float], rows: int, step: float, paint_style: PaintStyle
    ) -> None:
        """`step` is the distance between rows."""
        for index, entry in enumerate(self._entries):
            column, row = divmod(index, rows)
            left, top = corner.x() + sum(widths[:column]), corner.y() + row * step
            self._paint_entry(painter, left, top, widths[column], entry, paint_style)

    def _paint_entry(
        self, painter: QPainter, left: float, top: float, width: float, entry: LegendEntry, paint_style: PaintStyle
    ) -> None:
        middle = top + _ROW_HEIGHT / 2
        paint_sample(painter, left, middle, entry._replace(length=_SWATCH_WIDTH), paint_style)
        painter.setPen(QColor(paint_style.theme.text))
        text = fitted(entry.label, self._metrics, width - _SWATCH_ROOM - _SPACING + 1)
        draw_text(painter, QPointF(left + _SWATCH_ROOM, middle + self._metrics.capHeight() / 2), text)

    def _first_entries(self, count: int) -> list[LegendEntry]:
        """Returns at most `count` entries. If some are left out, the last entry says how many."""
        rest = len(self._all_entries) - count + 1
        if rest > 1:
            return [*self._all_entries[: count - 1], LegendEntry(f"and {rest:,} more", None)]
        return [*self._all_entries]

    def _column_widths(self, rows: int) -> list[float]:
        return [max(self._widths[start : start + rows]) for start in range(0, len(self._widths), rows)]

    def _rows_below(self, width: float) -> int:
        """Returns the fewest rows in which the entries fit below the charts."""
        count = len(self._entries) if self.place is LegendPlace.BELOW else 0
        room = width - 2 * _MARGIN + _SPACING
        return next((rows for rows in range(1, count) if sum(self._column_widths(rows)) <= room), count)
