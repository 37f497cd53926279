"""Draws the Ranks panel, and the overlays of all ranks, for `tbdesk plot`."""

from typing import TYPE_CHECKING

from tbdesk.console.messages import CommandError, warn
from tbdesk.console.plotting import PlotRequest, board_picture
from tbdesk.features.traces.figures.device_charts import TRACE_SECTIONS
from tbdesk.features.traces.files import has_several_ranks
from tbdesk.features.traces.ranks.board import default_measure, ranks_board
from tbdesk.features.traces.ranks.choices import CHOICES, RankChoices
from tbdesk.features.traces.ranks.command import read_runs_and_warn
from tbdesk.features.traces.ranks.overlays import overlay_board
from tbdesk.features.traces.ranks.reading import possible_ranks
from tbdesk.features.traces.ranks.report import why_no_single_run
from tbdesk.workspace.charts import PanelView

if TYPE_CHECKING:
    from tbdesk.ui.charts.saving import PictureContents


def wants_ranks(request: PlotRequest) -> bool:
    if request.panel in TRACE_SECTIONS:
        is_stored = request.panel in _stored_choices(request).overlaid and has_several_ranks(request.snapshot)
        return bool(request.flags.all_ranks) or is_stored
    return request.panel == "ranks" or (
        request.panel is None and bool(request.flags.all_ranks or request.flags.heat_map)
    )


def ranks_picture(request: PlotRequest) -> "PictureContents | None":
    files = {name: file for name, file in possible_ranks(request.snapshot).items() if request.matches_runs(name)}
    if not files:
        return None
    runs, _ = read_runs_and_warn(request.session, request.snapshot, files)
    if not runs:
        raise CommandError(why_no_single_run(runs))
    choices = _stored_choices(request)
    name = choices.run_among(runs)
    if len(runs) > 1:
        warn(f"drawing {name}, one of {len(runs):,} runs; use --runs to choose another")
    if request.panel in TRACE_SECTIONS:
        return board_picture(overlay_board(runs[name], request.panel), request)
    measure = request.flags.heat_map or choices.measure or default_measure(runs[name])
    return board_picture(ranks_board(runs[name], measure), request)


def _stored_choices(request: PlotRequest) -> RankChoices:
    return RankChoices.from_stored(request.view.panels.get(CHOICES, PanelView()).choices)
