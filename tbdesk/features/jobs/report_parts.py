"""The verdicts, tables and charts of scheduler, iteration, memory and GPU logs, for a report."""

from collections.abc import Iterator, Sequence

from tbdesk.console.plotting import PlotRequest
from tbdesk.console.reporting import (
    ReportBlock,
    ReportCell,
    ReportPart,
    ReportRequest,
    ReportTable,
    ReportVerdict,
    board_blocks,
    board_grids,
)
from tbdesk.features.jobs.analysis.dates import has_dates
from tbdesk.features.jobs.analysis.policies import Policy, named
from tbdesk.features.jobs.figures.snapshots import snapshot_verdict
from tbdesk.features.jobs.figures.usage import UsageView
from tbdesk.features.jobs.flags import check_selection, with_job_flags
from tbdesk.features.jobs.options import JobOptions
from tbdesk.features.jobs.plot import (
    shown_comparison,
    shown_gpus,
    shown_memory,
    shown_policies,
    shown_throughput,
    shown_usage,
)
from tbdesk.features.jobs.usage_tables import TABLE_TITLES, UsageTable
from tbdesk.model.memory_snapshots import MemorySnapshot


def report_parts(request: ReportRequest) -> Iterator[ReportPart]:
    plot = request.without_chart_flags(["relative", "date"])
    if policies := [policy for policy in shown_policies(plot) if policy.log is not None]:
        yield from _scheduler_parts(request, plot, policies)
    if (board := shown_throughput(plot)) and board.charts:
        yield ReportPart("Throughput", board_blocks(board, request, "throughput", is_linked=True))
    if (board := shown_memory(plot)) and board.charts:
        snapshots = [entry for entry in named(plot.snapshot, MemorySnapshot) if plot.matches_runs(entry[0])]
        verdict = ReportVerdict(*snapshot_verdict(snapshots))
        yield ReportPart("Memory", [verdict, *board_grids(board, request, "memory")])
    if (board := shown_gpus(plot)) and board.charts:
        yield ReportPart("GPUs", board_grids(board, request, "cpu", is_linked=True))


def _scheduler_parts(request: ReportRequest, plot: PlotRequest, policies: Sequence[Policy]) -> Iterator[ReportPart]:
    flags = plot.flags
    options = with_job_flags(plot.view.option("jobs", JobOptions), flags)
    for policy in policies:
        check_selection(policy, options)
    compared = shown_comparison(policies, options, flags)
    blocks = board_blocks(compared.board, request, "jobs", is_linked=True)
    if any(compared.verdict):
        blocks[0] = ReportVerdict(*compared.verdict)
    yield ReportPart("Jobs", blocks)
    logs = shown_policies(plot, for_usage=True)
    # Several logs without dates are simulations of the same jobs, whose usage says little.
    all_have_dates = all(policy.log is not None and has_dates(policy.log) for policy in logs)
    is_cluster = len(logs) == 1 or len(logs) > len(policies) or all_have_dates
    if is_cluster or options.shows_usage or flags.usage_by or flags.per or flags.measure:
        usage = shown_usage(logs, options, flags.usage_by)
        if usage.tables:
            yield ReportPart("Usage", list(_usage_blocks(usage, request)), usage.policy.label)


def _usage_blocks(usage: UsageView, request: ReportRequest) -> Iterator[ReportBlock]:
    yield ReportVerdict(*usage.verdict)
    yield from board_grids(usage.board, request, "jobs")
    for key, table in usage.tables.items():
        if len(table[0].values):
            yield _usage_table(TABLE_TITLES[key], table)


def _usage_table(title: str, table: UsageTable) -> ReportTable:
    columns = [column for column in table if column.is_shown]
    cells = []
    for column in columns:
        values = column.values.tolist()
        cells.append([ReportCell(column.text(value), float(value) if column.is_numeric else None) for value in values])
    return ReportTable(title, [column.title for column in columns], list(zip(*cells, strict=True)))
