"""The Layers panel, for `tbdesk plot`."""

import argparse
from collections.abc import Mapping
from typing import TYPE_CHECKING

from tbdesk.console import pictures
from tbdesk.console.messages import CommandError, warn
from tbdesk.console.plotting import PlotRequest, Plotter, selection_for
from tbdesk.features.layers.options import LayersOptions, RowOrder
from tbdesk.model.pausing import finish
from tbdesk.model.run import Run
from tbdesk.model.snapshot import Snapshot
from tbdesk.runs.families import TagFamily, chosen_family, chosen_run, families_of
from tbdesk.workspace.charts import view_of

if TYPE_CHECKING:
    from tbdesk.ui.charts.saving import PictureContents


class LayersPlotter(Plotter):
    panels: Mapping[str, str] = {"layers": "family of tags like grad_norm/*"}

    def add_flags(self, parser: argparse.ArgumentParser) -> None:
        add = parser.add_argument_group("layers").add_argument
        add("--row-order", choices=[order.value for order in RowOrder], type=str.lower, help="default: name")

    def has_data(self, snapshot: Snapshot, panel: str | None) -> bool:
        return panel is not None  # It is drawn only on request.

    def draw(self, request: PlotRequest) -> "PictureContents | None":
        from tbdesk.features.layers.figures import layers_board
        from tbdesk.features.layers.reading import FamilyReader, with_detail

        selection, options = selection_for(request), request.view.option("layers", LayersOptions)
        with_families = [shown.run for shown in selection.shown if families_of(shown.run)]
        if not with_families:
            return None
        runs = [run for run in with_families if matching_families(run, request)]
        if not runs:
            names = ", ".join(family.name for family in families_of(with_families[0]))
            raise CommandError(f"no tag of a family matches --tags; the families are: {names}")
        run = chosen_run(runs, options.run)
        families = matching_families(run, request)
        family = chosen_family(families, options.family)
        if len(runs) > 1 and run.name != options.run:
            warn(f"drawing {run.label}, one of {len(runs):,} runs; use --runs to choose another")
        if len(families) > 1 and family.name != options.family and not request.flags.tags:
            warn(f"drawing {family.name}, one of {len(families):,} families; use --tags to choose another")
        reader = FamilyReader()
        found = finish(reader.with_anomalies(finish(reader.overview(run, family))))
        order = RowOrder(request.flags.row_order or options.order)
        board = layers_board(found, selection.label(run), order)
        if not board.charts:
            raise CommandError(board.empty_message)
        view = view_of(request.panel_view, board.timeline)
        board = layers_board(finish(with_detail(found, view.x)), selection.label(run), order)
        pictures.start_qt()
        from tbdesk.ui.charts.board_sheet import board_contents

        return board_contents(board, board.charts, lambda _: view)


def matching_families(run: Run, request: PlotRequest) -> list[TagFamily]:
    families = (family._replace(tags=tuple(filter(request.matches_tags, family.tags))) for family in families_of(run))
    return [family for family in families if family.tags]
