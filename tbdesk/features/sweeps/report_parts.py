"""The results table and the Hyperparameters panel, for a report."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from tbdesk.console.messages import CommandError
from tbdesk.console.reporting import ReportCell, ReportPart, ReportRequest, ReportTable, board_grids
from tbdesk.features.sweeps.analysis import sweep_of
from tbdesk.features.sweeps.figures import sweep_board
from tbdesk.features.sweeps.importance.request import options_with_flags, ranking_for
from tbdesk.features.sweeps.options import SweepOptions
from tbdesk.features.sweeps.table.building import TableError, table_of
from tbdesk.features.sweeps.table.layout import DAGGER, FOOTNOTE, CellText, layout_of
from tbdesk.features.sweeps.table.request import with_row_flags
from tbdesk.model.metrics import Metric
from tbdesk.model.pacing import paced
from tbdesk.model.text import capitalised, natural_key
from tbdesk.runs.facets import FacetError
from tbdesk.runs.results import likely_result

_CHARTS_HEIGHT = 680


def report_parts(request: ReportRequest) -> Iterator[ReportPart]:
    selection, flags = request.selection, request.plot.flags
    options = options_with_flags(selection, _stored_options(request), flags)
    if flags.result is not None and options.result:
        options = replace(options, table=replace(options.table, results=(options.result,)))
    # Otherwise it would only repeat the run table.
    if selection.grouping or selection.faceting or options.table.results:
        try:
            yield ReportPart("Results", [_results_table(request, options)])
        except (TableError, FacetError) as error:
            request.remarks.append(f"There is no results table: {error}.")
    sweep = sweep_of(selection, options)
    if sweep.trials and sweep.x:
        board = sweep_board(sweep, {}, ranking_for(selection, options, sweep), _CHARTS_HEIGHT)
        grids = [grid._replace(title="") for grid in board_grids(board, request, "hyperparameters")]
        yield ReportPart("Hyperparameters", grids)


def _stored_options(request: ReportRequest) -> SweepOptions:
    """If the user has chosen no result, it is one of the scalars that `--tags` asks for."""
    plot, selection = request.plot, request.selection
    options = plot.view.option("hyperparameters", SweepOptions)
    if options.result or selection.table.metrics or plot.matches_tags(likely_result(selection) or ""):
        return options
    tag = min(filter(plot.matches_tags, selection.catalog.tags), key=natural_key, default=None)
    return options if tag is None else replace(options, result=Metric(tag))


def _results_table(request: ReportRequest, options: SweepOptions) -> ReportTable:
    table = table_of(request.selection, options)
    with suppress(CommandError):  # `--label` and `--order` may name a line of the charts that is no row here.
        table = with_row_flags(table, request.plot.flags)
    layout = layout_of(table, options.table, on_screen=True)
    rows = [
        [ReportCell(heading.whole), *map(_cell, cells)]
        for heading, cells in paced(zip(layout.rows, layout.cells, strict=True))
    ]
    sentences = [layout.caption, *(f"{capitalised(message)}." for message in table.warnings)]
    if layout.has_footnote:
        sentences.append(f"{DAGGER} {FOOTNOTE}")
    headings = [layout.corner, *(column.whole for column in layout.columns)]
    return ReportTable("", headings, rows, caption=" ".join(filter(None, sentences)))


def _cell(cell: CellText) -> ReportCell:
    return ReportCell(cell.text, cell.source.centre if cell.source else math.nan, cell.is_best)
