"""The heat map of the Layers panel, for a report."""

from collections.abc import Iterator

from tbdesk.console.reporting import ReportPart, ReportRequest, ReportVerdict, board_grids
from tbdesk.features.layers.figures import layers_board
from tbdesk.features.layers.options import LayersOptions, RowOrder
from tbdesk.features.layers.plot import matching_families
from tbdesk.features.layers.reading import FamilyReader
from tbdesk.features.layers.wording import layers_verdict
from tbdesk.runs.families import chosen_family, chosen_run


def report_parts(request: ReportRequest) -> Iterator[ReportPart]:
    plot, selection = request.plot, request.selection
    options = plot.view.option("layers", LayersOptions)
    if not (runs := [shown.run for shown in selection.shown if matching_families(shown.run, plot)]):
        return
    run = chosen_run(runs, options.run)
    family = chosen_family(matching_families(run, plot), options.family)
    reader = FamilyReader()
    found = request.finish(reader.with_anomalies(request.finish(reader.overview(run, family))))
    board = layers_board(found, selection.label(run), RowOrder(plot.flags.row_order or options.order))
    if board.charts:
        yield ReportPart("Layers", [ReportVerdict(*layers_verdict(found)), *board_grids(board, request, "layers")])
