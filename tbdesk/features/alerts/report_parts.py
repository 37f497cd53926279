"""The alerts of a report's runs."""

from collections.abc import Iterator

from tbdesk.console.reporting import ReportPart, ReportRequest, ReportTable, ReportVerdict
from tbdesk.features.alerts.model import COLUMN_TITLES
from tbdesk.features.alerts.monitor import Monitor
from tbdesk.features.alerts.options import MAX_CONDITIONS, AlertOptions
from tbdesk.model.text import counted
from tbdesk.runs.status import current_time

_MAX_WARNINGS = 5


def report_parts(request: ReportRequest) -> Iterator[ReportPart]:
    selection = request.selection
    keys = {run.key for run in request.runs}
    runs = [*request.runs, *(run for key in keys for run in selection.hparam_runs.get(key, ()))]
    conditions = request.plot.view.option("alerts", AlertOptions).conditions[:MAX_CONDITIONS]
    monitor, now = Monitor(), current_time()
    for done, run in enumerate(runs):
        request.progress(done, len(runs))
        monitor.check_once(run, selection.catalog, conditions, now)
    found = monitor.whole_report()
    if not (found.alerts or found.warnings):
        return
    labels = {run.key: selection.label(run) for run in runs}
    rows = [alert.cells(labels[alert.run_key]) for alert in found.alerts]
    lines = [selection.line_key(alert.run_key) for alert in found.alerts]
    affected = counted(len({alert.run_key for alert in found.alerts}), "run")
    caveat = ". ".join(found.warnings[:_MAX_WARNINGS])
    verdict = ReportVerdict(f"{counted(len(rows), 'alert')} in {affected}" if rows else "No alerts", "", caveat)
    yield ReportPart("Alerts", [verdict, *([ReportTable("", COLUMN_TITLES, rows, lines)] if rows else [])])
