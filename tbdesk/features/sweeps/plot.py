"""The Hyperparameters panel, for `tbdesk plot`."""

import argparse
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from tbdesk.console.messages import CommandError
from tbdesk.console.plotting import PlotRequest, Plotter, board_picture, selection_for
from tbdesk.features.sweeps.analysis import sweep_of
from tbdesk.features.sweeps.figures import sweep_board
from tbdesk.features.sweeps.options import SweepOptions
from tbdesk.model.metrics import Metric
from tbdesk.model.run import tags_of
from tbdesk.model.snapshot import Snapshot
from tbdesk.runs.table import HPARAM

if TYPE_CHECKING:
    from tbdesk.ui.charts.saving import PictureContents


class SweepPlotter(Plotter):
    panels: Mapping[str, str] = {"hyperparameters": "run with hyperparameters"}

    def add_flags(self, parser: argparse.ArgumentParser) -> None:
        add = parser.add_argument_group("hyperparameters").add_argument
        add("--result", metavar="TAG", help="plot the hyperparameters against the last value of this scalar")

    def has_data(self, snapshot: Snapshot, panel: str | None) -> bool:
        return panel is not None  # It is drawn only on request.

    def x_axis(self, request: PlotRequest) -> str:
        return str(request.flags.x)  # `draw` checks it, as it needs the sweep to do so.

    def draw(self, request: PlotRequest) -> "PictureContents | None":
        flags, selection = request.flags, selection_for(request)
        options = request.view.option("hyperparameters", SweepOptions)
        if flags.runs:
            selection.mark("hidden", [key for key, is_ticked in selection.ticked.items() if not is_ticked], True)
        if flags.result is not None:
            if flags.result not in tags_of(request.snapshot.runs):
                raise CommandError(f"no run has the scalar {flags.result!r}; `tbdesk info` lists the names")
            options = replace(options, result=Metric(flags.result))
        sweep = sweep_of(selection, replace(options, x=HPARAM + flags.x) if flags.x else options)
        if flags.x and sweep.x and sweep.x.title != flags.x:
            differing = ", ".join(dimension.title for dimension in sweep.offered)
            raise CommandError(f"the runs do not differ in {flags.x!r}; they differ in: {differing}")
        return board_picture(sweep_board(sweep, {}), request) if sweep.trials else None
