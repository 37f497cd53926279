"""The verdict, the first bad tensor and the timeline of each dump, for a report."""

from collections.abc import Iterator

from tbdesk.console.reporting import ReportBlock, ReportListing, ReportPart, ReportRequest, ReportVerdict, board_grids
from tbdesk.features.debugger.analysis import wording
from tbdesk.features.debugger.analysis.findings import findings_of
from tbdesk.features.debugger.analysis.history import default_dump, dumps_in, history_of
from tbdesk.features.debugger.figures import debug_board
from tbdesk.features.debugger.first_bad import first_bad_lines
from tbdesk.model.problem import reason

_MAX_DUMPS = 8


def report_parts(request: ReportRequest) -> Iterator[ReportPart]:
    plot = request.plot
    if not (dumps := [dump for dump in dumps_in(plot.snapshot) if plot.matches_runs(dump.name)]):
        return
    main = default_dump(dumps)
    for dump in request.first(sorted(dumps, key=lambda dump: dump is not main), _MAX_DUMPS, "debugger dumps"):
        history = history_of(dump)
        blocks: list[ReportBlock] = [ReportVerdict(*wording.verdict(history), " ".join(findings_of(history).notes))]
        blocks += board_grids(debug_board(history, plot.view.option("tensors_by_time", bool)), request, "debugger")
        if len(history.bad):
            try:
                blocks.append(ReportListing("The first bad tensor", first_bad_lines(history)))
            except OSError as error:
                request.remarks.append(f"The source lines of {dump.name} could not be read: {reason(error)}.")
        yield ReportPart("Debugger", blocks, dump.name)
