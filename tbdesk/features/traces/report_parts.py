"""The verdicts and charts of ranks, of traces, and of a comparison of two traces, for a report."""

from collections.abc import Iterator, Mapping

from tbdesk.charts.board import Board
from tbdesk.console.reporting import (
    ReportBlock,
    ReportCell,
    ReportPart,
    ReportRequest,
    ReportTable,
    ReportVerdict,
    board_grids,
)
from tbdesk.features.traces.analysis.totals import totals_by_kind
from tbdesk.features.traces.analysis.trace import Trace
from tbdesk.features.traces.comparison.changes import ComparisonError, compare
from tbdesk.features.traces.comparison.charts import comparison_board
from tbdesk.features.traces.comparison.reading import read_side
from tbdesk.features.traces.comparison.sides import are_named_as_pair, chosen_sides, sides_in
from tbdesk.features.traces.comparison.wording import comparison_caveat, comparison_verdict
from tbdesk.features.traces.figures.board import caveat_text, trace_board, verdict_text
from tbdesk.features.traces.figures.device_charts import TRACE_SECTIONS
from tbdesk.features.traces.figures.rows import RowLayout, TimelineSource, stored_folds
from tbdesk.features.traces.figures.texts import kernel_name, length_text, operator_name
from tbdesk.features.traces.figures.timeline import TITLE, SpanHighlight
from tbdesk.features.traces.files import TraceFile, has_several_ranks, traces_in, without_copies
from tbdesk.features.traces.loading import LoadedTrace, read_trace
from tbdesk.features.traces.ranks.board import default_measure, ranks_board
from tbdesk.features.traces.ranks.choices import CHOICES, RankChoices
from tbdesk.features.traces.ranks.notes import notes_on
from tbdesk.features.traces.ranks.reading import possible_ranks, read_ranks
from tbdesk.features.traces.ranks.report import TABLE_COLUMNS, cell_text, rank_rows
from tbdesk.features.traces.ranks.run import RankRun, rank_runs
from tbdesk.features.traces.ranks.verdict import ranks_verdict
from tbdesk.workspace.charts import PanelView

_MAX_RANK_RUNS = 4
_MAX_TRACES = 4
_MAX_NAMES = 15
_TOTALS = (
    ("Operators", ("Total", "Self"), operator_name),
    ("Kernels", ("Total",), kernel_name),
    ("Communication", ("Total",), kernel_name),
)
_SECTION_TITLES = {"device-queue": "Device queue", "cpu": "Utilization"}


def report_parts(request: ReportRequest) -> Iterator[ReportPart]:
    plot = request.plot
    files = {name: file for name, file in without_copies(traces_in(plot.snapshot)).items() if plot.matches_runs(name)}
    runs = _rank_runs(request, files)
    for name in request.first(list(runs), _MAX_RANK_RUNS, "distributed runs"):
        yield _ranks_part(request, name, runs[name])
    yield from _comparison_parts(request, files)
    for name in request.first(_traces_to_show(request, files, runs), _MAX_TRACES, "traces"):
        if trace := files[name].trace or _read(request, files[name]).trace:
            yield _trace_part(request, name, trace)


def _read(request: ReportRequest, file: TraceFile) -> LoadedTrace:
    request.plot.session.open([file.path])
    return read_trace(request.plot.session, file, request.progress)


def _choices(request: ReportRequest, panel: str) -> dict[str, tuple[str, ...]]:
    return request.plot.view.panels.get(panel, PanelView()).choices


def _rank_runs(request: ReportRequest, files: Mapping[str, TraceFile]) -> dict[str, RankRun]:
    snapshot, session = request.plot.snapshot, request.plot.session
    if not has_several_ranks(snapshot):
        return {}
    ranks = {name: file for name, file in possible_ranks(snapshot).items() if name in files}
    session.open(file.path for file in ranks.values())
    runs = rank_runs(read_ranks(session, ranks, request.progress))
    return {name: run for name, run in runs.items() if len(run.ranks) > 1}


def _traces_to_show(request: ReportRequest, files: Mapping[str, TraceFile], runs: Mapping[str, RankRun]) -> list[str]:
    """The trace that is chosen in the window comes first. A distributed run has only its straggler, or first rank."""
    of_ranks = {name for run in runs.values() for name in run.trace_names}
    chosen = request.plot.view.option("trace", str)
    names = [chosen] if chosen in files else []
    names += [run.trace_names[run.straggler_row or 0] for run in runs.values()]
    if runs:
        request.remarks.append("A distributed run has the timeline of its straggler or first rank, not of every rank.")
    return list(dict.fromkeys([*names, *(name for name in files if name not in of_ranks)]))


def _ranks_part(request: ReportRequest, name: str, run: RankRun) -> ReportPart:
    verdict = ranks_verdict(run)
    stored = RankChoices.from_stored(_choices(request, CHOICES))
    board = ranks_board(run, request.plot.flags.heat_map or stored.measure or default_measure(run))
    headings = [f"{title} (ms)" if key.endswith("_us") else title for key, title in TABLE_COLUMNS.items()]
    rows = [[ReportCell(cell_text(key, row[key]), row[key]) for key in TABLE_COLUMNS] for row in rank_rows(run)]
    blocks: list[ReportBlock] = [
        ReportVerdict(verdict.headline, verdict.evidence, " ".join(notes_on(run))),
        *board_grids(board, request, "ranks"),
        ReportTable("Totals of each rank", headings, rows),
    ]
    return ReportPart("Ranks", blocks, name)


def _comparison_parts(request: ReportRequest, files: Mapping[str, TraceFile]) -> Iterator[ReportPart]:
    """Any two traces can be compared, so this needs a sign that the user wants it."""
    sides, chosen = sides_in(files), _choices(request, "comparison").get("sides", ())
    names = chosen_sides(sides, chosen)
    if names is None or not (chosen or request.plot.panel == "comparison" or are_named_as_pair(*names)):
        return
    try:
        comparison = compare(*(read_side(sides[name], lambda file: _read(request, file)) for name in names))
    except ComparisonError as error:
        request.remarks.append(f"{names[1]} cannot be compared with {names[0]}: {error}.")
        return
    verdict = ReportVerdict(*comparison_verdict(comparison), comparison_caveat(comparison))
    grids = board_grids(comparison_board(comparison), request, "comparison")
    yield ReportPart("Before and after", [verdict, *grids], f"{names[1]} against {names[0]}")


def _trace_part(request: ReportRequest, name: str, trace: Trace) -> ReportPart:
    layout = RowLayout([TimelineSource(trace)], stored_folds(_choices(request, "trace")))
    blocks: list[ReportBlock] = [ReportVerdict(*verdict_text(trace), caveat_text(trace))]
    blocks += board_grids(trace_board(trace, SpanHighlight(), layout), request, "trace", detailed=TITLE)
    for panel, title in _SECTION_TITLES.items():
        make_section, _ = TRACE_SECTIONS[panel]
        blocks += board_grids(Board([make_section(title, trace)]), request, panel)
    return ReportPart("Trace", [*blocks, *_total_tables(trace)], name)


def _total_tables(trace: Trace) -> Iterator[ReportTable]:
    for (title, columns, short_name), totals in zip(_TOTALS, totals_by_kind(trace, (0, trace.length)), strict=True):
        if totals is None:
            continue
        codes, counts, *times = totals[: 2 + len(columns)]
        rows = [
            (
                ReportCell(short_name(trace.names[codes[row]][:1000])),
                ReportCell(f"{counts[row]:,}", int(counts[row])),
                *(ReportCell(length_text(int(time[row])), int(time[row])) for time in times),
            )
            for row in (-times[-1]).argsort(kind="stable")[:_MAX_NAMES]
        ]
        caption = f"The {_MAX_NAMES} that take the longest, of {len(codes):,}." if len(codes) > len(rows) else ""
        if rows:
            yield ReportTable(title, ("Name", "Count", *columns), rows, caption=caption)
