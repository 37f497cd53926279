"""The tables beside the timeline: the operators and kernels in a range, and the details of one span."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHeaderView, QTabWidget, QWidget

from tbdesk.features.traces.analysis.totals import totals_by_kind
from tbdesk.features.traces.analysis.trace import Totals, Trace
from tbdesk.features.traces.figures.texts import MS, kernel_name, length_text, operator_name
from tbdesk.features.traces.ui.details import SpanDetails
from tbdesk.features.traces.ui.sorted_table import SortedTable
from tbdesk.ui import widgets
from tbdesk.ui.latest_task import LatestTaskRunner
from tbdesk.workspace.charts import Limits


class SummedRange(NamedTuple):
    limits: Limits
    is_selected: bool
    """Otherwise it is the visible range."""


class TotalsTable(SortedTable):
    name_chosen = Signal(str)

    def __init__(self, name: str, columns: tuple[str, ...], display_name: Callable[[str], str]) -> None:
        super().__init__(name, columns, len(columns) - 1)
        self._display_name = display_name
        self._totals: Totals | None = None
        self._names: list[str] = []
        self.codes: list[int] = []
        self.empty_message = f"No {name.lower()} start in this range."
        self.chosen.connect(lambda row: self.name_chosen.emit(self._names[self.codes[row]]))
        self.horizontalHeader().setStretchLastSection(False)
        self.setMinimumWidth(self.fontMetrics().horizontalAdvance("0") * 40)

    def show_totals(self, names: list[str], totals: Totals | None) -> None:
        self._names, self._totals = names, totals
        self.fill()

    def fill(self) -> None:
        def cell(row: int, column: int) -> str:
            value = int(columns[column][row])
            if column == 0:
                return self._display_name(names[value])
            return f"{value:,}" if column == 1 else length_text(value)

        names, sort_column = self._names, self.sort_column
        current_row = self.currentIndex().row()
        current_code = self.codes[current_row] if 0 <= current_row < len(self.codes) else -1
        columns: list[Any] = []
        if totals := self._totals:
            order = (-totals[sort_column] if sort_column else totals.names).argsort(kind="stable")
            columns = [values[order] for values in totals]
        self.codes = columns[0].tolist() if columns else []
        self.show_cells(len(self.codes), cell)
        self.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.show_row(self.codes.index(current_code) if current_code in self.codes else None, scroll=False)


class TraceTables(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.operators = TotalsTable("Operators", ("Name", "Count", "Total", "Self"), operator_name)
        self.operators.horizontalHeader().setToolTip("Self: the total time, less the time of the operators inside")
        self.kernels = TotalsTable("Kernels", ("Name", "Count", "Total"), kernel_name)
        self.communication = TotalsTable("Communication", ("Name", "Count", "Total"), kernel_name)
        self.communication.empty_message = "No communication starts in this range."
        self.totals = (self.operators, self.kernels, self.communication)
        self.tabs = QTabWidget(documentMode=True)
        for table in self.totals:
            self.tabs.addTab(table, table.accessibleName())
        for table in (self.kernels, self.communication):
            table.setTextElideMode(Qt.TextElideMode.ElideRight)
        self.range = widgets.label(role="muted")
        self.range.setWordWrap(True)
        self.details = SpanDetails()
        self.latest = LatestTaskRunner(self)
        above = widgets.holder(widgets.column(self.tabs, self.range, spacing=4))
        self.setLayout(widgets.column(widgets.splitter(False, (above, 1), (self.details, 1)), margins=(0, 4, 12, 12)))

    def summarise(self, trace: Trace | None, summed: SummedRange) -> None:
        if trace is None:
            self.latest.cancel()
            self._show([], "", (None, None, None))
            return
        limits = summed.limits
        low = 0 if limits.low is None else round(limits.low * MS)
        high = trace.length if limits.high is None else round(limits.high * MS)
        if summed.is_selected:
            text = f"Spans that start in the selected {length_text(high - low)}."
        elif limits.is_set:
            text = f"Spans that start in the visible {length_text(high - low)}."
        else:
            text = f"Whole trace ({length_text(trace.length)}). Drag to choose a range."
        if trace.raw.rank:
            text = f"Rank {trace.raw.rank.number}. {text}"
        self.latest.run(partial(totals_by_kind, trace, (low, high)), partial(self._show, trace.names, text))

    def _show(self, names: list[str], text: str, totals: tuple[Totals | None, ...]) -> None:
        self.range.setText(text)
        for index, (table, table_totals) in enumerate(zip(self.totals, totals, strict=True)):
            self.tabs.setTabVisible(index, table is self.operators or table_totals is not None)
            table.show_totals(names, table_totals)
