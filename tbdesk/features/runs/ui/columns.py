"""Sets the widths of the run table's columns, and shortens names and headings to fit."""

from itertools import accumulate

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTableView

from tbdesk.features.runs.contents import MEASURED_NAMES
from tbdesk.features.runs.ui.badges import Badge, badges_of, width_of_badges
from tbdesk.features.runs.ui.cells import NAME_LEFT
from tbdesk.features.runs.ui.model import RunsModel
from tbdesk.runs.labels import short_labels
from tbdesk.runs.table import DIFFERENCE, RunColumn
from tbdesk.ui.context import PanelContext

_PADDING = 26
_MAX_WIDTH = 260
_MIN_NAME_WIDTH = 130
_MIN_TEXT_WIDTH = 120
_SHORT_NAME_LENGTH = 16
_MAX_MEASURED_CELLS = 400
_MAX_ROWS_WITH_MEASURED_BADGES = 100
_MAX_SHORTENED_NAMES = 500  # Shortening more names would stall the window each time a run arrives.


class RunColumns:
    def __init__(self, context: PanelContext, model: RunsModel, table: QTableView) -> None:
        self._context, self._model, self._table = context, model, table
        self._widths: list[tuple[int, int]] = []
        """The width that each column needs with its shortest heading, and with its full heading."""
        self._badges: list[tuple[Badge, ...]] = []
        """Those of the first rows, when the names were last measured."""
        table.horizontalHeader().sectionResized.connect(self._fit_heading)

    def fit(self, available: int) -> None:
        model = self._model
        measure = self._table.fontMetrics().horizontalAdvance
        sample_size = max(8, _MAX_MEASURED_CELLS // max(1, len(model.HEADERS)))
        sample = model.rows[:: 1 + len(model.rows) // sample_size]
        self._widths = []
        for column, (title, _) in enumerate(model.HEADERS):
            cells = max((measure(model.cell(run, column, Qt.ItemDataRole.DisplayRole)) for run in sample), default=0)
            is_difference = model.columns[column].id.startswith(DIFFERENCE)
            if is_difference:  # Its cells change with the baseline, and are empty until that is read.
                cells = max(cells, measure("+0.008888"))
            arrow = measure(self._arrow(column))
            short_heading = min(measure(_headings(model.columns[column], title)[-1]), 80)
            min_width, full_width = (
                min(max(cells, heading + arrow) + _PADDING, _MAX_WIDTH) for heading in (short_heading, measure(title))
            )
            if is_difference:  # The heading before it names the scalar.
                full_width = min_width
            self._widths.append((min_width, full_width))
            self._table.setColumnWidth(column, full_width)
            self._fit_heading(column)
        self.fit_name(available)

    def fit_name(self, available: int) -> None:
        """The name column shrinks only for a scalar's column. It also gets any space that is left over."""
        if len(self._widths) < 2:
            return
        model = self._model
        min_width, full_width = self._widths[1]
        if len(model.rows) * self._table.verticalHeader().defaultSectionSize() > self._table.viewport().height():
            available -= self._table.verticalScrollBar().sizeHint().width()
        is_added = model.columns[1].metric is not None
        has_difference = len(self._widths) > 2 and model.columns[2].id.startswith(DIFFERENCE)
        room = available - self._widths[2][0] if has_difference else available
        name_width = max(self._shorten_names(room - min_width if is_added else room), _MIN_NAME_WIDTH)
        rest = room - name_width
        second_width = min(full_width, rest) if rest >= min(min_width, _MIN_TEXT_WIDTH) else full_width
        ends = accumulate((width for _, width in self._widths[2:]), initial=name_width + second_width)
        spare = min(available - end for end in (name_width, *ends) if end <= available or end == name_width)
        self._table.setColumnWidth(0, name_width + max(0, spare))
        self._table.setColumnWidth(1, second_width)
        self._table.viewport().update()

    def fit_new_badges(self, available: int) -> None:
        if self._first_badges() != self._badges:
            self.fit_name(available)

    def _first_badges(self) -> list[tuple[Badge, ...]]:
        return [badges_of(self._context, run) for run in self._model.rows[:_MAX_ROWS_WITH_MEASURED_BADGES]]

    def _shorten_names(self, available: int) -> int:
        """Shortens names that do not fit by dropping what they share. Returns the width that the names need.

        Eliding is not enough, as the names may differ only in the middle.
        """
        model, selection = self._model, self._context.selection
        measure, font = self._table.fontMetrics().horizontalAdvance, self._table.font()
        self._badges = self._first_badges()

        def needed() -> int:
            longest = model.contents.longest_labels
            if model.short_names:
                longest = sorted(map(model.name, model.rows), key=len)[-MEASURED_NAMES:]
            widths = [measure(name[:200]) for name in longest]
            for run, badges in zip(model.rows, self._badges, strict=False):
                if badges:
                    widths.append(measure(model.name(run)[:200]) + width_of_badges(badges, font))
            return NAME_LEFT + 8 + max(widths, default=0)

        model.short_names = {}
        if needed() > available and len(selection.runs) <= _MAX_SHORTENED_NAMES:
            labels = (selection.label(run) for run in selection.runs if run.key not in selection.aliases)
            model.short_names = short_labels(tuple(labels), _SHORT_NAME_LENGTH)
        return min(needed(), available)

    def _arrow(self, column: int) -> str:
        """Returns the sort arrow. It goes in the heading's text, since Qt's arrow would cover the end of the text."""
        table = self._context.selection.table
        if self._model.columns[column].id != table.sort:
            return ""
        return " ↓" if table.descending else " ↑"

    def _fit_heading(self, column: int) -> None:
        model = self._model
        metrics = self._table.fontMetrics()
        arrow = self._arrow(column)
        available = self._table.columnWidth(column) - _PADDING + 2 - metrics.horizontalAdvance(arrow)
        texts = _headings(model.columns[column], model.HEADERS[column][0])
        elided = metrics.elidedText(texts[-1], Qt.TextElideMode.ElideMiddle, available)
        heading = next((text for text in texts if metrics.horizontalAdvance(text) <= available), elided)
        model.headings[column] = heading + arrow
        model.headerDataChanged.emit(Qt.Orientation.Horizontal, column, column)


def _headings(column: RunColumn, title: str) -> list[str]:
    """Returns the possible headings, longest first: `last(val/loss)`, `val/loss`, `loss`."""
    if column.id.startswith(DIFFERENCE):
        return [title, "Δ"]
    if column.metric is None or column.metric.tag not in title:
        return [title]
    return [title, column.metric.tag, column.metric.tag.rpartition("/")[2] or title]
