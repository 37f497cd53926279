"""Draws the Meshes panel for `tbdesk plot`."""

import argparse
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from tbdesk.console import pictures
from tbdesk.console.cards import chosen_cards
from tbdesk.console.plotting import PlotRequest, Plotter
from tbdesk.features.meshes.availability import MESHES
from tbdesk.features.meshes.options import MeshOptions
from tbdesk.model.problem import Problem
from tbdesk.model.snapshot import Snapshot
from tbdesk.workspace.charts import Camera, ChartView, UpAxis, view_of

if TYPE_CHECKING:
    from tbdesk.ui.charts.saving import PictureContents


class MeshPlotter(Plotter):
    panels: Mapping[str, str] = {"meshes": MESHES.noun}
    is_last_choice = True

    def add_flags(self, parser: argparse.ArgumentParser) -> None:
        add, between = parser.add_argument_group("meshes").add_argument, pictures.number_between
        add("--sample", type=between(int, 1, 10**9), metavar="N", help="the mesh of a batch, from 1")
        add("--azimuth", type=between(float, -360, 360), metavar="DEGREES", help="0 looks from the front; default: 30")
        add("--elevation", type=between(float, -90, 90), metavar="DEGREES", help="90 looks from above; default: 20")
        add("--up", choices=[axis.value for axis in UpAxis], type=str.lower, help="the axis that points up; default: y")
        add("--edges", action="store_true", help="draw the edges of the faces")

    def has_data(self, snapshot: Snapshot, panel: str | None) -> bool:
        return MESHES.is_in(snapshot.runs)

    def draw(self, request: PlotRequest) -> "PictureContents":
        flags, maximised = request.flags, request.panel_view.maximised
        cards = chosen_cards(request, MESHES.kinds, MESHES.noun)
        chosen = [cards[maximised]] if maximised in cards and not flags.tags else list(cards.values())
        stored = request.view.option("meshes", MeshOptions)
        sample = stored.sample if flags.sample is None else flags.sample - 1
        options = MeshOptions(sample, UpAxis(flags.up or stored.up), flags.edges or stored.edges)
        angles = {name: getattr(flags, name) for name in ("azimuth", "elevation") if getattr(flags, name) is not None}

        def view_of_tag(tag: str) -> ChartView:
            view = view_of(request.panel_view, tag)
            return replace(view, camera=replace(view.camera or Camera(), **angles))

        pictures.start_qt()
        from tbdesk.features.meshes.ui.saved import mesh_contents

        problems: list[Problem] = []
        self.problems = problems
        step = request.view.step if flags.step is None else flags.step
        return mesh_contents(chosen, step, options, view_of_tag, problems)
