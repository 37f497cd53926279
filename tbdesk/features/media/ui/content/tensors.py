"""Lays out a tensor as rows and columns."""

from typing import Any

import numpy as np
from PySide6.QtCore import QRectF, QSizeF
from PySide6.QtGui import QColor, QFontMetricsF, QPainter

from tbdesk.charts.numbers import value_text
from tbdesk.features.media.analysis.tensor_statistics import statistics_of
from tbdesk.model.media import Tensor
from tbdesk.model.pausing import Pausable
from tbdesk.model.text import printable
from tbdesk.ui.charts.pens import PaintStyle
from tbdesk.ui.charts.text import fitted
from tbdesk.ui.models.rows import LEFT, RIGHT
from tbdesk.workspace.charts import ChartView

MAX_ROWS = 1_000_000
_MAX_COLUMNS = 4096
_MAX_SAVED_ROWS = 60
_MAX_SAVED_COLUMNS = 12
_CELL_SIZE = QSizeF(92, 18)
_SHOWN_IF_ZERO = ("Min", "Max", "Mean", "Std")


class TensorSheet:
    """The last dimension gives the columns, unless it is the only one or is very long. Building a sheet is slow."""

    def __init__(self, tensor: Tensor) -> None:
        array = tensor.array
        self._is_column = array.ndim < 2 or array.shape[-1] > _MAX_COLUMNS or not array.size
        self._leading = array.shape if self._is_column else array.shape[:-1]
        self._cells = array.reshape(array.size, 1) if self._is_column else array.reshape(-1, array.shape[-1])
        self.rows, self.columns = min(len(self._cells), MAX_ROWS), self._cells.shape[1]
        self.nbytes = array.nbytes
        self.facts = [f"{tensor.dtype} {list(array.shape)}"]
        self.facts += [
            f"{name} {value_text(value, 5)}"
            for name, value in statistics_of(array).items()
            if value or name in _SHOWN_IF_ZERO
        ]
        self.note = f"Only the first {MAX_ROWS:,} rows are shown" if len(self._cells) > MAX_ROWS else ""
        self.size = QSizeF(
            max(560, (min(self.columns, _MAX_SAVED_COLUMNS) + 1) * _CELL_SIZE.width()),
            (min(self.rows, _MAX_SAVED_ROWS) + 3) * _CELL_SIZE.height(),
        )

    def heading(self, column: int) -> str:
        """Column 0 has the indices."""
        if column == 0:
            return "Index"
        return "Value" if self._is_column else str(column - 1)

    def cell(self, row: int, column: int) -> str:
        if column == 0:
            return ", ".join(map(str, np.unravel_index(row, self._leading))) if self._leading else ""
        value: Any = self._cells[row, column - 1]
        return printable(str(value)[:200])  # NumPy prints the fewest digits that are exact.

    def paint(self, painter: QPainter, area: QRectF, view: ChartView, paint_style: PaintStyle) -> Pausable[None]:
        width, height = _CELL_SIZE.width(), _CELL_SIZE.height()
        metrics = QFontMetricsF(painter.font())
        rows = min(self.rows, int(area.height() / height) - 2)
        columns = min(self.columns, int(area.width() / width + 0.1) - 1)
        left = area.center().x() - (columns + 1) * width / 2
        for row in range(-1, rows):
            for column in range(columns + 1):
                painter.setPen(QColor(paint_style.theme.text if column and row >= 0 else paint_style.theme.muted))
                text = fitted(self.heading(column) if row < 0 else self.cell(row, column), metrics, width - 6)
                painter.drawText(
                    QRectF(left + column * width, area.top() + (row + 1) * height, width, height),
                    RIGHT if column else LEFT,
                    text,
                )
        if (rows, columns) != (len(self._cells), self.columns):
            painter.setPen(QColor(paint_style.theme.warning))
            counts = ((rows, len(self._cells), "rows"), (columns, self.columns, "columns"))
            cut = [f"{shown:,} of {total:,} {noun}" for shown, total, noun in counts if shown < total]
            part = f"Showing the first {' and '.join(cut)}"
            painter.drawText(QRectF(left, area.top() + (rows + 1) * height, area.width(), height), LEFT, part)
        yield
