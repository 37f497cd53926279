"""The Trace panel."""

from collections.abc import Callable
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
"""For each key, the factor for the visible width, and the share of that width by which the view moves."""
_ROWS_AROUND = 10


class TracePanel(BoardPanel):
    def __init__(self, context: PanelContext) -> None:
        super().__init__(context, "trace")
        self.state = context.shared(TraceState)
        self.highlight = SpanHighlight()
        self.matches = np.empty(0, np.intp)
        self._trace: Trace | None = None
        self._summarised_limits: Limits | None = None
        self.verdict = VerdictBox()
        self.tables = TraceTables()
        self.match_count = widgets.label(role="muted")
        self.chooser = self.state.chooser()
        self.search = widgets.filter_box("Search spans")
        self.search.setToolTip("Type part of a span’s name. Enter goes to the next match")
        self.search.setMinimumWidth(110)
        self.search.textChanged.connect(self._find)
        self.search.returnPressed.connect(partial(self._go_to_match, 1))
        self.slowest = widgets.button(
            "Go to Slowest Step",
            self._go_to_slowest,
            tip="Zoom to the slowest step, so that the tables cover only that step",
        )
        bar = widgets.row(self.chooser, self.slowest, self.search, self.match_count, None, self.save)
        split = widgets.splitter(True, (self.grid, 7), (self.tables, 5), gap=4)
        top = widgets.column(self.verdict, bar, margins=(12, 10, 12, 2), spacing=9)
        layout = widgets.column(top, split, margins=(0, 1, 0, 0))
        self.setLayout(layout)
        layout.setStretchFactor(split, 1)
        for table in (self.tables.operators, self.tables.kernels):
            table.name_chosen.connect(self._match_name)
            table.doubleClicked.connect(lambda: self._go_to_match(1))
            table.entered_row.connect(lambda: self._go_to_match(1))
        self.group.is_linear = True
        self.group.share(AXIS, self.state.time_axis)
        self.group.clicked.connect(self._select_clicked)
        self.group.view_changed.connect(self._summarise)
        self.state.changed.connect(self._show)
        self.state.replaced.connect(self.group.fit_all)
        self._show()

    def refresh(self) -> None:
        self.state.watch("trace", self.is_in_view)

    def show_source(self, source: Snapshot) -> None:
        names = list(traces_in(source))
        if names and self.state.name not in names:
            self.state.choose(names[0])

    def panel_actions(self) -> PanelActions:
        actions: dict[PanelAction, Callable[[], object]] = {}
        if self.highlight.selected is not None or len(self.matches):
            actions[PanelAction.RESTORE] = self._clear
        if len(self.matches):
            actions[PanelAction.NEXT] = partial(self._go_to_match, 1)
            actions[PanelAction.PREVIOUS] = partial(self._go_to_match, -1)
        return {**actions, **super().panel_actions(), PanelAction.FIND: lambda: widgets.focus_text(self.search)}

    def data_writer(self, keys: list[str]) -> DataWriter:
        return spans_writer(self.state)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        keys = _KEYS.get(event.text().lower())
        if not keys or not self._trace:
            super().keyPressEvent(event)
            return
        factor, shift = keys
        view = self.group.view(TITLE)
        length = self._trace.length / MS
        low = view.x.low or 0
        high = length if view.x.high is None else view.x.high
        cursor = self.group.cursor(TITLE)
        anchor = cursor if cursor is not None and low < cursor < high else (low + high) / 2
        width = min(max((high - low) * factor, 10 / MS), length)
        low = min(max(anchor - (anchor - low) * width / (high - low) + shift * width, 0), length - width)
        self.group.set_view(TITLE, replace(view, x=Limits(low, low + width) if width < length else Limits()))

    def _show(self) -> None:
        state, trace = self.state, self.state.trace
        for widget in (self.verdict, self.tables, self.search):
            widget.setHidden(trace is None)
        self.slowest.setHidden(trace is None or steps_of(trace).slowest is None)
        if trace is None:
            self.match_count.clear()
            self.show_board(Board(empty_message=state.empty_message))
        if trace is self._trace:
            return
        self._trace = trace
        self._summarised_limits = None
        self.highlight = SpanHighlight()
        self.tables.describe(None, None)
        if trace:
            messages = trace.raw.problems + trace.raw.notes
            caveat = "; ".join(messages[:3])
            if len(messages) > 3:
                caveat += "; …"
            self.verdict.say(*verdict_text(trace), f"{state.name}: {caveat}" if caveat else "")
        self._find()
        self._summarise()

    def _summarise(self) -> None:
        if (limits := self.group.view(TITLE).x) != self._summarised_limits:
            self._summarised_limits = limits
            self.tables.summarise(self._trace, limits)

    def _find(self) -> None:
        text = self.search.text().strip().casefold()
        self._set_matches([text in name.casefold() for name in self._trace.names] if self._trace and text else None)

    def _match_name(self, code: int) -> None:
        if self._trace:
            self.search.blockSignals(True)
            self.search.setText(self._trace.names[code])
            self.search.setCursorPosition(0)
            self.search.blockSignals(False)
            self._set_matches([other == code for other in range(len(self._trace.names))])

    def _set_matches(self, names: list[bool] | None) -> None:
        trace = self._trace
        matches = None if names is None else np.array(names, np.bool_)
        self.matches = np.flatnonzero(matches[trace.name_codes] if trace and matches is not None else [])
        self.match_count.setText("" if matches is None else counted(len(self.matches), "span"))
        self._update_highlight(matches=matches)

    def _update_highlight(self, **changes: object) -> None:
        self.highlight = self.highlight._replace(**changes)  # type: ignore[arg-type]
        if self._trace:
            self.show_board(trace_board(self._trace, self.highlight))

    def _clear(self) -> None:
        self.select(None)
        self.search.clear()

    def select(self, span: int | None) -> None:
        self.tables.describe(self._trace, span)
        self._update_highlight(
            selected=span, arrows=tuple(self._trace.arrows(span)) if self._trace and span is not None else ()
        )

    def _select_clicked(self, title: str, key: str | None) -> None:
        if title in (TITLE, STEPS):
            span = span_in(key)
            self.select(span)
            if title == STEPS and span is not None:
                self._zoom_to_step(span)

    def _go_to_slowest(self) -> None:
        if not self._trace:
            return
        steps = steps_of(self._trace)
        if steps.slowest is not None:
            span = steps.spans[steps.slowest]
            self.select(span)
            self._zoom_to_step(span)

    def _go_to_match(self, direction: int) -> None:
        """Goes to the next (1) or previous (-1) match in time. Spans that start together are ordered by index."""
        spans = self.matches
        if not self._trace or not len(spans):
            return
        starts = direction * self._trace.starts[spans]
        selected = self.highlight.selected
        if selected is not None:
            now = direction * self._trace.starts[selected]
            is_ahead = (starts > now) | ((starts == now) & (direction * spans > direction * selected))
            if is_ahead.any():
                spans, starts = spans[is_ahead], starts[is_ahead]
        span = int(spans[::direction][starts[::direction].argmin()])
        self.select(span)
        self._zoom_to(span, int(self._trace.starts[span]), int(self._trace.ends[span]), 2)

    def _zoom_to_step(self, span: int) -> None:
        """A step may last longer than its span. A margin would bring the next step into the tables."""
        if self._trace:
            steps = steps_of(self._trace)
            row = steps.spans.index(span)
            self._zoom_to(span, int(steps.starts[row]), int(steps.ends[row]), 0)

    def _zoom_to(self, span: int, start: int, end: int, margin: float) -> None:
        if trace := self._trace:
            row = int(trace.row_of[span])
            # An instant has no duration, so its padding depends on the length of the trace.
            padding = max(100, (end - start) * margin if end > start else trace.length / 100)
            top = max(0, min(row - 3, len(trace.rows) - 2 * _ROWS_AROUND))
            is_tall = len(trace.rows) > 3 * _ROWS_AROUND and margin > 1
            rows = Limits(top + 0.5, top + 2 * _ROWS_AROUND + 0.5) if is_tall else Limits()
            times = Limits(max(0, start - padding) / MS, min(trace.length, end + padding) / MS)
            self.group.set_view(TITLE, ChartView(times, rows))
            self._reveal_timeline()

    def _reveal_timeline(self) -> None:
        """The timeline may be scrolled out of view, as when a step's bar is clicked. The keyboard focus is kept."""
        focus = self.focusWidget()
        if self.grid.maximised != TITLE:
            self.grid.reveal(TITLE)
        if focus:
            focus.setFocus()
