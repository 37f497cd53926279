"""The errors with which printed logs end, for a report."""

from collections.abc import Iterator

from tbdesk.console.reporting import ReportPart, ReportRequest, ReportTable
from tbdesk.formats.printed.extras import failure_of


def report_parts(request: ReportRequest) -> Iterator[ReportPart]:
    failures = [(run, failure) for run in request.runs if (failure := failure_of(run))]
    rows = [(request.selection.label(run), failure.cause, failure.message) for run, failure in failures]
    if rows:
        lines = [request.selection.line_key(run.key) for run, _ in failures]
        yield ReportPart("Logs that end early", [ReportTable("", ("Run", "Cause", "Message"), rows, lines)])
