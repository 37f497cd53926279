"""The table of values that follows the pointer."""

from PySide6.QtCore import QPoint, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from tbdesk.charts import palette
from tbdesk.charts.figure import Figure, Pick, Unit
from tbdesk.charts.hover import Hover
from tbdesk.charts.numbers import position_text, value_text
from tbdesk.ui.charts.pens import PaintTarget, paint_swatch
from tbdesk.ui.charts.text import chart_font, draw_centred, fitted, text_width
from tbdesk.ui.models.rows import LEFT, RIGHT
from tbdesk.ui.theme import LIGHT, Theme

_MAX_ROWS = 12
_PADDING = 10
_SWATCH_ROOM = 22
_COLUMN_GAP = 16
_MAX_NAME_WIDTH = 260
_POINTER_GAP = 18


class Readout(QWidget):
    """A painted widget. Unlike a tooltip, it never reads names from logs as markup, and keeps up with the pointer."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.hide()
        self.table: list[list[str]] = []
        """The heading, then a row for each line."""
        self.spoken_text = ""
        """The same values for a screen reader, with the nearest line first and no name cut short."""
        self._slots: list[int] = []
        self._widths: list[float] = []
        self._nearest_row = 0
        self._last_active_row = 0
        """The rows after this one are muted, because their lines do not reach the pointer's x."""
        self._footer = ""
        self._theme = LIGHT
        self._plain, self._bold = chart_font(PaintTarget.SCREEN, 12), chart_font(PaintTarget.SCREEN, 12, bold=True)
        self._row_height = QFontMetricsF(self._plain).height() + 5

    def present(self, hover: Hover, figure: Figure, theme: Theme, pointer: QPoint) -> None:
        """`pointer` is in the parent's coordinates."""
        nearest_index = next(index for index, entry in enumerate(hover.entries) if entry is hover.nearest)
        first = max(0, min(nearest_index - _MAX_ROWS // 2, len(hover.entries) - _MAX_ROWS))
        entries = hover.entries[first : first + _MAX_ROWS]
        nearest = hover.nearest.sample
        axis, metrics = figure.x, QFontMetricsF(self._bold)
        unit = Unit.BYTES if figure.y.unit is Unit.BYTES else Unit.NUMBER
        samples = [entry.sample for entry in entries]
        heading = position_text(nearest.x, axis.unit)
        if axis.unit in (Unit.COUNT, Unit.NUMBER):
            heading = f"{fitted(axis.label, metrics, _MAX_NAME_WIDTH)} {heading}"
        columns = [[heading, *(fitted(entry.layer.label, metrics, _MAX_NAME_WIDTH) for entry in entries)]]
        if any(sample.smoothed is not None for sample in samples):
            columns.append(["Smoothed", *(value_text(sample.drawn, 4) for sample in samples)])
        columns.append(["Value", *(position_text(sample.value, unit) for sample in samples)])
        if any(sample.band for sample in samples):
            bands = (" to ".join(value_text(edge, 4) for edge in sample.band or ()) for sample in samples)
            columns.append(["Band", *bands])
        if any(sample.runs for sample in samples):
            columns.append(["Runs", *(" of ".join(f"{n:,}" for n in sample.runs or ()) for sample in samples)])
        elif figure.index_label and any(sample.step != nearest.x for sample in samples):
            steps = (f"{sample.step:,}" if sample.step >= 0 or axis.unit is Unit.COUNT else "" for sample in samples)
            columns.append([figure.index_label, *steps])
        self.table = [list(row) for row in zip(*columns, strict=True)]
        self._widths = [max(text_width(cell, metrics) for cell in column) + _COLUMN_GAP for column in columns]
        self._widths[0] += _SWATCH_ROOM - _COLUMN_GAP
        self._theme = theme
        self._slots = [entry.layer.slot for entry in entries]
        self._nearest_row = nearest_index - first + 1
        self._last_active_row = hover.present - first
        hidden = len(hover.entries) - len(entries)
        more = f"and {hidden:,} more" if hidden else ""
        self._footer = " · ".join(text for text in (more, hover.remark) if text)
        headings, *rows = self.table
        lines = [
            _spoken_row(entry.layer.label, headings[1:], row[1:]) for entry, row in zip(entries, rows, strict=True)
        ]
        lines.insert(0, lines.pop(nearest_index - first))
        self.spoken_text = ". ".join(filter(None, [heading, *lines, more, hover.remark]))
        self._widths[0] += max(0, _SWATCH_ROOM + metrics.horizontalAdvance(self._footer) - sum(self._widths))
        self._show_beside(pointer)

    def present_pick(self, pick: Pick, theme: Theme, pointer: QPoint) -> None:
        metrics = QFontMetricsF(self._bold)
        rows = [[fitted(text, metrics, _MAX_NAME_WIDTH) for text in fact] for fact in pick.facts[:_MAX_ROWS]]
        title = fitted(pick.title, metrics, 1.4 * _MAX_NAME_WIDTH)
        self.table = [[title, ""], *rows]
        self.spoken_text = ". ".join([pick.title, *(f"{name} {value}" for name, value in pick.facts[:_MAX_ROWS])])
        label_width, value_width = (
            max((metrics.horizontalAdvance(row[side]) for row in rows), default=0) for side in (0, 1)
        )
        self._widths = [
            max(label_width, metrics.horizontalAdvance(title) - value_width - _COLUMN_GAP),
            value_width + _COLUMN_GAP,
        ]
        self._theme = theme
        self._slots = []
        self._nearest_row = -1
        self._last_active_row = len(rows)
        self._footer = ""
        self._show_beside(pointer)

    def _show_beside(self, pointer: QPoint) -> None:
        width = round(sum(self._widths) + 2 * _PADDING)
        rows = len(self.table) + 1 if self._footer else len(self.table)
        height = round(rows * self._row_height + _PADDING + 2)
        room = (self.parentWidget() or self).size()
        fits_right = pointer.x() + _POINTER_GAP + width <= room.width()
        left = pointer.x() + _POINTER_GAP if fits_right else max(0, pointer.x() - _POINTER_GAP - width)
        self.setGeometry(left, max(0, min(pointer.y() + _POINTER_GAP, room.height() - height)), width, height)
        self.show()
        self.raise_()
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        theme = self._theme
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(theme.outline))
            painter.setBrush(QColor(theme.card))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 6, 6)
            top = _PADDING / 2 + 1
            for row, cells in enumerate(self.table):
                left = float(_PADDING)
                if row and self._slots:
                    slot, centre = self._slots[row - 1], QPointF(left + 7, top + self._row_height / 2)
                    paint_swatch(painter, centre, slot, QColor(palette.colour(slot, theme.dark)))
                for column, (text, width) in enumerate(zip(cells, self._widths, strict=True)):
                    painter.setFont(self._bold if row == self._nearest_row or (row, column) == (0, 0) else self._plain)
                    is_muted = column > 1 or (column > 0 and row == 0) or row > max(0, self._last_active_row)
                    painter.setPen(QColor(theme.muted if is_muted else theme.text))
                    indent = _SWATCH_ROOM if row and self._slots and not column else 0
                    if column:
                        painter.drawText(QRectF(left, top, width, self._row_height), RIGHT, text)
                    else:
                        draw_centred(painter, left + indent, top + self._row_height / 2, text)
                    left += width
                top += self._row_height
            painter.setFont(self._plain)
            painter.setPen(QColor(theme.muted))
            painter.drawText(QRectF(_PADDING + _SWATCH_ROOM, top, self.width(), self._row_height), LEFT, self._footer)


def _spoken_row(name: str, headings: list[str], cells: list[str]) -> str:
    values = (f"{heading} {cell}" for heading, cell in zip(headings, cells, strict=True) if cell)
    return ", ".join([name, *values])
