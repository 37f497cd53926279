"""The dialog that lists what differs between a few runs."""

import threading
from functools import partial
from typing import Any

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtWidgets import QApplication, QDialog, QDialogButtonBox, QWidget

from tbdesk.charts.numbers import value_text
from tbdesk.features.runs.differences import DifferingRow, RunDifferences, differences_of
from tbdesk.model.pausing import finish_unless
from tbdesk.model.run import Run
from tbdesk.model.text import counted, encodable, printable
from tbdesk.runs.table import cell_text, rows_text
from tbdesk.ui import widgets
from tbdesk.ui.context import PanelContext
from tbdesk.ui.escape import close_on_escape
from tbdesk.ui.latest_task import LatestTaskRunner
from tbdesk.ui.models.rows import LEFT, RIGHT
from tbdesk.ui.models.texts import TextsModel
from tbdesk.ui.verdict import VerdictBox

_MAX_COLUMN_WIDTH = 280
_ROOM_BESIDE_THE_TABLE = 50  # The margins and the scroll bar.


class CompareRunsDialog(QDialog):
    """It shows the runs as they were when it opened, and the window stays usable beside it."""

    def __init__(self, context: PanelContext, runs: list[Run], parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Compare {counted(len(runs), 'Run')}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._context, self._key = context, runs[0].key
        self._headings: list[str] = []
        self.rows: list[DifferingRow] = []
        self.verdict = VerdictBox()
        self.verdict.say("Comparing the runs…", "")
        self.model = TextsModel(self)
        self.table = widgets.list_view("Differences")
        self.table.setModel(self.model)
        self.table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        self.table.horizontalHeader().setResizeContentsPrecision(50)
        self.table.activated.connect(self._open_chart)
        hint = widgets.label("Double-click a result to see its curves.", "muted")
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        buttons.rejected.connect(self.reject)
        copy = widgets.button("Copy Table", self._copy)
        for button in (copy, buttons.button(QDialogButtonBox.StandardButton.Close)):
            button.setAutoDefault(False)  # Enter opens the chart of the current row.
        bottom = widgets.row(hint, None, copy, buttons)
        self.setLayout(widgets.column(self.verdict, self.table, bottom, margins=(16, 16, 16, 16), spacing=10))
        self.resize(min(520 + 120 * len(runs), self.screen().availableSize().width() - 80), 480)
        stop = threading.Event()
        self.finished.connect(lambda: stop.set())
        work = differences_of(context.selection.copy(), runs)
        LatestTaskRunner(self).run(partial(finish_unless, stop, work), self._show)
        close_on_escape(self)

    def _show(self, found: RunDifferences | None) -> None:
        if found is None:
            return
        self.verdict.say(*found.sentences(), found.failure)
        self.rows = found.hparams + found.results
        self._headings = ["Hyperparameter or result", *found.labels, "Move apart at step", "First differ at step"]
        headers = tuple((printable(text[:80]), RIGHT if column else LEFT) for column, text in enumerate(self._headings))
        self.model.show(len(self.rows), headers, self._text)
        self.table.resizeColumnsToContents()
        for column in range(len(headers)):
            self.table.setColumnWidth(column, min(self.table.columnWidth(column) + 12, _MAX_COLUMN_WIDTH))
        self._widen(self.table.horizontalHeader().length() + _ROOM_BESIDE_THE_TABLE)

    def _widen(self, wanted: int) -> None:
        screen = self.screen().availableGeometry()
        width = min(wanted, screen.width() - 80)
        if width > self.width():
            left = self.x() - (width - self.width()) // 2
            self.resize(width, self.height())
            self.move(min(max(left, screen.left()), screen.right() - width), self.y())

    def _text(self, row: int, column: int) -> str:
        value = _cells(self.rows[row])[column]
        if self.rows[row].tag and isinstance(value, int | float):
            return value_text(value, 6)
        return "–" if value is None else cell_text(value)

    def _copy(self) -> None:
        rows: list[list[Any]] = [self._headings, *map(_cells, self.rows)]
        QApplication.clipboard().setText(encodable(rows_text(rows, "\t")))

    def _open_chart(self, index: QModelIndex) -> None:
        _, _, tag, curves = self.rows[index.row()]
        steps = (curves.parting, curves.first_difference) if curves else ()
        if tag:
            step = next((step for step in steps if step is not None), None)
            self._context.linked.place_requested.emit(self._key, tag, step)


def _cells(row: DifferingRow) -> list[Any]:
    steps: list[Any] = ["", ""]
    if row.curves and row.curves.shares_steps:
        steps = ["never" if step is None else step for step in (row.curves.parting, row.curves.first_difference)]
    elif row.tag:
        steps = [None, None]
    return [row.name, *row.values, *steps]
