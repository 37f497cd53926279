"""Draws the Trace panel, and the charts that a trace adds to other panels, for `tbdesk plot`."""

import argparse
from collections.abc import Mapping
from typing import TYPE_CHECKING

from tbdesk.charts.board import Board
from tbdesk.console.messages import CommandError, warn
from tbdesk.console.plotting import PlotRequest, Plotter, board_picture, one_of_axes
from tbdesk.features.traces.comparison.plot import comparison_picture
from tbdesk.features.traces.console_reading import read_and_warn
from tbdesk.features.traces.figures.board import trace_board
from tbdesk.features.traces.figures.device_charts import TRACE_SECTIONS
from tbdesk.features.traces.figures.timeline import SpanHighlight
from tbdesk.features.traces.files import traces_in
from tbdesk.features.traces.ranks.heat import MEASURES
from tbdesk.features.traces.ranks.plot import ranks_picture, wants_ranks
from tbdesk.features.traces.timeline_plot import requested_layout
from tbdesk.model.snapshot import Snapshot

if TYPE_CHECKING:
    from tbdesk.ui.charts.saving import PictureContents


class TracePlotter(Plotter):
    panels: Mapping[str, str] = dict.fromkeys(("trace", "ranks", "comparison", *TRACE_SECTIONS), "profiler trace")

    def add_flags(self, parser: argparse.ArgumentParser) -> None:
        add = parser.add_argument_group("ranks").add_argument
        add("--all-ranks", action="store_true", help="show all ranks in the trace, device-queue and utilization panels")
        add("--heat-map", type=str.lower, choices=list(MEASURES), help="the time that the ranks' heat maps show")

    def has_data(self, snapshot: Snapshot, panel: str | None) -> bool:
        return snapshot.has("traces")

    def x_axis(self, request: PlotRequest) -> str:
        return one_of_axes(request.flags.x, ["relative", "index"])

    def draw(self, request: PlotRequest) -> "PictureContents | None":
        if wants_ranks(request):
            return ranks_picture(request)
        if request.panel == "comparison":
            return comparison_picture(request)
        files = traces_in(request.snapshot)
        if not (names := list(filter(request.matches_runs, files))):
            return None
        stored = request.view.option("trace", str)
        name = stored if stored in names else names[0]
        if len(names) > 1:
            warn(f"drawing {name}, one of {len(names):,} traces; use --runs to choose another")
        trace = read_and_warn(request.session, files[name]).trace
        if not trace:
            raise CommandError("there is nothing to draw")
        if request.panel in TRACE_SECTIONS:
            make_section, empty_message = TRACE_SECTIONS[request.panel]
            return board_picture(Board([make_section(name, trace)], empty_message), request)
        layout = requested_layout(request, name, trace).for_picture(bool(request.flags.size or request.flags.preset))
        return board_picture(trace_board(trace, SpanHighlight(), layout), request)
