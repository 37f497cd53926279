"""The Trace panel."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QMenu

from tbdesk.charts.board import Board
from tbdesk.features.traces.analysis.flows import arrows_of
from tbdesk.features.traces.analysis.steps import steps_of
from tbdesk.features.traces.analysis.trace import Trace
from tbdesk.features.traces.figures.aligned_ranks import AlignedRanks, run_with, stored_ranks
from tbdesk.features.traces.figures.board import caveat_text, picture_verdict, trace_board, verdict_text
from tbdesk.features.traces.figures.line_charts import AXIS
from tbdesk.features.traces.figures.rows import RowLayout
from tbdesk.features.traces.figures.step_bars import STEPS
from tbdesk.features.traces.figures.texts import MS
from tbdesk.features.traces.figures.timeline import TITLE, SpanHighlight, span_in
from tbdesk.features.traces.files import traces_in
from tbdesk.features.traces.ranks.verdict import pointing_to_ranks
from tbdesk.features.traces.ui.ranks_state import RanksState
from tbdesk.features.traces.ui.saving import spans_writer
from tbdesk.features.traces.ui.search import SpanSearch
from tbdesk.features.traces.ui.state import TraceState, trace_label
from tbdesk.features.traces.ui.tables import SummedRange, TraceTables
from tbdesk.features.traces.ui.timeline_chart import TimelineChart
from tbdesk.features.traces.ui.timeline_ranks import TimelineRanks
from tbdesk.features.traces.ui.timeline_rows import TimelineRows
from tbdesk.model.snapshot import Snapshot
from tbdesk.ui import widgets
from tbdesk.ui.charts.board_sheet import board_contents
from tbdesk.ui.charts.exports import DataWriter
from tbdesk.ui.charts.saving import PictureContents
from tbdesk.ui.context import PanelContext
from tbdesk.ui.panels.board_panel import BoardPanel
from tbdesk.ui.panels.panel import PanelAction, PanelActions
from tbdesk.ui.verdict import VerdictBox, naming_log
from tbdesk.workspace.charts import Limits

_KEYS = {"w": (2 / 3, 0), "s": (1.5, 0), "a": (1, -0.15), "d": (1, 0.15)}
"""For each key, the factor for the visible width, and the share of that width by which the view moves."""


class TracePanel(BoardPanel):
    def __init__(self, context: PanelContext) -> None:
        super().__init__(context, "trace")
        self.state = context.shared(TraceState)
        self.highlight = SpanHighlight()
        self.rows = TimelineRows(self)
        self.ranks = TimelineRanks(context, self)
        self._trace: Trace | None = None
        self._destination: tuple[Trace, int] | None = None
        """A span of another rank, to go to once that rank's trace is shown."""
        self._summed_range: SummedRange | None = None
        self.verdict = VerdictBox()
        self.tables = TraceTables()
        self.search = SpanSearch(self)
        self.chooser = self.state.chooser()
        self.slowest = widgets.button(
            "Go to Slowest Step",
            self._go_to_slowest,
            tip="Zoom to the slowest step, so that the tables cover only that step",
        )
        bar = widgets.row(
            self.chooser, self.ranks.button, self.slowest, self.search.box, self.search.count, None, self.save
        )
        split = widgets.splitter(True, (self.grid, 7), (self.tables, 5), gap=4)
        self.lay_out(self.verdict, bar, body=split)
        for table in self.tables.totals:
            table.name_chosen.connect(self.search.find_name)
            table.doubleClicked.connect(lambda: self._go_to_match(1))
            table.entered_row.connect(lambda: self._go_to_match(1))
        self.tables.details.span_requested.connect(self._go_to_related)
        self.search.changed.connect(lambda: self._update_highlight(matches=self.search.matches))
        self.search.box.returnPressed.connect(partial(self._go_to_match, 1))
        self.rows.changed.connect(self._update_highlight)
        self.rows.changed.connect(context.note_view_change)
        self.rows.range_selected.connect(lambda low, high: self.select_range((low, high)))
        self.grid.chart_class = partial(TimelineChart, self.rows)
        self.grid.add_to_menu = self._add_to_menu
        self.group.is_linear = True
        self.group.share(AXIS, self.state.time_axis)
        self.group.clicked.connect(self._select_clicked)
        self.group.view_changed.connect(self._summarise)
        self.state.changed.connect(self._show)
        self.state.replaced.connect(self.group.fit_all)
        self.ranks.changed.connect(self._show_ranks)
        self.ranks.changed.connect(self._show_verdict)  # It is also emitted when other logs are opened.
        self._show()

    def refresh(self) -> None:
        self.state.watch("trace", self.is_in_view)
        self.ranks.set_in_view(self.is_in_view)

    def show_source(self, source: Snapshot) -> None:
        names = list(traces_in(source))
        if names and self.state.name not in names:
            self.state.choose(names[0])

    def choices(self) -> dict[str, tuple[str, ...]]:
        ranks = tuple(map(str, sorted(self.ranks.chosen)))
        return self.rows.choices() | ({"ranks": ranks} if ranks else {})

    def restore_choices(self, choices: dict[str, tuple[str, ...]]) -> None:
        self.rows.restore_choices(choices)
        self.ranks.choose(stored_ranks(choices))

    def panel_actions(self) -> PanelActions:
        actions: dict[PanelAction, Callable[[], object]] = {}
        if self.highlight.selected is not None or self.highlight.time_range or len(self.search.spans):
            actions[PanelAction.RESTORE] = self._clear
        if len(self.search.spans):
            actions[PanelAction.NEXT] = partial(self._go_to_match, 1)
            actions[PanelAction.PREVIOUS] = partial(self._go_to_match, -1)
        details = self.tables.details
        if (origin := details.forward if details.launch is None else details.launch) is not None:
            actions[PanelAction.ORIGIN] = partial(self._go_to_related, origin)
        return {**actions, **super().panel_actions(), PanelAction.FIND: lambda: widgets.focus_text(self.search.box)}

    def contents(self, keys: list[str]) -> PictureContents:
        if not (self._trace and self.rows.layout):
            return super().contents(keys)
        board = trace_board(self._trace, self.highlight, self.rows.layout.for_picture())
        board = board._replace(verdict=picture_verdict(self._trace, *self._verdict_of(self._trace)))
        return board_contents(board, keys, self.group.view)

    def data_writer(self, keys: list[str]) -> DataWriter:
        return spans_writer(self.state)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, layout = event.text().lower(), self.rows.layout
        if layout and key in _KEYS:
            self._move_view(layout, *_KEYS[key])
        elif layout and key == "m":
            self._select_range_of_span()
        else:
            super().keyPressEvent(event)

    def select(self, span: int | None, source: int = 0) -> None:
        layout = self.rows.layout
        if layout is None or span is None:
            self.tables.details.describe(None, None)
            self._update_highlight(selected=None, arrows=(), source=0)
            return
        self.tables.details.describe(layout.sources[source], span)
        arrows = tuple(arrows_of(layout.sources[source].trace, span))
        self._update_highlight(selected=span, arrows=arrows, source=source)

    def select_range(self, time_range: tuple[float, float] | None) -> None:
        """The tables then cover this range, wherever the view moves. It is in milliseconds."""
        self._update_highlight(time_range=time_range)
        self._summarise()

    def _show(self) -> None:
        state, trace = self.state, self.state.trace
        for widget in (self.verdict, self.tables, self.search.box):
            widget.setHidden(trace is None)
        self.slowest.setHidden(trace is None or steps_of(trace).slowest is None)
        if trace is None:
            self.show_board(Board(empty_message=state.empty_message))
        if trace is self._trace:
            return
        self._trace = trace
        self._summed_range = None
        self.highlight = SpanHighlight()
        self.tables.details.describe(None, None)
        self._show_verdict()
        self.rows.show_sources(*(self.ranks.aligned(trace) if trace else AlignedRanks([])))
        self.search.search_in(trace)
        self._summarise()
        if trace and (destination := self._destination):
            self._destination = None
            if destination[0] is trace:
                self._go_to(destination[1])

    def _verdict_of(self, trace: Trace) -> tuple[str, str]:
        """Returns the headline and the evidence, with what the other ranks show."""
        name, ranks = self.state.name, self.context.shared(RanksState)
        headline, evidence = verdict_text(trace)
        if ranks.has_ranks and self.state.files[name].rank is not None:
            return pointing_to_ranks(headline, evidence, run_with(name, ranks.runs.values()), name)
        return headline, evidence

    def _show_verdict(self) -> None:
        name, trace = self.state.name, self.state.trace
        if trace is None:
            return
        headline, evidence = self._verdict_of(trace)
        headline = naming_log(headline, trace_label(name, None), self.context.snapshot)
        caveat = caveat_text(trace)
        self.verdict.say(headline, evidence, f"{name}: {caveat}" if caveat else "")

    def _show_ranks(self) -> None:
        layout = self.rows.layout
        if not (layout and self._trace and self._trace is self.state.trace):
            return
        aligned = self.ranks.aligned(self._trace)
        if aligned != (layout.sources, layout.notes):
            self.rows.show_sources(*aligned)
            # The index of another rank's source may have changed.
            self.select(None if self.highlight.source else self.highlight.selected)

    def _summarise(self) -> None:
        selected = self.highlight.time_range
        summed = SummedRange(Limits(*selected) if selected else self.group.view(TITLE).x, is_selected=bool(selected))
        if summed != self._summed_range:
            self._summed_range = summed
            self.tables.summarise(self._trace, summed)

    def _update_highlight(self, **changes: object) -> None:
        self.highlight = self.highlight._replace(**changes)  # type: ignore[arg-type]
        if self._trace:
            self.show_board(trace_board(self._trace, self.highlight, self.rows.layout))

    def _add_to_menu(self, key: str, menu: QMenu) -> None:
        if key != TITLE or not self.rows.layout:
            return
        span, source, time_range = self.highlight.selected, self.highlight.source, self.highlight.time_range
        self.rows.add_to_menu(menu, None if span is None else self.rows.layout.keys_around(source, span)[-1])
        menu.addAction("Select the Span’s &Time\tM", self._select_range_of_span).setEnabled(span is not None)
        if time_range:
            menu.addAction(
                "&Zoom to the Selected Range",
                partial(self.group.set_view, TITLE, self.group.view(TITLE).zoomed_to(Limits(*time_range))),
            )

    def _clear(self) -> None:
        self.select(None)
        self.select_range(None)
        self.search.box.clear()

    def _select_clicked(self, title: str, key: str | None) -> None:
        place = span_in(key)
        if title == STEPS and place:
            self._go_to_step(place[1])
        elif title in (TITLE, STEPS):
            source, span = place or (0, None)
            self.select(span, source)

    def _select_range_of_span(self) -> None:
        if self.rows.layout and (span := self.highlight.selected) is not None:
            trace, _, shift = self.rows.layout.sources[self.highlight.source]
            self.select_range(((int(trace.starts[span]) + shift) / MS, (int(trace.ends[span]) + shift) / MS))

    def _move_view(self, layout: RowLayout, factor: float, shift: float) -> None:
        view = self.group.view(TITLE)
        start, end = layout.start / MS, layout.end / MS
        low = start if view.x.low is None else view.x.low
        high = end if view.x.high is None else view.x.high
        cursor = self.group.cursor(TITLE)
        anchor = cursor if cursor is not None and low < cursor < high else (low + high) / 2
        width = min(max((high - low) * factor, 10 / MS), end - start)
        low = min(max(anchor - (anchor - low) * width / (high - low) + shift * width, start), end - width)
        self.group.set_view(TITLE, replace(view, x=Limits(low, low + width) if width < end - start else Limits()))

    def _go_to_slowest(self) -> None:
        if self._trace and (row := steps_of(self._trace).slowest) is not None:
            self._go_to_step(steps_of(self._trace).spans[row])

    def _go_to_step(self, span: int) -> None:
        """A step may last longer than its span. A margin would bring the next step into the tables."""
        if self._trace:
            steps = steps_of(self._trace)
            row = steps.spans.index(span)
            self.select_range(None)
            self.select(span)
            self._zoom_to(int(steps.starts[row]), int(steps.ends[row]), 0)

    def _go_to_match(self, direction: int) -> None:
        selected = None if self.highlight.source else self.highlight.selected
        if (span := self.search.neighbour(selected, direction)) is not None:
            self._go_to(span)

    def _go_to_related(self, span: int) -> None:
        """The span is in the trace of the selected one. If that is another rank's, it becomes the chosen trace."""
        if self.rows.layout and self.highlight.source:
            trace = self.rows.layout.sources[self.highlight.source].trace
            self._destination = trace, span
            self.state.choose(self.ranks.name_of(trace))
        else:
            self._go_to(span)

    def _go_to(self, span: int) -> None:
        if trace := self._trace:
            self.rows.reveal(span)
            self.select(span)
            self._zoom_to(int(trace.starts[span]), int(trace.ends[span]), 2)

    def _zoom_to(self, start: int, end: int, margin: float) -> None:
        if trace := self._trace:
            # An instant has no duration, so its padding depends on the length of the trace.
            padding = max(100, (end - start) * margin if end > start else trace.length / 100)
            times = Limits(max(0, start - padding) / MS, min(trace.length, end + padding) / MS)
            self.group.set_view(TITLE, self.group.view(TITLE).zoomed_to(times))
            self._reveal_timeline()

    def _reveal_timeline(self) -> None:
        """The timeline may be scrolled out of view, as when a step's bar is clicked. The keyboard focus is kept."""
        focus = self.focusWidget()
        if self.grid.maximised != TITLE:
            self.grid.reveal(TITLE)
        if focus and focus.isVisible():
            focus.setFocus()
