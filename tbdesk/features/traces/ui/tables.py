"""The tables beside the timeline: the operators and kernels in the visible range, and the details of one span."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHeaderView, QTabWidget, QWidget

from tbdesk.features.traces.analysis.trace import Totals, Trace
from tbdesk.features.traces.figures.timeline import MS, kernel_name, length_text, operator_name, span_details
from tbdesk.features.traces.model import SpanRole
from tbdesk.ui import widgets
from tbdesk.ui.array_table import ArrayTable
from tbdesk.ui.latest_task import LatestTaskRunner
from tbdesk.ui.models.rows import LEFT, RIGHT
from tbdesk.ui.models.texts import TextsModel
from tbdesk.workspace.charts import Limits


class TotalsTable(ArrayTable):
    name_chosen = Signal(int)

    def __init__(self, name: str, columns: tuple[str, ...], display_name: Callable[[str], str]) -> None:
        model = TextsModel(None)
        super().__init__(name, model)
        model.setParent(self)
        self._texts = model
        self._columns = columns
        self._sorted_by = len(columns) - 1
        self._display_name = display_name
        self._totals: Totals | None = None
        self._names: list[str] = []
        self.codes: list[int] = []
        self.empty_message = f"No {name.lower()} start in this range."
        self.chosen.connect(lambda row: self.name_chosen.emit(self.codes[row]))
        self.horizontalHeader().setStretchLastSection(False)
        self.setMinimumWidth(self.fontMetrics().horizontalAdvance("0") * 40)
        self.horizontalHeader().setSectionsClickable(True)
        self.horizontalHeader().sectionClicked.connect(self._sort)

    def show_totals(self, names: list[str], totals: Totals | None) -> None:
        self._names, self._totals = names, totals
        self._sort(self._sorted_by)

    def _sort(self, sort_column: int) -> None:
        def cell(row: int, column: int) -> str:
            value = int(columns[column][row])
            if column == 0:
                return self._display_name(names[value])
            return f"{value:,}" if column == 1 else length_text(value)

        self._sorted_by = sort_column
        names = self._names
        current_row = self.currentIndex().row()
        current_code = self.codes[current_row] if 0 <= current_row < len(self.codes) else -1
        columns: list[Any] = []
        if totals := self._totals:
            order = (-totals[sort_column] if sort_column else totals.names).argsort(kind="stable")
            columns = [values[order] for values in totals]
        self.codes = columns[0].tolist() if columns else []
        titles = list(self._columns)
        titles[sort_column] += " ↓" if sort_column else " ↑"
        self._texts.show(len(self.codes), [(title, RIGHT if at else LEFT) for at, title in enumerate(titles)], cell)
        self.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.fit_columns()
        self.show_row(self.codes.index(current_code) if current_code in self.codes else None, scroll=False)


class TraceTables(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.operators = TotalsTable("Operators", ("Name", "Count", "Total", "Self"), operator_name)
        self.kernels = TotalsTable("Kernels", ("Name", "Count", "Total"), kernel_name)
        self.kernels.setTextElideMode(Qt.TextElideMode.ElideRight)
        self.tabs = QTabWidget(documentMode=True)
        self.range = widgets.label(role="muted")
        self._details_model = TextsModel(self)
        self.range.setWordWrap(True)
        self.tabs.addTab(self.operators, "Operators")
        self.tabs.addTab(self.kernels, "Kernels")
        self.details = ArrayTable("The selected span", self._details_model)
        self.details.horizontalHeader().hide()
        self.details.empty_message = "Click a span for its details and arguments."
        self.latest = LatestTaskRunner(self)
        above = widgets.holder(widgets.column(self.tabs, self.range, spacing=4))
        self.setLayout(widgets.column(widgets.splitter(False, (above, 1), (self.details, 1)), margins=(0, 4, 12, 12)))

    def summarise(self, trace: Trace | None, limits: Limits) -> None:
        if trace is None:
            self.latest.cancel()
            self._show([], "", False, (None, None))
            return
        low = max(0, (limits.low or 0) * MS)
        high = trace.length if limits.high is None else limits.high * MS
        text = (
            f"Spans that start in the visible {length_text(high - low)}."
            if limits.is_set
            else f"Whole trace ({length_text(trace.length)}). Drag to choose a range."
        )
        self.latest.run(
            lambda: (trace.totals(trace.host_roles, (low, high)), trace.totals([SpanRole.KERNEL], (low, high))),
            partial(self._show, trace.names, text, bool(len(trace.kernels))),
        )

    def _show(self, names: list[str], text: str, has_kernels: bool, totals: tuple[Totals | None, ...]) -> None:
        self.range.setText(text)
        self.tabs.setTabVisible(1, has_kernels)
        for table, table_totals in zip((self.operators, self.kernels), totals, strict=True):
            table.show_totals(names, table_totals)

    def describe(self, trace: Trace | None, span: int | None) -> None:
        rows: list[tuple[str, str]] = []
        if trace and span is not None:
            arguments = trace.raw.arguments(int(trace.raw.spans.events[span]))
            rows = [("Name", trace.names[trace.name_codes[span]]), *span_details(trace, span)]
            rows += [(key, value if isinstance(value, str) else json.dumps(value)) for key, value in arguments.items()]
        self._details_model.show(len(rows), (("", LEFT), ("", LEFT)), lambda row, column: rows[row][column])
        self.details.fit_columns(widest=150)
