"""The Results panel."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import QAbstractItemView, QApplication, QMenu

from tbdesk.features.sweeps.options import SweepOptions
from tbdesk.features.sweeps.table.building import TableError, results_of, table_of
from tbdesk.features.sweeps.table.formats import FORMAT_NAMES, FORMATS_BY_SUFFIX, TableFormat, table_as_text
from tbdesk.features.sweeps.table.layout import DAGGER, FOOTNOTE, ResultsLayout, layout_of
from tbdesk.features.sweeps.table.model import ResultsTable
from tbdesk.features.sweeps.table.width import width_warning
from tbdesk.features.sweeps.ui.table_model import EMPTY_LAYOUT, ResultsModel
from tbdesk.model.metrics import Metric
from tbdesk.model.text import capitalised, printable
from tbdesk.runs.facets import FacetError
from tbdesk.runs.goals import Goal, goal_of
from tbdesk.runs.selection import RunSelection
from tbdesk.storage.output import replacing
from tbdesk.tables.files import suffix_of
from tbdesk.ui import widgets
from tbdesk.ui.charts.exports import choose_file, write_in_background
from tbdesk.ui.context import PanelContext
from tbdesk.ui.latest_task import LatestTaskRunner
from tbdesk.ui.metric_chooser import MetricChooser
from tbdesk.ui.panels.panel import PaletteEntry, Panel, PanelAction, PanelActions

_FILE_KINDS = {f"{FORMAT_NAMES[kind]} (*{suffix})": suffix for suffix, kind in FORMATS_BY_SUFFIX.items()}
_OFFERED_DECIMALS = range(7)
_CELL_PADDING = 26
_MAX_COLUMN_WIDTH = 360
_MAX_CELLS_IN_A_PAPER = 1000
_MAX_MESSAGE_LENGTH = 600


class _PreparedTable(NamedTuple):
    results: tuple[Metric, ...]
    table: ResultsTable | None
    layout: ResultsLayout
    longest_texts: list[str]
    """Of each column's cells."""
    messages: tuple[str, ...]


def _prepared(selection: RunSelection, options: SweepOptions) -> _PreparedTable:
    """Any thread may call this."""
    results = results_of(selection, options)
    try:
        table = table_of(selection, options)
    except (TableError, FacetError) as error:
        return _PreparedTable(results, None, EMPTY_LAYOUT, [], (str(error),))
    layout = layout_of(table, options.table, on_screen=True)
    longest = [max((row.whole for row in layout.rows), key=len)]
    longest += [max((row[number].text for row in layout.cells), key=len) for number in range(len(layout.columns))]
    is_for_a_paper = len(table.rows) * len(table.columns) <= _MAX_CELLS_IN_A_PAPER
    too_wide = width_warning(table, options.table, "Format › Swap Rows and Columns") if is_for_a_paper else ""
    return _PreparedTable(results, table, layout, longest, tuple(filter(None, (*table.warnings, too_wide))))


class ResultsPanel(Panel):
    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        self.setProperty("role", "panel")
        self.table: ResultsTable | None = None
        self._results: tuple[Metric, ...] = ()
        self._copied_format = TableFormat.LATEX
        self._folder = ""
        self._runner = LatestTaskRunner(self)
        self.main_widget = self.view = widgets.list_view("Results table")
        self.model = ResultsModel(self, self.view.font())
        self.view.setModel(self.model)
        self.view.setProperty("card", True)
        self.view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        self.view.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.view.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.view.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectItems)
        self.caption, self.messages = widgets.label(role="muted"), widgets.label(role="caveat")
        for label in (self.caption, self.messages):
            label.setWordWrap(True)
            label.setMinimumWidth(1)
        self.results = widgets.menu_button("Results", self._fill_results)
        self.looks = widgets.menu_button("Format", self._fill_looks)
        self.copy_button = widgets.menu_button("Copy", self._fill_copy)
        self.save_button = widgets.button("Save…", self.save, tip="Save the table as LaTeX, Markdown or CSV")
        toolbar = widgets.row(self.results, self.looks, None, self.copy_button, self.save_button)
        parts = toolbar, self.caption, self.messages, self.view
        self.setLayout(widgets.column(*parts, margins=(12, 11, 12, 12), spacing=8))
        self._refresh_timer = QTimer(self, singleShot=True, interval=0)  # Lets the run table update first.
        self._refresh_timer.timeout.connect(self._refresh)
        for signal in (context.data_changed, context.selection_changed, context.options.changed):
            signal.connect(self._refresh_timer.start)

    @property
    def options(self) -> SweepOptions:
        options: SweepOptions = self.context.options.get()
        return options

    def change(self, **changes: Any) -> None:
        self.context.options.change(table=replace(self.options.table, **changes))

    def set_in_view(self, in_view: bool) -> None:
        super().set_in_view(in_view)
        self._refresh()

    def _refresh(self) -> None:
        if self.is_in_view:
            work = partial(_prepared, self.context.selection.copy(), self.options)
            self._runner.run(work, self._show, supersedes=False)
        else:
            self._runner.cancel()

    def _show(self, prepared: _PreparedTable) -> None:
        self.table, self._results, layout = prepared.table, prepared.results, prepared.layout
        self.model.show_layout(layout)
        metrics, header = QFontMetrics(self.model.bold_font), self.view.horizontalHeader()
        for number, text in enumerate(prepared.longest_texts):
            widest = text[:200].replace("1", "0")  # With the oldest PySide6, a 1 is narrower than other digits.
            width = max(metrics.horizontalAdvance(widest) + _CELL_PADDING, header.sectionSizeHint(number))
            self.view.setColumnWidth(number, min(width, _MAX_COLUMN_WIDTH))
        footnote = f" {DAGGER} {FOOTNOTE}" if layout.has_footnote else ""
        self.caption.setText(printable(layout.caption[:_MAX_MESSAGE_LENGTH]) + footnote)
        sentences = (f"{capitalised(message[:_MAX_MESSAGE_LENGTH])}." for message in prepared.messages)
        self.messages.setText(printable(" ".join(sentences)))
        for label in (self.caption, self.messages):
            label.setVisible(bool(label.text()))
        for button in (self.copy_button, self.save_button):
            button.setEnabled(self.table is not None)

    def _fill_results(self, menu: QMenu) -> None:
        def show(result: Metric, is_shown: bool) -> None:
            others = tuple(other for other in self._results if other != result)
            self.change(results=(*others, result) if is_shown else others)

        for result in dict.fromkeys((*self._results, *self.context.selection.table.metrics)):
            widgets.add_switch(menu, widgets.caption(str(result)[:80]), result in self._results, partial(show, result))
            menu.actions()[-1].setEnabled(self._results != (result,))  # A table needs a result.
        menu.addSeparator()
        menu.addAction("&Choose Another Result…", partial(self.ask_for_result, replaces=True))
        menu.addAction("&Add a Result…", partial(self.ask_for_result, replaces=False))

    def ask_for_result(self, replaces: bool) -> None:
        def take(result: Metric) -> None:
            self.change(results=(result,) if replaces else tuple(dict.fromkeys((*self._results, result))))

        title, verb = ("Choose the Result", "Show") if replaces else ("Add a Result", "Add")
        MetricChooser(self.context.selection, self, title, verb, take).open()

    def _fill_looks(self, menu: QMenu) -> None:
        def set_goal(tag: str, goal: Goal, _: bool) -> None:
            self.context.options.change(goals=self.options.goals | {tag: goal})

        def set_decimals(decimals: int | None, _: bool) -> None:
            self.change(decimals=decimals)

        options = self.options
        for result in self._results:
            name = widgets.caption(str(result)[:80])
            into = menu.addMenu(f"Best of {name}") if len(self._results) > 1 else menu
            for goal in Goal:
                is_chosen = goal is goal_of(result, options.goals)
                widgets.add_switch(into, f"&{goal.title()}est Is Best", is_chosen, partial(set_goal, result.tag, goal))
        menu.addSeparator()
        digits = menu.addMenu("&Decimals")
        for decimals in (None, *_OFFERED_DECIMALS):
            text = "&Automatic" if decimals is None else f"&{decimals}"
            widgets.add_switch(digits, text, decimals == options.table.decimals, partial(set_decimals, decimals))
        widgets.add_switch(
            menu, "&Swap Rows and Columns", options.table.transposed, lambda is_on: self.change(transposed=is_on)
        )

    def _fill_copy(self, menu: QMenu) -> None:
        for table_format, name in FORMAT_NAMES.items():
            menu.addAction(f"As &{name}", partial(self.copy, table_format))

    def copy(self, table_format: TableFormat) -> None:
        def put_on_clipboard(text: str) -> None:
            QApplication.clipboard().setText(text)
            self.context.notify(f"Copied the table as {FORMAT_NAMES[table_format]}")

        self._copied_format = table_format
        self._with_text(table_format, put_on_clipboard)

    def save(self) -> None:
        def write(text: str) -> None:
            with replacing(path) as file:
                file.write(text.encode())

        if path := choose_file(self, "Save Results Table", self._folder, "results", _FILE_KINDS):
            self._folder = os.path.dirname(path)
            table_format = FORMATS_BY_SUFFIX[suffix_of(path)]
            self._with_text(
                table_format, lambda text: write_in_background(self, self.context, path, partial(write, text))
            )

    def _with_text(self, table_format: TableFormat, use: Callable[[str], None]) -> None:
        """The table is made afresh, as the one on screen may be a moment behind."""
        selection, options = self.context.selection.copy(), self.options

        def fail(error: Exception) -> None:
            if not isinstance(error, TableError | FacetError):
                raise error
            self.context.notify(f"There is no table: {error}.")

        self.context.tasks.run(
            lambda: table_as_text(table_of(selection, options), options.table, table_format), use, fail
        )

    def panel_actions(self) -> PanelActions:
        if self.table is None:
            return {}
        return {
            PanelAction.SAVE: self.save,
            PanelAction.SAVE_DATA: self.save,
            PanelAction.COPY: lambda: self.copy(self._copied_format),
        }

    def palette_entries(self) -> list[PaletteEntry]:
        entries = [PaletteEntry("Save the Results Table…", "Results", self.save)]
        for table_format, name in FORMAT_NAMES.items():
            entries.append(
                PaletteEntry(f"Copy the Results Table as {name}", "Results", partial(self.copy, table_format))
            )
        return entries
