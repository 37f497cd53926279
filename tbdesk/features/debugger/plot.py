"""Draws the Debugger panel for `tbdesk plot`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from tbdesk.console.messages import warn
from tbdesk.console.plotting import PlotRequest, Plotter, board_picture, one_of_axes
from tbdesk.features.debugger.analysis.history import default_dump, dumps_in, history_of
from tbdesk.features.debugger.figures import debug_board
from tbdesk.model.snapshot import Snapshot

if TYPE_CHECKING:
    from tbdesk.ui.charts.saving import PictureContents


class DumpPlotter(Plotter):
    panels: Mapping[str, str] = {"debugger": "debugger dump"}

    def has_data(self, snapshot: Snapshot, panel: str | None) -> bool:
        return snapshot.has("debugger")

    def x_axis(self, request: PlotRequest) -> str:
        return one_of_axes(request.flags.x, ["relative", "index"])

    def draw(self, request: PlotRequest) -> "PictureContents | None":
        if not (dumps := [dump for dump in dumps_in(request.snapshot) if request.matches_runs(dump.name)]):
            return None
        dump = default_dump(dumps)
        if len(dumps) > 1:
            warn(f"drawing {dump.name}, one of {len(dumps):,} dumps; use --runs to choose another")
        by_time = request.flags.x == "relative" if request.flags.x else request.view.option("tensors_by_time", bool)
        return board_picture(debug_board(history_of(dump), by_time=by_time), request)
