"""The run table, for a report."""

from collections.abc import Iterator

from tbdesk.charts.sections import sections
from tbdesk.console.reporting import ReportCell, ReportPart, ReportRequest, ReportTable
from tbdesk.features.runs.cell_text import shown_text
from tbdesk.model.metrics import Metric
from tbdesk.model.pacing import paced
from tbdesk.model.run import Run, tags_of
from tbdesk.runs.results import likely_result
from tbdesk.runs.selection import RunSelection
from tbdesk.runs.table import AGE, GROUP, NAME, TIME_LEFT, RunColumn, columns_of, distinguishing_keys, metric_column

_DEFAULT_RESULTS = 3
_MAX_CELL_LENGTH = 2000


def report_parts(request: ReportRequest) -> Iterator[ReportPart]:
    selection, runs = request.selection, request.runs
    if not runs:
        return
    # A report is read later, when the time since the last point would be wrong.
    name, *others = (
        column
        for column in columns_of(selection, distinguishing_keys(selection, runs))
        if column.id not in (AGE, TIME_LEFT)
    )
    columns = [name, *([] if selection.table.metrics else _default_results(request)), *others]
    rows: list[list[ReportCell]] = []
    for run in paced(runs):
        request.progress(len(rows), len(runs))
        rows.append([_cell(selection, column, run) for column in columns])
    filled = [index for index in range(len(columns)) if any(row[index].text for row in paced(rows))]
    shown = {shown.key for shown in selection.shown}
    if not_shown := sum(run.key not in shown for run in runs):
        request.remarks.append(f"The charts leave out {not_shown:,} of the {len(runs):,} runs, which were not ticked.")
    table = ReportTable(
        "",
        [columns[index].title for index in filled],
        [[row[index] for index in filled] for row in paced(rows)],
        [selection.line_key(run.key) if run.key in shown else run.key for run in paced(runs)],
    )
    yield ReportPart("Runs", [table])


def _default_results(request: ReportRequest) -> list[RunColumn]:
    """The reader cannot add columns. So a table without results gets the last values of the first few scalars."""
    tags = [tag for _, names in sections(tags_of(request.runs)) for tag in names]
    likely = likely_result(request.selection)
    tags.sort(key=lambda tag: tag != likely)
    wanted = list(filter(request.plot.matches_tags, tags))[:_DEFAULT_RESULTS]
    return [metric_column(request.selection, Metric(tag)) for tag in wanted]


def _cell(selection: RunSelection, column: RunColumn, run: Run) -> ReportCell:
    if column.id == NAME:
        return ReportCell(selection.label(run))
    if column.id == GROUP:
        return ReportCell(selection.line_name(selection.line_key(run.key)))
    value = column.read(run)
    is_number = isinstance(value, int | float) and not isinstance(value, bool) and not abs(value) > 1e308
    return ReportCell(shown_text(column, value, _MAX_CELL_LENGTH), float(value) if is_number else None)
