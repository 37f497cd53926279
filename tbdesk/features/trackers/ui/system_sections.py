"""The charts that the system metrics of the shown runs add to the Utilization panel."""

from typing import BinaryIO

from tbdesk.charts.board import Board, Section
from tbdesk.features.trackers.figures import system_sections
from tbdesk.features.trackers.model import has_system_metrics, system_metrics_of
from tbdesk.runs.selection import ShownRun
from tbdesk.ui.charts.exports import DataWriter
from tbdesk.ui.charts.saving import Report
from tbdesk.ui.context import PanelContext
from tbdesk.ui.panels.sections import SectionSource

_NONE_SHOWN = "None of the shown runs has system metrics. Tick others in the Runs panel."


class SystemSections(SectionSource):
    def __init__(self, context: PanelContext, panel: str) -> None:
        super().__init__()
        self._context = context
        self._is_in_view = False
        self._shown: list[ShownRun] = []
        self._sections: list[Section] = []
        self._message = ""
        context.data_changed.connect(self._update)
        context.selection_changed.connect(self._update)

    def set_in_view(self, in_view: bool) -> None:
        self._is_in_view = in_view
        self._update()

    def board(self) -> Board:
        return Board(self._sections, self._message)

    def data_writer(self, titles: list[str]) -> DataWriter | None:
        runs = [shown.run for shown in self._shown]

        def write(suffix: str, file: BinaryIO, report: Report) -> None:
            from tbdesk.features.trackers.frames import system_frame
            from tbdesk.tables.frames import write_frame

            write_frame(system_frame(runs, titles), suffix, file)

        return write if self.board().charts.keys() & titles else None

    def _update(self) -> None:
        drawn = self._context.selection.drawn if self._is_in_view else []
        shown = [one for one in drawn if system_metrics_of(one.run)]
        message = _NONE_SHOWN if self._is_in_view and not shown and has_system_metrics(self._context.snapshot) else ""
        if (shown, message) != (self._shown, self._message):
            has_only_grown = [(one.key, one.slot) for one in shown] == [(one.key, one.slot) for one in self._shown]
            self._shown, self._sections, self._message = shown, system_sections(shown), message
            self.changed.emit(has_only_grown)
