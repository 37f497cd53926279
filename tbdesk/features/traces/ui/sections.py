"""The charts that a trace adds to the Device queue and Utilization panels."""

from typing import BinaryIO

from PySide6.QtWidgets import QWidget

from tbdesk.charts.board import Board
from tbdesk.features.traces.analysis.trace import Trace
from tbdesk.features.traces.figures.device_charts import TRACE_SECTIONS
from tbdesk.features.traces.figures.line_charts import AXIS
from tbdesk.features.traces.ranks.overlays import overlay_board
from tbdesk.features.traces.ranks.run import RankRun
from tbdesk.features.traces.ui.ranks_state import RanksState
from tbdesk.features.traces.ui.saving import spans_writer
from tbdesk.features.traces.ui.state import TraceState
from tbdesk.ui import widgets
from tbdesk.ui.charts.exports import DataWriter
from tbdesk.ui.charts.group import ChartGroup
from tbdesk.ui.charts.saving import Report
from tbdesk.ui.context import PanelContext
from tbdesk.ui.panels.sections import SectionSource


class TraceSections(SectionSource):
    def __init__(self, context: PanelContext, panel: str) -> None:
        super().__init__()
        self._panel = panel
        self._state = context.shared(TraceState)
        self._ranks = context.shared(RanksState)
        self._is_in_view = False
        self._board = Board()
        self._drawn: object = None
        """The trace or the run that the board shows."""
        self.overlay = widgets.button(
            "All ranks", self._toggle_overlay, tip="Overlay the ranks on one aligned time axis"
        )
        self.overlay.setCheckable(True)
        self.overlay.hide()
        self._trace_chooser = widgets.holder(widgets.row(self._state.chooser("Trace: ")))
        self._run_chooser = widgets.holder(widgets.row(self._ranks.run_chooser()))
        self._state.changed.connect(self._update)
        self._ranks.changed.connect(self._watch)

    def attach(self, group: ChartGroup) -> list[QWidget]:
        def fit() -> None:
            for title in self._board.charts:
                group.fit(title)

        group.share(AXIS, self._state.time_axis)
        self._state.replaced.connect(fit)
        return [self.overlay, self._trace_chooser, self._run_chooser]

    def set_in_view(self, in_view: bool) -> None:
        self._is_in_view = in_view
        self._watch()

    def board(self) -> Board:
        return self._board

    def data_writer(self, titles: list[str]) -> DataWriter | None:
        if not titles or not self._board.charts.keys() >= set(titles):
            return None
        if not self._is_overlaid or not (run := self._ranks.run):
            return spans_writer(self._state)

        def write(suffix: str, file: BinaryIO, report: Report) -> None:
            from tbdesk.features.traces.ranks.frames import overlay_frame
            from tbdesk.tables.frames import write_frame

            write_frame(overlay_frame(run, self._panel, titles), suffix, file)

        return write

    @property
    def _is_overlaid(self) -> bool:
        return self._ranks.has_ranks and self._panel in self._ranks.choices.overlaid

    def _toggle_overlay(self) -> None:
        self._ranks.choose(overlaid=self._ranks.choices.overlaid ^ {self._panel})

    def _watch(self) -> None:
        self._state.watch(self._panel, self._is_in_view and not self._is_overlaid)
        self._ranks.watch(self._panel, self._is_in_view and self._is_overlaid)
        self._update()

    def _update(self) -> None:
        state, ranks, is_overlaid = self._state, self._ranks, self._is_overlaid
        if self._is_in_view:
            self.overlay.setChecked(is_overlaid)
            self.overlay.setVisible(ranks.has_ranks)
            self._trace_chooser.setVisible(not is_overlaid and len(state.files) > 1)
            self._run_chooser.setVisible(is_overlaid and len(ranks.runs) > 1)
        before, drawn_before = self._board, self._drawn
        self._drawn = None
        if not self._is_in_view or not state.files:
            self._board = Board()
        elif (drawn := ranks.run if is_overlaid else state.trace) is None:
            self._board = Board(empty_message=ranks.empty_message if is_overlaid else state.empty_message)
        else:
            self._drawn = drawn
            if drawn is not drawn_before:
                self._board = self._board_of(drawn)
        if self._board != before:
            self.changed.emit(False)

    def _board_of(self, drawn: RankRun | Trace) -> Board:
        if isinstance(drawn, RankRun):
            return overlay_board(drawn, self._panel)
        make_section, empty_message = TRACE_SECTIONS[self._panel]
        return Board([make_section(self._state.name, drawn)], empty_message)
