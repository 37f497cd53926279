"""The widths of the run table's columns, and what its names and headings are cut down to."""

from itertools import accumulate

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTableView

from tbdesk.features.runs.ui.cells import NAME_LEFT
from tbdesk.features.runs.ui.model import RunsModel
from tbdesk.runs.labels import short_labels
from tbdesk.runs.table import NOTE, RunColumn
from tbdesk.ui.context import PanelContext

_PADDING, _WIDEST, _NARROWEST_NAME, _NARROWEST_TEXT = 26, 260, 130, 120
_BRIEF = 16
_MOST_ABRIDGED = 500  # More would stall the window each time that a run arrives.


class RunColumns:
    def __init__(self, context: PanelContext, model: RunsModel, table: QTableView) -> None:
        self._context, self._model, self._table = context, model, table
        self._widths: list[tuple[int, int]] = []
        """What each column needs with a brief heading, and with the whole."""
        table.horizontalHeader().sectionResized.connect(self._fit_heading)

    def fit(self, room: int) -> None:
        model, measure = self._model, self._table.fontMetrics().horizontalAdvance
        some = model.rows[:: 1 + len(model.rows) // 8]
        self._widths = []
        for column, (title, _) in enumerate(model.HEADERS):
            cells = max((measure(model.cell(run, column, Qt.ItemDataRole.DisplayRole)) for run in some), default=0)
            arrow = measure(self._arrow(column))
            brief = min(measure(_headings(model.columns[column], title)[-1]), 80)
            least, best = (min(max(cells, heading + arrow) + _PADDING, _WIDEST) for heading in (brief, measure(title)))
            self._widths.append((least, best))
            self._table.setColumnWidth(column, best)
            self._fit_heading(column)
        self.fit_name(room)

    def fit_name(self, room: int) -> None:
        """It yields only to a column that the user added, and takes the room that no whole column fits in."""
        if len(self._widths) < 2:
            return
        model, (least, best) = self._model, self._widths[1]
        room -= 14 * (len(model.rows) > 12)  # For the scroll bar.
        is_added = model.columns[1].metric is not None or model.columns[1].id == NOTE
        name = max(self._abridge(room - least * is_added), _NARROWEST_NAME)
        second = min(best, room - name) if room - name >= min(least, _NARROWEST_TEXT) else best
        ends = accumulate((width for _, width in self._widths[2:]), initial=name + second)
        spare = min(room - end for end in (name, *ends) if end <= room or end == name)
        self._table.setColumnWidth(0, name + max(0, spare))
        self._table.setColumnWidth(1, second)
        self._table.viewport().update()

    def _abridge(self, room: int) -> int:
        """Names that do not fit lose what they share, as their middles may be all that differs. Returns their width."""
        model, selection = self._model, self._context.selection
        has_badge = any(run.non_finite or run.key in self._context.snapshot.live for run in model.rows)

        def needed() -> int:
            longest = sorted(map(model.name, model.rows), key=len)[-12:]
            widths = (self._table.fontMetrics().horizontalAdvance(name[:200]) for name in longest)
            return NAME_LEFT + 8 + 40 * has_badge + max(widths, default=0)

        model.brief_names = {}
        if needed() > room and len(selection.runs) <= _MOST_ABRIDGED:
            own = (selection.label(run) for run in selection.runs if run.key not in selection.aliases)
            model.brief_names = short_labels(tuple(own), _BRIEF)
        return min(needed(), room)

    def _arrow(self, column: int) -> str:
        """It is part of the text, since Qt's own would cover the text's end."""
        table = self._context.selection.table
        return (" ↓" if table.descending else " ↑") * (self._model.columns[column].id == table.sort)

    def _fit_heading(self, column: int) -> None:
        model, metrics, arrow = self._model, self._table.fontMetrics(), self._arrow(column)
        room = self._table.columnWidth(column) - _PADDING + 2 - metrics.horizontalAdvance(arrow)
        texts = _headings(model.columns[column], model.HEADERS[column][0])
        cut = metrics.elidedText(texts[-1], Qt.TextElideMode.ElideMiddle, room)
        model.headings[column] = next((text for text in texts if metrics.horizontalAdvance(text) <= room), cut) + arrow
        model.headerDataChanged.emit(Qt.Orientation.Horizontal, column, column)


def _headings(column: RunColumn, title: str) -> list[str]:
    """Ever shorter: `last(val/loss)`, `val/loss`, `loss`."""
    if column.metric is None or column.metric.tag not in title:
        return [title]
    return [title, column.metric.tag, column.metric.tag.rpartition("/")[2] or title]
