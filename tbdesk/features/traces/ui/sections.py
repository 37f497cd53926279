"""The charts that a trace adds to the Device queue and Utilization panels."""

from PySide6.QtWidgets import QWidget

from tbdesk.charts.board import Board
from tbdesk.features.traces.figures.charts import AXIS, TRACE_SECTIONS
from tbdesk.features.traces.ui.saving import spans_writer
from tbdesk.features.traces.ui.state import TraceState
from tbdesk.ui.charts.exports import DataWriter
from tbdesk.ui.charts.group import ChartGroup
from tbdesk.ui.context import PanelContext
from tbdesk.ui.panels.sections import SectionSource


class TraceSections(SectionSource):
    def __init__(self, context: PanelContext, panel: str) -> None:
        super().__init__()
        self._panel = panel
        self._state = context.shared(TraceState)
        self._is_in_view = False
        self._board = Board()
        self._state.changed.connect(self._update)

    def attach(self, group: ChartGroup) -> list[QWidget]:
        def fit() -> None:
            for title in self._board.charts:
                group.fit(title)

        group.share(AXIS, self._state.time_axis)
        self._state.replaced.connect(fit)
        return [self._state.chooser("Trace: ")]

    def set_in_view(self, in_view: bool) -> None:
        self._is_in_view = in_view
        self._state.watch(self._panel, in_view)
        self._update()

    def board(self) -> Board:
        return self._board

    def data_writer(self, titles: list[str]) -> DataWriter | None:
        return spans_writer(self._state) if titles and self._board.charts.keys() >= set(titles) else None

    def _update(self) -> None:
        state, before = self._state, self._board
        if not self._is_in_view or not state.files:
            self._board = Board()
        elif state.trace is None:
            self._board = Board(empty_message=state.empty_message)
        else:
            make_section, empty_message = TRACE_SECTIONS[self._panel]
            self._board = Board([make_section(state.name, state.trace)], empty_message)
        if self._board != before:
            self.changed.emit(False)
