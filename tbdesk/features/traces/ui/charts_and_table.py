"""Charts above a table. Where both do not fit, two buttons choose between them."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSplitter, QTableView, QWidget

from tbdesk.ui import widgets

_MAX_ROWS = 8
"""Below the charts, the table starts with room for this many rows."""
_MARGIN = 12


class ChartsAndTable(QSplitter):
    def __init__(self, charts: QWidget, table: QTableView) -> None:
        super().__init__(Qt.Orientation.Vertical, handleWidth=4)
        self._charts, self._table = charts, table
        self._below = widgets.holder(widgets.column(table, margins=(_MARGIN, 0, _MARGIN, _MARGIN)))
        self._charts_height = self._table_height = 0
        self._prefers_table = False
        self.charts_button = widgets.button("Charts", partial(self._prefer, False), tip="Show the charts")
        self.table_button = widgets.button("Table", partial(self._prefer, True), tip="Show the numbers as a table")
        for button in (self.charts_button, self.table_button):
            button.setCheckable(True)
        self.switch = widgets.holder(widgets.row(self.charts_button, self.table_button, spacing=2))
        """The two buttons, for the panel's toolbar."""
        self.addWidget(charts)
        self.addWidget(self._below)
        self.setStretchFactor(0, 1)
        self.setCollapsible(0, False)
        self._arrange()

    def fit(self, charts_height: int) -> None:
        """Call this when the table has new rows. `charts_height` is the least height that shows all charts."""
        table = self._table
        rows_height = min(table.model().rowCount(), _MAX_ROWS) * table.verticalHeader().defaultSectionSize()
        frame_height = table.horizontalHeader().sizeHint().height() + 2 * table.frameWidth() + _MARGIN
        heights = charts_height, rows_height and rows_height + frame_height
        if heights != (self._charts_height, self._table_height):
            self._charts_height, self._table_height = heights
            self._arrange()
            self._share_height()

    def resizeEvent(self, event: QResizeEvent) -> None:
        showed_both = not self._charts.isHidden() and not self._below.isHidden()
        super().resizeEvent(event)
        self._arrange()
        if not showed_both:
            self._share_height()

    def _prefer(self, table: bool) -> None:
        self._prefers_table = table
        self._arrange()

    def _arrange(self) -> None:
        has_rows = self._table_height > 0
        must_choose = has_rows and self.height() < self._charts_height + self._table_height
        self.switch.setHidden(not must_choose)
        self.charts_button.setChecked(not self._prefers_table)
        self.table_button.setChecked(self._prefers_table)
        self._charts.setHidden(must_choose and self._prefers_table)
        self._below.setHidden(not has_rows or (must_choose and not self._prefers_table))

    def _share_height(self) -> None:
        self.setSizes([max(1, self.height() - self.handleWidth() - self._table_height), max(1, self._table_height)])
