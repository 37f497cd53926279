"""Draws the media panels for `tbdesk plot`."""

import argparse
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from tbdesk.console import pictures
from tbdesk.console.cards import chosen_cards
from tbdesk.console.plotting import PlotRequest, Plotter
from tbdesk.features.media.availability import MEDIA
from tbdesk.features.media.options import HistogramMode, MediaOptions
from tbdesk.model.snapshot import Snapshot
from tbdesk.workspace.charts import ChartView, view_of

if TYPE_CHECKING:
    from tbdesk.ui.charts.saving import PictureContents


class MediaPlotter(Plotter):
    panels: Mapping[str, str] = {name: kind.noun for name, kind in MEDIA.items()}
    is_last_choice = True

    def add_flags(self, parser: argparse.ArgumentParser) -> None:
        add = parser.add_argument_group("histograms, images, text, audio, pr-curves and tensors").add_argument
        add("--histograms", choices=[mode.value for mode in HistogramMode], type=str.lower, help="default: ridges")

    def has_data(self, snapshot: Snapshot, panel: str | None) -> bool:
        return any(kind.is_in(snapshot.runs) for kind in MEDIA.values())

    def draw(self, request: PlotRequest) -> "PictureContents":
        flags, maximised = request.flags, request.panel_view.maximised
        panel = request.panel or next(name for name, kind in MEDIA.items() if kind.is_in(request.snapshot.runs))
        kind = MEDIA[panel]
        cards = chosen_cards(request, kind.kinds, kind.noun, kind.overlaid)
        titles = [maximised] if maximised in cards and not flags.tags else list(cards)
        options = request.view.option("media", MediaOptions)
        options = replace(options, histograms=HistogramMode(flags.histograms or options.histograms))
        step = request.view.step if flags.step is None else flags.step
        pictures.start_qt()
        from tbdesk.features.media.ui.content.kinds import saved_figure
        from tbdesk.ui.charts.saving import PictureContents, SavedChart

        charts = []
        for title in titles:
            make_figure = saved_figure(panel, cards[title], step, options)
            charts.append(
                SavedChart(make_figure, ChartView() if flags.histograms else view_of(request.panel_view, title))
            )
        return PictureContents(charts)
