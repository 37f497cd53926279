"""The system metrics of trackers, for a report."""

from collections.abc import Iterator

from tbdesk.charts.board import Board
from tbdesk.console.reporting import ReportLine, ReportPart, ReportRequest, board_grids
from tbdesk.features.trackers.figures import system_sections
from tbdesk.features.trackers.model import system_metrics_of


def report_parts(request: ReportRequest) -> Iterator[ReportPart]:
    runs = []
    for shown in request.selection.drawn:
        if system_metrics_of(shown.run):
            key = request.selection.line_key(shown.key)
            line = request.lines.setdefault(key, ReportLine(shown.alias or shown.run.label, shown.slot))
            runs.append(shown._replace(slot=line.slot, line=key))
    if runs and (grids := board_grids(Board(system_sections(runs, request.plot.flags.smoothing)), request, "cpu")):
        yield ReportPart("System metrics", grids)
