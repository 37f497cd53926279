"""The Ranks panel."""

from typing import BinaryIO

from tbdesk.charts.board import Board
from tbdesk.features.traces.files import traces_in
from tbdesk.features.traces.ranks.board import default_measure, min_chart_height, rank_key, ranks_board
from tbdesk.features.traces.ranks.heat import MEASURES
from tbdesk.features.traces.ranks.notes import notes_on
from tbdesk.features.traces.ranks.run import RankRun
from tbdesk.features.traces.ranks.verdict import ranks_verdict
from tbdesk.features.traces.ui.charts_and_table import ChartsAndTable
from tbdesk.features.traces.ui.ranks_state import RanksState
from tbdesk.features.traces.ui.ranks_table import RanksTable
from tbdesk.features.traces.ui.state import TraceState
from tbdesk.model.snapshot import Snapshot
from tbdesk.ui import widgets
from tbdesk.ui.charts.exports import DataWriter
from tbdesk.ui.charts.saving import Report
from tbdesk.ui.context import PanelContext
from tbdesk.ui.panels.board_panel import BoardPanel
from tbdesk.ui.value_chooser import ValueChooser
from tbdesk.ui.verdict import VerdictBox, naming_log

_GRID_SPACING = 24
"""The height of the margins and the gap around two rows of charts."""


class RanksPanel(BoardPanel):
    def __init__(self, context: PanelContext) -> None:
        super().__init__(context, "ranks")
        self.state = context.shared(RanksState)
        self._run: RankRun | None = None
        self._measure = self._folder = ""
        self._verdict_texts = "", "", ""
        self.verdict = VerdictBox()
        self.table = RanksTable()
        self.run_chooser = self.state.run_chooser()
        self.measure = ValueChooser[str]("What the heat maps show", lambda key: self.state.choose(measure=key))
        self.measure.offer({key: f"Heat maps: {label.lower()}" for key, label in MEASURES.items()}, None)
        self.open_trace = widgets.button("Show in Trace", self._open_trace, tip="Open the selected rank’s trace")
        self.body = ChartsAndTable(self.grid, self.table)
        bar = widgets.row(self.body.switch, self.run_chooser, self.measure, self.open_trace, None, self.save)
        self.lay_out(self.verdict, bar, body=self.body)
        self.group.is_linear = True
        self.group.clicked.connect(self._select_clicked)
        self.table.rank_chosen.connect(self._select)
        self.table.doubleClicked.connect(self._open_trace)
        self.table.entered_row.connect(self._open_trace)
        self.state.changed.connect(self._show)
        context.data_changed.connect(self._show_verdict)
        self._show()

    def refresh(self) -> None:
        self.state.watch("ranks", self.is_in_view)

    def show_source(self, source: Snapshot) -> None:
        names = traces_in(source).keys()
        runs = [name for name, run in self.state.runs.items() if not names.isdisjoint(run.trace_names)]
        if runs and self.state.run_name not in runs:
            self.state.choose(run=runs[0])

    def data_writer(self, keys: list[str]) -> DataWriter:
        runs = {self.state.run_name: self._run} if self._run else {}

        def write(suffix: str, file: BinaryIO, report: Report) -> None:
            from tbdesk.features.traces.ranks.frames import ranks_frame
            from tbdesk.tables.frames import write_frame

            write_frame(ranks_frame(runs), suffix, file)

        return write

    def _show(self) -> None:
        run = self.state.run
        for widget in (self.verdict, self.measure, self.open_trace):
            widget.setHidden(run is None)
        if run is None:
            self._run = None
            self.table.show_run(None)
            self.body.fit(0)
            self.show_board(Board(empty_message=self.state.empty_message))
            return
        measure = self.state.choices.measure or default_measure(run)
        if run is self._run and measure == self._measure:
            return
        if run is not self._run:
            verdict = ranks_verdict(run)
            self._verdict_texts = verdict.headline, verdict.evidence, " ".join(notes_on(run))
            self._folder = run.folder
            self._show_verdict()
            self.table.show_run(run)
            self.body.fit(2 * min_chart_height(run) + _GRID_SPACING)
            if self.table.current_rank is None:  # Among many ranks, not every row has a label.
                self.table.show_rank(run.straggler)
            self._select(self.table.current_rank)
        self._run, self._measure = run, measure
        self.measure.show_value(measure)
        self.show_board(ranks_board(run, measure))

    def _show_verdict(self) -> None:
        headline, evidence, caveat = self._verdict_texts
        self.verdict.say(naming_log(headline, self._folder, self.context.snapshot), evidence, caveat)

    def _select_clicked(self, title: str, key: str | None) -> None:
        numbers = self._run.numbers if self._run else []
        number = next((number for number in numbers if rank_key(number) == key), None)
        self.table.show_rank(number)
        self._select(number)

    def _select(self, number: int | None) -> None:
        self.group.select(None if number is None else rank_key(number))

    def _open_trace(self) -> None:
        """With no rank selected, it opens the first."""
        if run := self._run:
            number = self.table.current_rank
            row = 0 if number is None else run.numbers.index(number)
            self.context.shared(TraceState).choose(run.trace_names[row])
            self.context.show_panel("trace")
