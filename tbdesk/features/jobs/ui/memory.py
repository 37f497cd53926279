"""The Memory panel."""

from typing import BinaryIO

from tbdesk.charts.board import Board
from tbdesk.expressions.filtering import matcher
from tbdesk.features.jobs.analysis.policies import named
from tbdesk.features.jobs.figures.memory import memory_board
from tbdesk.features.jobs.figures.snapshots import SOURCE_LINES_TITLE, snapshot_verdict
from tbdesk.features.jobs.model import MemoryTrace
from tbdesk.model.memory_snapshots import MemorySnapshot
from tbdesk.model.snapshot import Snapshot
from tbdesk.ui import widgets
from tbdesk.ui.charts.exports import DataWriter
from tbdesk.ui.charts.saving import Report
from tbdesk.ui.context import PanelContext
from tbdesk.ui.panels.board_panel import BoardPanel
from tbdesk.ui.panels.panel import PanelAction, PanelActions
from tbdesk.ui.panels.refused_filter import RefusalSign, no_match_message
from tbdesk.ui.verdict import VerdictBox, naming_log


class MemoryPanel(BoardPanel):
    def __init__(self, context: PanelContext) -> None:
        super().__init__(context, "memory")
        self._traces: list[tuple[str, MemoryTrace]] = []
        self._snapshots: list[tuple[str, MemorySnapshot]] = []
        self.verdict = VerdictBox()
        self.verdict.hide()
        self.filter = widgets.filter_box("Filter files")
        self.filter.setMaximumWidth(270)
        self.filter.textChanged.connect(self.refresh)
        RefusalSign(self.filter, self.refresh)
        self.lay_out(self.verdict, widgets.row(self.filter, None, self.save), body=self.grid)
        context.data_changed.connect(self.refresh)

    def panel_actions(self) -> PanelActions:
        return {**super().panel_actions(), PanelAction.FIND: lambda: widgets.focus_text(self.filter)}

    def refresh(self) -> None:
        matches = matcher(self.filter.text())
        loaded = self.context.snapshot if self.is_in_view else Snapshot()
        traces = [(name, trace) for name, trace in named(loaded, MemoryTrace) if matches(name)]
        snapshots = [(name, snapshot) for name, snapshot in named(loaded, MemorySnapshot) if matches(name)]
        names = [name for name, _ in (*traces, *snapshots)]
        if names and (traces, snapshots) == (self._traces, self._snapshots):
            return
        has_only_grown = names == [name for name, _ in (*self._traces, *self._snapshots)]
        self._traces, self._snapshots = traces, snapshots
        if names:
            self.show_board(memory_board(traces, snapshots), has_only_grown)
        else:
            self.show_board(Board(empty_message=no_match_message(self.filter.text(), "No file matches the filter.")))
        headline, evidence = snapshot_verdict(snapshots)
        if len(snapshots) == 1:  # Of several, the verdict names its own.
            headline = naming_log(headline, snapshots[0][0], loaded)
        self.verdict.say(headline, evidence)
        self.verdict.setVisible(bool(self.board.verdict))

    def data_writer(self, keys: list[str]) -> DataWriter:
        """Charts of source lines give those lines. Any other choice of charts gives the levels over time."""
        traces = [entry for entry in self._traces if entry[0] in keys]
        snapshots = [] if len(traces) == len(keys) else self._snapshots
        if not traces and not snapshots:
            traces = self._traces
        wants_lines = all(key.startswith(SOURCE_LINES_TITLE) for key in keys) and not traces

        def write(suffix: str, file: BinaryIO, report: Report) -> None:
            from tbdesk.features.jobs.frames import memory_frame, peak_frame
            from tbdesk.tables.frames import write_frame

            write_frame(peak_frame(snapshots) if wants_lines else memory_frame(traces, snapshots), suffix, file)

        return write
