"""The Trace panel."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtGui import QKeyEvent

from tbdesk.charts.board import Board
from tbdesk.features.traces.analysis.steps import steps_of
from tbdesk.features.traces.analysis.trace import Trace
from tbdesk.features.traces.figures.charts import AXIS, STEPS, trace_board, verdict_text
from tbdesk.features.traces.figures.timeline import MS, TITLE, SpanHighlight, span_in
from tbdesk.features.traces.files import traces_in
from tbdesk.features.traces.ui.saving import spans_writer
from tbdesk.features.traces.ui.state import TraceState
from tbdesk.features.traces.ui.tables import TraceTables
from tbdesk.model.snapshot import Snapshot
from tbdesk.model.text import counted
from tbdesk.ui import widgets
from tbdesk.ui.charts.exports import DataWriter
from tbdesk.ui.context import PanelContext
from tbdesk.ui.panels.board_panel import BoardPanel
from tbdesk.ui.panels.panel import PanelAction, PanelActions
from tbdesk.ui.verdict import VerdictBox
from tbdesk.workspace.charts import ChartView, Limits

_KEYS = {"w": (2 / 3, 0), "s": (1.5, 0), "a": (1, -0.15), "d": (1, 0.15)}
"""How each changes the width in view, and by what share of it the view moves."""
_ROWS_AROUND = 10


class TracePanel(BoardPanel):
    def __init__(self, context: PanelContext) -> None:
        super().__init__(context, "trace")
        self.state = context.shared(TraceState)
        self.emphasis, self.matches = SpanHighlight(), np.empty(0, np.intp)
        self._trace: Trace | None = None
        self._summarised: Limits | None = None
        self.verdict, self.tables, self.found = VerdictBox(), TraceTables(), widgets.label(role="muted")
        self.chooser, self.search = self.state.chooser(), widgets.filter_box("Search spans")
        self.search.setToolTip("Part of a name. Enter goes to the next span that has it")
        self.search.setMinimumWidth(110)
        self.search.textChanged.connect(self._find)
        self.search.returnPressed.connect(partial(self._go, 1))
        self.slowest = widgets.button(
            "Go to Slowest Step", self._go_to_slowest, tip="Zoom to it, so that the tables sum up only that step"
        )
        bar = widgets.row(self.chooser, self.slowest, self.search, self.found, None, self.save)
        split = widgets.splitter(True, (self.grid, 7), (self.tables, 5), gap=4)
        top = widgets.column(self.verdict, bar, margins=(12, 10, 12, 2), spacing=9)
        self.setLayout(layout := widgets.column(top, split, margins=(0, 1, 0, 0)))
        layout.setStretchFactor(split, 1)
        for table in (self.tables.operators, self.tables.kernels):
            table.name_chosen.connect(self._mark_name)
            table.doubleClicked.connect(lambda: self._go(1))
            table.entered_row.connect(lambda: self._go(1))
        self.group.is_linear = True
        self.group.share(AXIS, self.state.time_axis)
        self.group.clicked.connect(self._take_click)
        self.group.view_changed.connect(self._summarise)
        self.state.changed.connect(self._show)
        self.state.replaced.connect(self.group.fit_all)
        self._show()

    def refresh(self) -> None:
        self.state.watch("trace", self.is_in_view)

    def show_source(self, source: Snapshot) -> None:
        if (names := traces_in(source)) and self.state.name not in names:
            self.state.choose(next(iter(names)))

    def panel_actions(self) -> PanelActions:
        panel_actions = (
            {PanelAction.RESTORE: self._clear} if self.emphasis.selected is not None or len(self.matches) else {}
        )
        steps = (
            {PanelAction.NEXT: partial(self._go, 1), PanelAction.PREVIOUS: partial(self._go, -1)}
            if len(self.matches)
            else {}
        )
        return {
            **panel_actions,
            **steps,
            **super().panel_actions(),
            PanelAction.FIND: lambda: widgets.focus_text(self.search),
        }

    def data_writer(self, keys: list[str]) -> DataWriter:
        return spans_writer(self.state)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        keys = _KEYS.get(event.text().lower())
        if not keys or not self._trace:
            super().keyPressEvent(event)
            return
        (factor, shift), view, length = keys, self.group.view(TITLE), self._trace.length / MS
        low, high = view.x.low or 0, length if view.x.high is None else view.x.high
        at = cursor if (cursor := self.group.cursor(TITLE)) is not None and low < cursor < high else (low + high) / 2
        width = min(max((high - low) * factor, 10 / MS), length)
        low = min(max(at - (at - low) * width / (high - low) + shift * width, 0), length - width)
        self.group.set_view(TITLE, replace(view, x=Limits(low, low + width) if width < length else Limits()))

    def _show(self) -> None:
        state, trace = self.state, self.state.trace
        for widget in (self.verdict, self.tables, self.search):
            widget.setHidden(trace is None)
        self.slowest.setHidden(trace is None or steps_of(trace).slowest is None)
        if trace is None:
            self.found.clear()
            self.show_board(Board(empty_message=state.empty_message))
        if trace is self._trace:
            return
        self._trace, self._summarised, self.emphasis = trace, None, SpanHighlight()
        self.tables.describe(None, None)
        if trace:
            troubles = "; ".join(trace.raw.troubles[:3]) + "; …" * (len(trace.raw.troubles) > 3)
            self.verdict.say(*verdict_text(trace), f"{state.name}: {troubles}" if troubles else "")
        self._find()
        self._summarise()

    def _summarise(self) -> None:
        if (limits := self.group.view(TITLE).x) != self._summarised:
            self._summarised = limits
            self.tables.summarise(self._trace, limits)

    def _find(self) -> None:
        text = self.search.text().strip().casefold()
        self._mark([text in name.casefold() for name in self._trace.names] if self._trace and text else None)

    def _mark_name(self, code: int) -> None:
        if self._trace:
            self.search.blockSignals(True)
            self.search.setText(self._trace.names[code])
            self.search.setCursorPosition(0)
            self.search.blockSignals(False)
            self._mark([own == code for own in range(len(self._trace.names))])

    def _mark(self, names: list[bool] | None) -> None:
        trace, matches = self._trace, None if names is None else np.array(names, np.bool_)
        self.matches = np.flatnonzero(matches[trace.name_codes] if trace and matches is not None else [])
        self.found.setText("" if matches is None else counted(len(self.matches), "span"))
        self._emphasise(matches=matches)

    def _emphasise(self, **changes: object) -> None:
        self.emphasis = self.emphasis._replace(**changes)  # type: ignore[arg-type]
        if self._trace:
            self.show_board(trace_board(self._trace, self.emphasis))

    def _clear(self) -> None:
        self.select(None)
        self.search.clear()

    def select(self, span: int | None) -> None:
        self.tables.describe(self._trace, span)
        self._emphasise(
            selected=span, arrows=tuple(self._trace.arrows(span)) if self._trace and span is not None else ()
        )

    def _take_click(self, title: str, key: str | None) -> None:
        if title in (TITLE, STEPS):
            self.select(span := span_in(key))
            if title == STEPS and span is not None:
                self._zoom_to(span, 0)  # A margin would bring the next step into the tables.

    def _go_to_slowest(self) -> None:
        if self._trace and (row := (steps := steps_of(self._trace)).slowest) is not None:
            self.select(steps.spans[row])
            self._zoom_to(steps.spans[row], 0)

    def _go(self, way: int) -> None:
        """To the next match in time, or the one before; spans that start together go by their place."""
        if not self._trace or not len(spans := self.matches):
            return
        starts, at = way * self._trace.starts[spans], self.emphasis.selected
        if at is not None:
            now = way * self._trace.starts[at]
            if (is_later := (starts > now) | ((starts == now) & (way * spans > way * at))).any():
                spans, starts = spans[is_later], starts[is_later]
        self.select(span := int(spans[::way][starts[::way].argmin()]))
        self._zoom_to(span, 2)

    def _zoom_to(self, span: int, margin: float) -> None:
        if trace := self._trace:
            start, end, row = int(trace.starts[span]), int(trace.ends[span]), int(trace.row_of[span])
            room = max(100, (end - start) * margin if end > start else trace.length / 100)  # An instant has no scale.
            top = max(0, min(row - 3, len(trace.rows) - 2 * _ROWS_AROUND))
            is_tall = len(trace.rows) > 3 * _ROWS_AROUND and margin > 1
            rows = Limits(top + 0.5, top + 2 * _ROWS_AROUND + 0.5) if is_tall else Limits()
            times = Limits(max(0, start - room) / MS, min(trace.length, end + room) / MS)
            self.group.set_view(TITLE, ChartView(times, rows))
            self._reveal_timeline()

    def _reveal_timeline(self) -> None:
        """A step's bar is out of sight of it. The search and the tables keep the keyboard."""
        focus = self.focusWidget()
        if self.grid.maximised != TITLE:
            self.grid.reveal(TITLE)
        if focus:
            focus.setFocus()
