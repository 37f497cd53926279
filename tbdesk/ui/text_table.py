"""A small table of numbers on a card, with a height that fits its rows."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QGridLayout, QLabel, QScrollArea, QWidget

from tbdesk.ui import widgets

_MAX_HEIGHT = 140


class TextTable(QScrollArea):
    def __init__(self, name: str) -> None:
        super().__init__(widgetResizable=True)
        self.rows: list[list[str]] = []
        self._labels: dict[tuple[int, int], QLabel] = {}
        self._page = QWidget()
        self._grid = QGridLayout(self._page)
        self._grid.setContentsMargins(12, 6, 12, 6)
        self._grid.setHorizontalSpacing(11)
        self._grid.setVerticalSpacing(1)
        self.setWidget(self._page)
        for widget in (self._page, self.viewport()):
            widget.setAutoFillBackground(False)
        self.setProperty("role", "card")
        self.setAccessibleName(name)
        self.hide()

    def show_rows(self, rows: list[list[str]]) -> None:
        """The first row is the heading."""
        self.rows = rows
        self.setAccessibleDescription(". ".join(map(", ".join, rows)))
        cells = {(row, column): text for row, texts in enumerate(rows) for column, text in enumerate(texts)}
        for row, column in cells.keys() - self._labels.keys():
            label = self._labels[row, column] = widgets.label(role="" if row else "muted")
            label.setAlignment(
                (Qt.AlignmentFlag.AlignRight if column else Qt.AlignmentFlag.AlignLeft) | Qt.AlignmentFlag.AlignBottom
            )
            self._grid.addWidget(label, row, column)
        for cell, label in self._labels.items():
            label.setText(cells.get(cell, ""))
            label.setVisible(cell in cells)
        self.setVisible(bool(rows))
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        QTimer.singleShot(0, self, self._fit)  # A resize from within a resize would leave the page at its old size.

    def _fit(self) -> None:
        needed = self._grid.minimumSize()
        frame = 2 * self.frameWidth()
        scroll_bar = self.horizontalScrollBar().sizeHint().height() if needed.width() > self.width() - frame else 0
        self.setFixedHeight(min(needed.height() + frame + scroll_bar, _MAX_HEIGHT))
