"""The Memory panel."""

from typing import BinaryIO

from tbdesk.expressions.filtering import matcher
from tbdesk.features.jobs.analysis.policies import named
from tbdesk.features.jobs.figures.memory import memory_board
from tbdesk.features.jobs.model import MemoryTrace
from tbdesk.ui import widgets
from tbdesk.ui.charts.exports import DataWriter
from tbdesk.ui.charts.saving import Report
from tbdesk.ui.context import PanelContext
from tbdesk.ui.panels.board_panel import BoardPanel
from tbdesk.ui.panels.panel import PanelAction, PanelActions
from tbdesk.ui.panels.refused_filter import RefusalSign, no_match_message


class MemoryPanel(BoardPanel):
    def __init__(self, context: PanelContext) -> None:
        super().__init__(context, "memory")
        self._traces: list[tuple[str, MemoryTrace]] = []
        self.filter = widgets.filter_box("Filter traces")
        self.filter.setMaximumWidth(270)
        self.filter.textChanged.connect(self.refresh)
        RefusalSign(self.filter, self.refresh)
        bar = widgets.row(self.filter, None, self.save, margins=(12, 10, 12, 2))
        self.setLayout(widgets.column(bar, self.grid, margins=(0, 1, 0, 0)))
        context.data_changed.connect(self.refresh)

    def panel_actions(self) -> PanelActions:
        return {**super().panel_actions(), PanelAction.FIND: lambda: widgets.focus_text(self.filter)}

    def refresh(self) -> None:
        matches = matcher(self.filter.text())
        all_traces = named(self.context.snapshot, MemoryTrace) if self.is_in_view else []
        traces = [(name, trace) for name, trace in all_traces if matches(name)]
        if traces != self._traces or not traces:
            has_only_grown = [name for name, _ in traces] == [name for name, _ in self._traces]
            self._traces = traces
            empty_message = no_match_message(self.filter.text(), "No trace matches the filter.")
            board = memory_board(traces) if traces else memory_board([], empty_message)
            self.show_board(board, has_only_grown)

    def data_writer(self, keys: list[str]) -> DataWriter:
        traces = [entry for entry in self._traces if entry[0] in keys] or self._traces

        def write(suffix: str, file: BinaryIO, report: Report) -> None:
            from tbdesk.features.jobs.frames import memory_frame
            from tbdesk.tables.frames import write_frame

            write_frame(memory_frame(traces), suffix, file)

        return write
