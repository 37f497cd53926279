"""The Hyperparameters panel, for `tbdesk plot`."""

import argparse
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from tbdesk.charts.board import Board
from tbdesk.console.messages import CommandError, warn
from tbdesk.console.plotting import PlotRequest, Plotter, board_picture, selection_for
from tbdesk.features.sweeps.analysis import sweep_of
from tbdesk.features.sweeps.figures import importance_board, sweep_board
from tbdesk.features.sweeps.flags import add_best_flag
from tbdesk.features.sweeps.importance.figure import IMPORTANCE
from tbdesk.features.sweeps.importance.ranking import Ranking
from tbdesk.features.sweeps.importance.request import check_faceting, options_with_flags, ranking_for
from tbdesk.features.sweeps.options import SweepOptions
from tbdesk.model.snapshot import Snapshot
from tbdesk.runs.table import HPARAM

if TYPE_CHECKING:
    from tbdesk.ui.charts.saving import PictureContents


class SweepPlotter(Plotter):
    panels: Mapping[str, str] = dict.fromkeys(("hyperparameters", "importance"), "run with hyperparameters")

    def add_flags(self, parser: argparse.ArgumentParser) -> None:
        section = parser.add_argument_group("hyperparameters and importance")
        help_text = "a tag, for its last value, or a column of the run table such as 'max(val/acc)'"
        section.add_argument("--result", metavar="RESULT", help=help_text)
        add_best_flag(section)

    def has_data(self, snapshot: Snapshot, panel: str | None) -> bool:
        return panel is not None  # It is drawn only on request.

    def x_axis(self, request: PlotRequest) -> str:
        return str(request.flags.x)  # `draw` checks it, as it needs the sweep to do so.

    def draw(self, request: PlotRequest) -> "PictureContents | None":
        flags, selection = request.flags, selection_for(request)
        if flags.runs:
            selection.mark("hidden", [key for key, is_ticked in selection.ticked.items() if not is_ticked], True)
        options = options_with_flags(selection, request.view.option("hyperparameters", SweepOptions), flags)
        sweep = sweep_of(selection, replace(options, x=HPARAM + flags.x) if flags.x else options)
        if flags.x and sweep.x and sweep.x.title != flags.x:
            differing = ", ".join(dimension.title for dimension in sweep.offered)
            raise CommandError(f"the runs do not differ in {flags.x!r}; they differ in: {differing}")
        if not sweep.trials:
            return None
        check_faceting(selection)
        ranking = ranking_for(selection, options, sweep) if request.matches_tags(IMPORTANCE) else None
        if request.panel == "importance":
            return board_picture(_only_importance(ranking), request)
        if flags.x_limits or flags.y_limits:
            warn(
                "the scatter plot and the parallel coordinates take no limits; --where chooses the runs that they show"
            )
        return board_picture(sweep_board(sweep, {}, ranking), request)


def _only_importance(ranking: Ranking | None) -> Board:
    if ranking is None:
        raise CommandError(f"found no scalar to rank by, or --tags does not match “{IMPORTANCE}”")
    if not ranking.effects:
        raise CommandError(f"{ranking.result}: {' '.join(ranking.warnings)}")
    for warning in ranking.warnings:
        warn(warning)
    return importance_board(ranking)
