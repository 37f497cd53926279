"""The rows of legend entries above one chart. Any thread may call this."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QFontMetricsF, QPainter

from tbdesk.charts.figure import Figure
from tbdesk.charts.palette import DASHED_GREY
from tbdesk.ui.charts.fills import shade
from tbdesk.ui.charts.pens import PaintStyle, PaintTarget, paint_swatch
from tbdesk.ui.charts.text import draw_text, text_width

_ROOM_FOR_MORE = 50


class LegendEntry(NamedTuple):
    label: str
    slot: int | None
    """None for a line of text, such as "+3 more"."""
    is_filled: bool = False
    length: int = 16


def own_entries(figure: Figure) -> list[LegendEntry]:
    """Returns what the legend above this chart lists."""
    if not (figure.has_legend or figure.dashes):
        return []
    length = 26 if figure.dashes else 16
    listed = figure.swatches or figure.dashes or [(layer.label, layer.slot) for layer in figure.layers]
    filled = {slot for _, slot in figure.swatches if slot != DASHED_GREY}  # A limit is a line, also among bars.
    return [LegendEntry(label, slot, slot in filled or slot == -1, length) for label, slot in listed]


def paint_sample(painter: QPainter, left: float, middle: float, entry: LegendEntry, paint_style: PaintStyle) -> None:
    """Paints the piece of line or the box that stands before an entry's label."""
    if entry.slot is None:
        return
    if entry.is_filled:
        colour = shade(paint_style.theme, 1) if entry.slot == -1 else paint_style.colour(entry.slot)
        painter.fillRect(QRectF(left, middle - 5, entry.length, 10), colour)
    else:
        centre = QPointF(left + entry.length / 2, middle)
        paint_swatch(painter, centre, entry.slot, paint_style.colour(entry.slot), entry.length)


class LegendRows:
    def __init__(
        self,
        entries: Sequence[LegendEntry],
        metrics: QFontMetricsF,
        room: tuple[float, int],
        fit: Callable[[str], str],
    ) -> None:
        """`room` is the width and the largest number of rows. `fit` shortens a label."""
        room_width, max_rows = room
        self._metrics, self._row_height = metrics, metrics.height() + 1
        self._placed: list[tuple[float, int, LegendEntry]] = []
        left, row = 4.0, 0
        self.width = 0.0
        for index, entry in enumerate(entries):
            label = fit(entry.label)
            width = text_width(label, metrics) + entry.length + 16
            is_last_row = row + 1 >= max_rows
            room_for_more = _ROOM_FOR_MORE if is_last_row and index < len(entries) - 1 else 0
            if left + width + room_for_more > room_width + 10:
                if is_last_row:
                    self._placed.append((left, row, LegendEntry(f"+{len(entries) - index} more", None)))
                    self.width = room_width
                    break
                left, row = 4.0, row + 1
            self._placed.append((left, row, entry._replace(label=label)))
            left += width
            self.width = max(self.width, left - 11)
        self.rows = row + 1 if entries else 0
        self.height = self.rows * self._row_height

    def paint(self, painter: QPainter, corner: QPointF, paint_style: PaintStyle) -> None:
        theme = paint_style.theme
        for offset, row, entry in self._placed:
            left, middle = corner.x() + offset, corner.y() + (row + 0.5) * self._row_height - 1
            paint_sample(painter, left, middle, entry, paint_style)
            painter.setPen(QColor(theme.muted if paint_style.target is PaintTarget.SCREEN else theme.text))
            indent = 0 if entry.slot is None else entry.length + 5
            draw_text(painter, QPointF(left + indent, middle + self._metrics.capHeight() / 2), entry.label)
