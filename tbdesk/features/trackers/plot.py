"""The system metrics of trackers, for `tbdesk plot --panel utilization`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from tbdesk.charts.board import Board
from tbdesk.console.plotting import PlotRequest, Plotter, board_picture, one_of_axes, selection_for
from tbdesk.features.trackers.figures import system_sections
from tbdesk.features.trackers.model import has_system_metrics, system_metrics_of
from tbdesk.model.snapshot import Snapshot

if TYPE_CHECKING:
    from tbdesk.ui.charts.saving import PictureContents


class SystemPlotter(Plotter):
    panels: Mapping[str, str] = {"cpu": "run with system metrics"}
    is_last_choice = True

    def has_data(self, snapshot: Snapshot, panel: str | None) -> bool:
        return panel is not None and has_system_metrics(snapshot)

    def x_axis(self, request: PlotRequest) -> str:
        return one_of_axes(request.flags.x, ["relative"])

    def draw(self, request: PlotRequest) -> "PictureContents | None":
        runs = [shown for shown in selection_for(request).drawn if system_metrics_of(shown.run)]
        return board_picture(Board(system_sections(runs, request.flags.smoothing)), request) if runs else None
